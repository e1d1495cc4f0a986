"""Quantiles of many mixtures of conjugate distributions."""

from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.shrinkage.conjugates import Pair, Updatable

FARTHEST = 700.0  # on the link's scale; a rate beyond it rounds to 0 or 1
SETTLED = 1e-3  # a Newton step from this error in the log tail leaves about its square
MOST_STEPS = 100


class Mixtures(NamedTuple):
    """A mixture for each row. `a` and `b` are (row, component), and all rows share the weights."""

    conjugate: Updatable
    a: Floats
    b: Floats
    weights: Floats

    @classmethod
    def of_strata(cls, conjugate: Updatable, a: Floats, b: Floats, bounds: Integers) -> Mixtures:
        """From (row, draw): the draws between each two bounds become one component."""
        sizes = np.diff(bounds)

        def average(values: Floats) -> Floats:
            return np.add.reduceat(values, bounds[:-1], axis=1) / sizes

        means, variances = conjugate.moments(a, b)
        mean = average(means)
        variance = average(variances + np.square(means - mean.repeat(sizes, axis=1)))
        return cls(conjugate, *conjugate.matching(mean, variance), sizes / sizes.sum())

    def moments(self) -> Pair:
        """Each mixture's mean and variance."""
        means, variances = self.conjugate.moments(self.a, self.b)
        mean = means @ self.weights
        return mean, (variances + np.square(means - mean[:, None])) @ self.weights

    def quantile(self, tail: float, upper: bool) -> Floats:
        """The point with `tail` beyond it, on the link's scale.

        Newton's method on the log tail, from the one distribution with the mixture's moments. A
        step that would leave the bracket bisects it instead.
        """
        conjugate, a, b, weights = self
        point = conjugate.quantile(*conjugate.matching(*self.moments()), tail, upper)
        point = point.clip(-FARTHEST, FARTHEST)
        below, above = np.full_like(point, -FARTHEST), np.full_like(point, FARTHEST)
        active = np.arange(len(point))
        for _ in range(MOST_STEPS):
            at = point[active]
            log_tails, log_densities = conjugate.tail(a[active], b[active], at[:, None], upper)
            beyond, density = np.exp(log_tails) @ weights, np.exp(log_densities) @ weights
            miss = np.log(tail / beyond) * (-1 if upper else 1)
            below[active] = low = np.where(miss >= 0, at, below[active])
            above[active] = high = np.where(miss <= 0, at, above[active])
            newton = at + miss * beyond / density
            inside = (low <= newton) & (newton <= high)
            point[active] = np.where(inside, newton, (low + high) / 2)
            settled = (inside & (np.abs(miss) < SETTLED)) | (high - low <= 1e-12 * np.abs(at))
            active = active[~settled]
            if not len(active):
                break
        return point
