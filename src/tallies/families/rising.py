"""Rising factorials of fixed counts, which are the costly part of the mixtures' likelihoods."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.special.rising import log_rising, log_rising_slope

# A base that underflows to zero would turn a count of zero, which is then certain, into NaN.
SMALLEST_BASE = 1e-300


class Rising:
    """log a(a + 1)...(a + count - 1) for each row's count, and its slope in log a."""

    def __init__(self, counts: Floats) -> None:
        self.counts = counts

    @cached_property
    def _distinct(self) -> tuple[Floats, Integers]:
        return np.unique(self.counts, return_inverse=True)

    def log(self, base: Floats) -> Floats:
        return self._apply(log_rising, base)

    def slope(self, base: Floats) -> Floats:
        return self._apply(log_rising_slope, base)

    def _apply(self, function: Callable[[Floats, Floats], Floats], base: Floats) -> Floats:
        base = np.maximum(base, SMALLEST_BASE)
        if base.shape[1] > 1:
            return function(base, self.counts)
        counts, position = self._distinct  # all rows share the base: once per distinct count
        return function(base, counts).take(position, axis=1)
