"""Rising factorials of fixed counts, which are the costly part of the mixtures' likelihoods."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.special.rising import log_rising, log_rising_slope, rough_log_rising

# A base that underflows to zero would turn a count of zero, which is then certain, into NaN.
SMALLEST_BASE = 1e-300
# Multiplying out this many factors is cheaper than two log gammas, and does not overflow.
MAX_FACTORS, LARGEST_FACTOR = 32, 1e9
LOOP_CELLS = 4000  # with fewer, Python's loop over the factors costs more than it saves


class Rising:
    """log a(a + 1)...(a + count - 1) for each row's count, and its slope in log a."""

    def __init__(self, counts: Floats) -> None:
        self.counts = counts

    def log(self, base: Floats) -> Floats:
        return self._apply(_log_in_general, _log_of_factors, base)

    def slope(self, base: Floats) -> Floats:
        return self._apply(_slope_in_general, _slope_of_factors, base)

    def _apply(
        self,
        generally: Callable[[Floats, Floats], Floats],
        by_factors: Callable[[Floats, Integers], Floats],
        base: Floats,
    ) -> Floats:
        if base.shape[1] == 1:  # all rows share the base: once per distinct count
            counts, position = self._distinct
            return generally(base, counts).take(position, axis=1)
        order, back, starts, small = self._by_count
        if small * len(base) < LOOP_CELLS or not base.max() < LARGEST_FACTOR:
            return generally(base, self.counts)
        by_row = np.maximum(base.T.take(order, axis=0), SMALLEST_BASE)
        by_row[:small] = by_factors(by_row[:small], starts)
        if small < len(order):
            by_row[small:] = generally(by_row[small:], self.counts[order[small:], None])
        return by_row.take(back, axis=0).T

    @cached_property
    def _distinct(self) -> tuple[Floats, Integers]:
        return np.unique(self.counts, return_inverse=True)

    @cached_property
    def _by_count(self) -> tuple[Integers, Integers, Integers, int]:
        """The rows in order, the way back, the first with each factor, and how many have few."""
        factors = np.minimum(self.counts, MAX_FACTORS + 1).astype(np.uint8)
        order = np.argsort(factors, kind="stable")
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        starts = np.bincount(factors, minlength=MAX_FACTORS + 1).cumsum()
        small = int(starts[MAX_FACTORS])
        return order, back, starts[starts < small], small


def _log_in_general(base: Floats, counts: Floats) -> Floats:
    if base.dtype == np.float32:
        return rough_log_rising(base, counts)
    return log_rising(np.maximum(base, SMALLEST_BASE), counts)


def _slope_in_general(base: Floats, counts: Floats) -> Floats:
    wide = np.maximum(base, SMALLEST_BASE, dtype=float)
    return log_rising_slope(wide, counts).astype(base.dtype, copy=False)


def _log_of_factors(base: Floats, starts: Integers) -> Floats:
    """Single precision would overflow, so there each factor is divided by a typical one."""
    product = np.ones_like(base)
    if base.dtype == float:
        for step, start in enumerate(starts):
            product[start:] *= base[start:] + step
        return np.log(product)
    typical = base + MAX_FACTORS / 4
    factor, rise = base / typical, 1 / typical
    for start in starts:
        product[start:] *= factor[start:]
        factor[start:] += rise[start:]
    counts = starts.searchsorted(np.arange(len(base)), side="right").astype(base.dtype)
    return np.log(product) + counts[:, None] * np.log(typical)


def _slope_of_factors(base: Floats, starts: Integers) -> Floats:
    total = np.zeros_like(base)
    for step, start in enumerate(starts):
        total[start:] += 1 / (base[start:] + step)
    return total * base
