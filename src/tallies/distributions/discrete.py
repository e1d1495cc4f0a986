"""Distributions on the whole numbers."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Booleans, Floats
from tallies.distributions import checks
from tallies.distributions.base import Distribution, Pieces, outside_tail, quietly
from tallies.errors import InputError
from tallies.special.patching import everywhere
from tallies.special.roots import first_float, first_integer

MOST_LISTED = 20_000_000  # the values that `hdi` and a searched `mode` will look through
_LARGEST = 2.0**62
_ROUNDING = 1e-14  # a tail this close to the one asked for counts as reaching it


class Discrete(Distribution):
    """A distribution on the whole numbers."""

    _cheap_values = 512  # tabulating so many costs less than a search

    def pmf(self, k: ArrayLike) -> Floats:
        """P(X = k)."""
        return np.exp(self.logpmf(k))

    def logpmf(self, k: ArrayLike) -> Floats:
        """log P(X = k)."""
        counts, (lowest, highest) = self._points(k), self.support()
        inside = (counts >= lowest) & (counts <= highest)
        if np.asarray(k).dtype.kind not in "iu":
            inside &= (counts == np.floor(counts)) & (counts < np.inf)
        with quietly():
            if everywhere(inside):
                return self._once_each(self._log_density, counts)[()]
            mass = self._once_each(self._log_density, np.where(inside, counts, lowest))
        return np.where(inside, mass, np.where(np.isnan(counts), np.nan, -np.inf))[()]

    def mode(self) -> Floats:
        """The most probable value."""
        self._require_single("mode")
        values = self._listed(1e-9)
        return values[self.logpmf(values).argmax()]

    def hdi(self, mass: float = 0.95) -> Pieces:
        """The fewest values that hold at least `mass`, as a list of `(first, last)` runs."""
        self._require_single("hdi")
        mass = checks.mass(mass)
        values = self._listed((1 - mass) * 1e-6)
        masses = self.pmf(values)
        # Among values that are equally probable, those nearer the middle come first.
        order = np.lexsort((abs(values - self.median()), -masses.astype(np.float32)))
        count = np.searchsorted(masses[order].cumsum(), mass * (1 - _ROUNDING)) + 1
        chosen = np.zeros(values.size, dtype=bool)
        chosen[order[:count]] = True
        runs = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
        return [(int(values[start]), int(values[end - 1])) for start, end in runs]

    def _listed(self, tail: float) -> Floats:
        first, last = float(self.ppf(tail)), float(self.isf(tail))
        if last - first > MOST_LISTED:
            raise InputError(
                f"{self!r} spreads over {last - first:,.0f} values, and at most {MOST_LISTED:,} "
                "can be ranked by probability. Use interval() or median()."
            )
        return np.arange(first, last + 1)

    def _once_each(self, function: Callable[[Floats], Floats], k: Floats) -> Floats:
        """Evaluate through a table, where one distribution is asked about many repeated counts."""
        if self.batch_shape or k.size < 64 or (top := k.max()) > k.size / 2:
            return function(k)
        values = np.arange(top + 1).clip(self.support()[0])
        return function(values).take(k.astype(np.intp))

    def _log_probability(self, x: ArrayLike, upper: bool) -> Floats:
        k = np.floor(self._points(x))
        lowest, highest = self.support()
        inside = (k >= lowest) & (k < highest)
        log_tail = partial(self._log_tail, upper=upper)
        with quietly():
            if everywhere(inside):
                return self._once_each(log_tail, k)[()]
            tail = self._once_each(log_tail, np.where(inside, k, lowest))
        return np.where(inside, tail, outside_tail(k, k < lowest, upper))[()]

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        sign = -1 if upper else 1
        target = self._each(
            sign * tail - _ROUNDING * np.minimum(tail, 1 - tail) - 2 * np.spacing(tail)
        )

        def rising(k: ArrayLike) -> Floats:
            return sign * np.exp(self._log_probability(k, upper))

        def reached(k: ArrayLike) -> Booleans:
            return rising(k) >= target

        lowest, highest = self.support()
        spread = 2 + np.sqrt(-2 * np.log(np.minimum(tail, 1 - tail).min(initial=0.5)))
        top = np.ceil(self.mean() + spread * (self.std() + 1))
        above = np.minimum(top, np.minimum(highest, _LARGEST)).astype(np.int64)
        while not self.batch_shape and above < self._cheap_values + 8 * target.size:
            found = np.searchsorted(np.maximum.accumulate(rising(np.arange(above + 1))), target)
            if everywhere(found <= above):
                return found.astype(float)
            above = 4 * above + 1
        hardest = target if self.batch_shape else target.max(initial=-1)
        while (short := rising(above) < hardest).any():
            if np.any(short & (above > _LARGEST / 4)):  # too far out for 64-bit integers
                ends = np.full(target.shape, lowest - 1), np.full(target.shape, np.inf)
                return first_float(reached, *ends)
            above = np.where(short, 4 * above + 1, above)
        below = np.full(target.shape, lowest - 1, dtype=np.int64)
        return first_integer(reached, below, np.broadcast_to(above, target.shape)).astype(float)
