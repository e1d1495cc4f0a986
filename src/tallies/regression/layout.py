"""The top-level parameters, in natural and in the user's coordinates.

A *natural* vector holds the coefficients of the standardised columns, then the cutpoints. The
likelihood sees these. The *user's* coordinates are a linear map away.

A predictor may divide the mean and the cutpoints. To the user its divisor is 1 where its columns
are zero. To default priors it is 1 at their means, so that their origin and coding change nothing;
the user's values are then also a `unit` away. Priors and offsets in the user's units pin that to 1,
and so do terms such as curves and series.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from tallies.arrays import Booleans, Floats, consecutive
from tallies.design import Columns, Recipe
from tallies.errors import InputError
from tallies.families import Family
from tallies.formula.parsing import BY_STEP
from tallies.regression.names import linear_parts, top_names
from tallies.regression.parameters import Parameters
from tallies.special.operators import Operator
from tallies.terms.matrices import TermDraws

FAR_ORIGIN = 30  # sds. Further from its data, a divisor's origin gives units beyond any use
MAX_LOG_UNIT = 100.0


class Layout:
    """Where each top-level parameter sits in a natural vector, and its user's units.

    Attributes:
        parts: The linear predictors that each part of the formulas gives.
        predictors: All those, by name.
        names: The parameters.
        is_ordered: Whether the cutpoints must increase.
        spans: The place of each linear predictor, and of "cutpoints".
        own: (parameter, natural): picks each parameter's own natural coordinate. It skips the
            intercepts that are held at zero.
        embedding: (parameter, natural): the natural vector that those coordinates give.
        to_user: (parameter, natural).
        levels: Each of `Columns.levels`, as its predictor, natural places and distances.
    """

    def __init__(self, family: Family, recipe: Recipe, given: Collection[str] = ()) -> None:
        """`given` holds the classes of the parameters whose priors the user gave."""
        self.parts = linear_parts(family, recipe)
        self.predictors = {each.name: each for part in self.parts.values() for each in part}
        self.is_ordered = not recipe.support.has_steps
        self.names = top_names(family, recipe)
        cutpoints = sum(name.predictor == "cutpoints" for name in self.names)
        sizes = {name: len(columns.names) for name, columns in recipe.columns.items()}
        places = consecutive([*sizes.values(), cutpoints])
        self.spans = dict(zip([*sizes, "cutpoints"], places, strict=True))
        self._predictors = [(name, self.spans[name]) for name in sizes]
        self._groups = len(recipe.groups)
        self.has_cutpoints = cutpoints > 0
        self._is_positive = np.array([name.is_positive for name in self.names], bool)
        self.is_coefficient = ~self._is_positive & ~self.of("cutpoints")

        identity = np.eye(self.spans["cutpoints"].stop)
        to_user = identity.copy()
        self.levels: list[tuple[str, list[int], Floats]] = []
        for name, span in self._predictors:
            to_user[span, span] = recipe.columns[name].to_user
            self.levels += [
                (name, [span.start + column for column in columns], distances)
                for columns, distances in recipe.columns[name].levels
            ]
        held = [
            span.start
            for name, span in self._predictors
            if recipe.columns[name].has_intercept and not self.predictors[name].intercept
        ]
        if 0 in held:  # the cutpoints take over the mean's intercept in the user's units
            to_user[self.spans["cutpoints"]] -= to_user[0]
        for cutpoint, step in enumerate(self.parts.get(BY_STEP, ()), self.spans["cutpoints"].start):
            to_user[cutpoint] -= to_user[self.spans[step.name].start]
        self.own, self.to_user = np.delete(identity, held, 0), np.delete(to_user, held, 0)

        self.embedding, self._log_unit = self.own.copy(), None
        self._divisor = next((key for key, each in self.predictors.items() if each.divides), "")
        if self._divisor:
            _check_origin(recipe.columns[self._divisor])
            intercept = self.spans[self._divisor].start
            if (
                recipe.model.offsets
                or recipe.terms
                or {"coefficients", "cutpoints", "sd"} & set(given)
            ):
                self.embedding[:, intercept] = -self.own @ to_user[intercept]
            else:
                self._log_unit = -to_user[intercept]

    def of(self, predictor: str) -> Booleans:
        return np.array([name.predictor == predictor for name in self.names], bool)

    def block(self, predictors: Iterable[str]) -> str:
        """The `Predictor.block` that these share. Cutpoints are in the mean's."""
        own = self.predictors.get(next(iter(predictors)))
        return own.block if own else "mean"

    @cached_property
    def of_location(self) -> Booleans:
        """The coefficients of the main formula."""
        kinds = ("Intercept", "coefficients")
        return np.array([name.kind in kinds for name in self.names], bool)

    def unit(self, natural: Floats, predictors: Collection[str] = ("mean",)) -> Any:
        """What turns natural values in these predictors into the user's, (draw, 1, 1) or 1."""
        if self._log_unit is None or "mean" not in predictors:
            return 1
        return np.exp(np.clip(natural @ self._log_unit, -MAX_LOG_UNIT, MAX_LOG_UNIT))[:, None, None]

    def in_user_unit(self, natural: Floats) -> Floats:
        """Natural vectors of the same likelihood, with a `unit` of 1."""
        if self._log_unit is None:
            return natural
        natural, unit = natural.copy(), self.unit(natural)[:, 0]
        natural[:, self.spans["mean"]] *= unit
        natural[:, self.spans["cutpoints"]] *= unit
        natural[:, self.spans[self._divisor].start] += np.log(unit[:, 0])
        return natural

    def as_sampled(self, natural: Floats) -> tuple[Floats, Floats]:
        """The inverse of `in_user_unit`, and the unit that it had applied, (draw,)."""
        if self._log_unit is None:
            return natural, np.ones(len(natural))
        natural, intercept = natural.copy(), self.spans[self._divisor].start
        unit = np.exp(natural[:, intercept])
        natural[:, self.spans["mean"]] /= unit[:, None]
        natural[:, self.spans["cutpoints"]] /= unit[:, None]
        natural[:, intercept] = 0
        return natural, unit

    def parameters(
        self, natural: Floats, effects: tuple[Floats, ...] = (), factors: tuple[Floats, ...] = ()
    ) -> Parameters:
        """`effects` and `factors` are those of the group terms, and then of the other terms."""
        cutpoints = natural[:, self.spans["cutpoints"]] if self.has_cutpoints else None
        coefficients = {name: natural[:, span] for name, span in self._predictors}
        groups, numbers = self._groups, np.arange(len(natural))
        hypers = factors[groups:] or effects[groups:]  # only unseen cells need them
        pairs = zip(effects[groups:], hypers, strict=False)
        terms = tuple(TermDraws(values[:, 0], hyper[:, 0], numbers) for values, hyper in pairs)
        return Parameters(coefficients, cutpoints, effects[:groups], factors[:groups], terms)

    def shown(self, natural: Floats) -> Floats:
        """The parameters as a summary shows them, (draw, parameter)."""
        user = self.in_user_terms.forward(self.in_user_unit(natural))
        user[:, self._is_positive] = np.exp(user[:, self._is_positive])
        return user

    @cached_property
    def in_user_terms(self) -> Operator:
        """`to_user`, for products."""
        return Operator(self.to_user)


def _check_origin(columns: Columns) -> None:
    distances = np.abs(columns.to_user[0, 1:])
    if distances.max(initial=0) > FAR_ORIGIN:
        name = columns.names[1 + distances.argmax()]
        raise InputError(
            f"The ratings' scale is 1 where {name} is 0, which is so far from the data that every "
            "estimate would be vast or tiny. In the dispersion formula, put center() around each "
            "such number."
        )
