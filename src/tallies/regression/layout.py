"""The top-level parameters, in natural and in the user's coordinates.

A *natural* vector holds the coefficients of the standardised columns, then the cutpoints. The
likelihood sees these. The *user's* coordinates are a linear map away.
"""

from itertools import accumulate, pairwise

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.design import Recipe
from tallies.families import Family
from tallies.regression.names import top_names
from tallies.regression.parameters import Parameters


class Layout:
    """Where each top-level parameter sits in a natural vector, and its user's units.

    Attributes:
        predictors: The family's, by name.
        names: The parameters.
        spans: The place of each linear predictor, and of "cutpoints".
        own: (parameter, natural): picks each parameter's own natural coordinate. It skips the
            intercepts that are held at zero.
        to_user: (parameter, natural).
        levels: Each of `Columns.levels`, as its predictor, natural places and distances.
    """

    def __init__(self, family: Family, recipe: Recipe) -> None:
        self.predictors = {each.name: each for each in family.predictors()}
        self.names = top_names(family, recipe)
        cutpoints = sum(name.predictor == "cutpoints" for name in self.names)
        sizes = {name: len(columns.names) for name, columns in recipe.columns.items()}
        edges = pairwise(accumulate([*sizes.values(), cutpoints], initial=0))
        self.spans = dict(zip([*sizes, "cutpoints"], (slice(*edge) for edge in edges), strict=True))
        self._predictors = [(name, self.spans[name]) for name in sizes]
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
        self.own, self.to_user = np.delete(identity, held, 0), np.delete(to_user, held, 0)

    def of(self, predictor: str) -> Booleans:
        return np.array([name.predictor == predictor for name in self.names], bool)

    def parameters(
        self, natural: Floats, effects: tuple[Floats, ...] = (), factors: tuple[Floats, ...] = ()
    ) -> Parameters:
        cutpoints = natural[:, self.spans["cutpoints"]] if self.has_cutpoints else None
        coefficients = {name: natural[:, span] for name, span in self._predictors}
        return Parameters(coefficients, cutpoints, effects, factors)

    def shown(self, natural: Floats) -> Floats:
        """The parameters as a summary shows them, (draw, parameter)."""
        user = natural @ self.to_user.T
        return np.where(self._is_positive, np.exp(user), user)
