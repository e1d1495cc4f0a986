"""The top-level parameters, in three coordinate systems.

- *Natural*: coefficients of the standardised columns, then cutpoints. The likelihood sees these.
- *User*: the same in the user's units, a linear map away.
- *Free*: unconstrained, for the sampler. Gaps between cutpoints are logs, as are coefficients
  whose prior is confined to positive values.
"""

from collections.abc import Collection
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
        names: The parameters.
        spans: The place of each linear predictor, and of "cutpoints".
        own: (parameter, natural): picks each parameter's own natural coordinate. It skips the
            intercept that cutpoints hold at zero.
        to_user: (parameter, natural).
        correlation: `Columns.correlation`, (natural, natural).
    """

    def __init__(self, family: Family, recipe: Recipe) -> None:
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
        self.correlation: Floats | None = None
        for name, span in self._predictors:
            to_user[span, span] = recipe.columns[name].to_user
            if (correlation := recipe.columns[name].correlation) is not None:
                self.correlation = identity.copy() if self.correlation is None else self.correlation
                self.correlation[span, span] = correlation
        if cutpoints:  # they take over the intercept in the user's units
            to_user[self.spans["cutpoints"]] -= to_user[0]
        self.own, self.to_user = identity[self.has_cutpoints :], to_user[self.has_cutpoints :]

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


class FreeCoordinates:
    """natural = (free, with exp applied where `logged`) @ matrix."""

    def __init__(
        self, layout: Layout, positive: Collection[int], cutpoints: Floats, with_jacobian: bool
    ) -> None:
        """`positive` lists constrained parameters, and `cutpoints` is a first guess at those.

        Without the Jacobian, the mode is that of the natural density.
        """
        size = len(layout.names)
        self.logged = np.zeros(size, dtype=bool)
        self._from_natural = layout.own.copy()
        for index in positive:
            self.logged[index], self._from_natural[index] = True, layout.to_user[index]
        # Gaps run outwards from the middle cutpoint. An outer one may be barely known, and would
        # tie the rest to it along a curve.
        first = size - len(cutpoints)
        anchor = first + np.abs(cutpoints).argmin() if len(cutpoints) else size
        for index in range(first, size):
            if index != anchor:
                upper = index + (index < anchor)
                self.logged[index] = True
                self._from_natural[index] = layout.own[upper] - layout.own[upper - 1]
        self.tilt = self.logged * float(with_jacobian)  # the log Jacobian is free · tilt
        self._is_identity = not layout.has_cutpoints and not self.logged.any()
        self.matrix = np.linalg.inv(self._from_natural @ layout.own.T).T @ layout.own

    def natural(self, free: Floats) -> tuple[Floats, Floats | None]:
        """The natural vector, and the stretch of each free coordinate for `pullback`."""
        if self._is_identity:
            return free, None
        stretch = np.exp(free * self.logged)
        return np.where(self.logged, stretch, free) @ self.matrix, stretch

    def pullback(self, slopes: Floats, stretch: Floats | None) -> Floats:
        """Slopes in free coordinates, those of the log Jacobian included."""
        return slopes if stretch is None else slopes @ self.matrix.T * stretch + self.tilt

    def jacobian(self, stretch: Floats | None) -> Floats:
        """(free, natural), at one point."""
        return self.matrix if stretch is None else self.matrix * stretch.T

    def free(self, natural: Floats) -> Floats:
        """The inverse of `natural`, for one point, which is moved inside the constraints."""
        values = self._from_natural @ natural
        return np.where(self.logged, np.log(np.where(values > 0, values, 0.1)), values)
