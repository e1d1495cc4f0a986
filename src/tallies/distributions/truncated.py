"""Counts that could be recorded only within bounds."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, frozen
from tallies.distributions import checks
from tallies.distributions.base import quietly
from tallies.distributions.count import Altered, Count
from tallies.distributions.poisson import LARGEST_DRAWN_RATE

# Drawing again beats a search for the quantile while it settles this share of what is left.
WORTH_REDRAWING = 0.03


class Truncated(Altered):
    """A count from `base`, given that it lies from `lower` to `upper`, inclusive.

    P(k) = P_base(k) / P_base(lower ≤ X ≤ upper). `Truncated(Poisson(2), lower=1)` has no zeros.
    """

    lower: Floats
    upper: Floats
    _keywords = ("lower", "upper")

    def __init__(self, base: Count, lower: ArrayLike = 0, upper: ArrayLike = np.inf) -> None:
        upper = checks.numbers("upper", upper)
        is_open = upper == np.inf
        upper = np.where(is_open, np.inf, checks.whole("upper", np.where(is_open, 0, upper)))
        lower, upper = checks.whole("lower", lower), frozen(upper)[()]
        self._alter(base, lower=lower, upper=upper)
        checks.require(upper >= lower, "upper", upper, "at least lower")
        possible = self._log_kept > -np.inf
        checks.require(possible, "lower", lower, "the start of a range that the base can reach")

    @cached_property
    def _log_kept(self) -> Floats:
        with quietly():
            return self._each(self.base._log_partial(0, self.lower, self.upper))

    def support(self) -> tuple[Any, Any]:
        return self.lower, self.upper

    def mean(self) -> Floats:
        return np.clip(self._moment(1), self.lower, self.upper)

    def var(self) -> Floats:
        mean = self.mean()
        return np.maximum(self._moment(2) - mean * (mean - 1), 0)

    def _moment(self, order: int) -> Floats:
        with quietly():
            return np.exp(self._log_partial(order, 0, np.inf))

    def _log_partial(self, order: int, lower: Any, upper: Any) -> Floats:
        lower, upper = np.maximum(lower, self.lower), np.minimum(upper, self.upper)
        return self.base._log_partial(order, lower, upper) - self._log_kept

    def _log_density(self, x: Floats) -> Floats:
        return self.base._log_density(x) - self._log_kept

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        ends = (x + 1, np.inf) if upper else (0 * x, x)
        return np.minimum(self._log_partial(0, *ends), 0)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any:
        draws = np.zeros(size, np.int64)
        places, base = np.arange(draws.size).reshape(size), self.base
        lower, upper = (np.broadcast_to(each, size) for each in self.support())
        while places.size:
            drawn = np.asarray(base._draw(rng, places.shape))
            draws.flat[places] = drawn
            outside = np.asarray((drawn < lower) | (drawn > upper))
            places, lower, upper = places[outside], lower[outside], upper[outside]
            base = base._at(outside)
            if places.size > (1 - WORTH_REDRAWING) * outside.size:
                quantiles = Truncated(base, lower, upper).ppf(rng.random(places.size))
                draws.flat[places] = np.minimum(quantiles, LARGEST_DRAWN_RATE)
                break
        return draws
