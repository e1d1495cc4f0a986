"""The Conway-Maxwell-Poisson distribution."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers
from tallies.distributions import checks
from tallies.distributions.com_poisson_series import Solution, log_partial, log_poisson, solve
from tallies.distributions.count import Count
from tallies.special.sums import log_complement

MEANS, DECAYS = (1e-200, 1e14), (1e-12, 1e5)  # beyond these, floats cannot hold the series


class ComPoisson(Count):
    """A count that may spread less than a Poisson's, or more: P(k) ∝ λ^k / k!^decay.

    λ is such that the mean is `mean` (Huang, 2017). The variance is about mean / decay: a decay of
    1 gives the Poisson, and one near 0 the geometric.
    """

    decay: Floats
    _mean: Floats
    _keywords = ("decay",)

    def __init__(self, mean: ArrayLike, decay: ArrayLike) -> None:
        mean, decay = checks.positive("mean", mean), checks.positive("decay", decay)
        for name, value, (low, high) in (("mean", mean, MEANS), ("decay", decay, DECAYS)):
            allowed = f"from {low:g} to {high:g}"
            checks.require((value >= low) & (value <= high), name, value, allowed)
        self._define(mean=mean, decay=decay)
        self._set(_mean=mean)

    @cached_property
    def _solution(self) -> Solution:
        return solve(np.log(self._mean), np.log(self.decay))

    def mean(self) -> Floats:
        return self._each(self._mean)

    def var(self) -> Floats:
        return self._mean * np.exp(self._solution.log_ratio)

    def mode(self) -> Floats:
        return np.floor(self._mean * np.exp(self._solution.tilt / self.decay))

    def _log_density(self, x: Floats) -> Floats:
        return _log_mass(x, self._mean, self.decay, *self._solution[:2])

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return np.minimum(self._log_partial(0, *((x + 1, np.inf) if upper else (0, x))), 0)

    def _log_partial(self, order: int, lower: Any, upper: Any) -> Floats:
        if np.all(upper == np.inf):
            if order == 0 and np.all(lower == 1):
                return log_complement(self._log_density(np.zeros(np.shape(lower))))
            if order and np.all(lower <= order):
                mean = self._mean + np.zeros(np.shape(lower))
                if order == 1:
                    return np.log(mean)
                if np.all(mean > 1e-3):  # below that, the difference loses its digits
                    return np.log(np.maximum(self.var() + mean * (mean - 1), 0))
        tilt, norm = self._solution[:2]
        return log_partial(order, lower, upper, self._mean, self.decay, tilt) - norm

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        """By rejection from the bound that holds for any log-concave mass (Devroye, 1987)."""
        mode = self.mode()
        wanted = mode, self._log_density(mode), self._mean, self.decay, *self._solution[:2]
        known = np.array([np.broadcast_to(each, size).ravel() for each in wanted])
        draws, left = np.empty(known.shape[1], np.int64), np.arange(known.shape[1])
        while len(left):
            mode, log_top, *parameters = known
            top = np.exp(log_top)
            flat = 1 + top / 2
            along = rng.random(len(left)) * (flat + 1)
            fall = np.where(along > flat, rng.standard_exponential(len(left)), 0)
            distance = np.rint((np.minimum(along, flat) + fall) / top)
            counts = mode + np.copysign(distance, rng.random(len(left)) - 0.5)
            log_mass = _log_mass(np.maximum(counts, 0), *parameters)
            refused = (counts < 0) | (log_top - fall - log_mass > rng.exponential(size=len(left)))
            draws[left] = counts
            left, known = left[refused], known[:, refused]
        return draws.reshape(size)


def _log_mass(x: Floats, mean: Floats, decay: Floats, tilt: Floats, norm: Floats) -> Floats:
    return decay * log_poisson(x, mean, np.log(mean)) + tilt * (x - mean) - norm
