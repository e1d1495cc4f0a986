"""Rising factorials of fixed counts, which are the costly part of the mixtures' likelihoods."""

from functools import cached_property
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.special.rising import log_rising, log_rising_slope

# A base that underflows to zero would turn a count of zero, which is then certain, into NaN.
SMALLEST_BASE = 1e-300


class Rising:
    """log a(a + 1)...(a + count - 1) for each row's count, and its slope in log a."""

    def __init__(self, counts: Floats) -> None:
        self._counts = counts

    @cached_property
    def _distinct(self) -> tuple[Floats, Integers]:
        return np.unique(self._counts, return_inverse=True)

    def __call__(self, base: Floats, with_value: bool) -> tuple[Any, Floats]:
        base = np.maximum(base, SMALLEST_BASE)
        if base.shape[1] > 1:
            counts = self._counts
            return log_rising(base, counts) if with_value else None, log_rising_slope(base, counts)
        counts, position = self._distinct  # all rows share the base: once per distinct count
        value = log_rising(base, counts).take(position, axis=1) if with_value else None
        return value, log_rising_slope(base, counts).take(position, axis=1)
