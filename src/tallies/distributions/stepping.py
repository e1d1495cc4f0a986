"""Ranges of the Poisson and the gamma-Poisson, whose masses follow from each other."""

from abc import abstractmethod
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions.count import Count
from tallies.special.sums import log_complement

MOST_STEPS = 48  # adding up more masses costs more than incomplete beta or gamma functions
CANCELLED = 1e-3  # a complement below this is not taken, since it has lost digits


class Stepping(Count):
    """P(k + 1) = P(k) (a + b k) / (k + 1), as in Panjer (1981)."""

    @abstractmethod
    def _step(self) -> tuple[Any, Any]:
        """a and b."""

    @abstractmethod
    def _log_positive(self) -> Floats:
        """log P(X > 0)."""

    def _log_between(self, lower: Any, upper: Any) -> Floats:
        lower = np.maximum(lower, 0)
        if np.all(upper == np.inf) and np.all(lower <= 1):
            return np.where(lower == 1, self._log_positive() if lower.any() else 0, 0.0)
        is_open = np.asarray(upper == np.inf)
        first, count = np.where(is_open, 0, lower), np.where(is_open, lower, upper - lower + 1)
        is_short = count <= MOST_STEPS
        if not is_short.any():
            return self._by_tails(*np.broadcast_arrays(lower, upper, self._each(0.0))[:2])
        summed = self._log_sum(np.where(is_short, first, 0), np.where(is_short, count, 0))
        result = np.where(is_open, log_complement(summed), summed) if is_open.any() else summed
        sound = is_short & (result < np.inf) & ~(is_open & (result < np.log(CANCELLED)))
        if not sound.all():
            result, rest = np.array(result), np.asarray(~sound)
            ends = (np.broadcast_to(each, rest.shape)[rest] for each in (lower, upper))
            result[rest] = self._at(rest)._by_tails(*ends)
        return result

    def _log_sum(self, first: Floats, count: Floats) -> Floats:
        """Of `count` masses from `first` on. It is not finite where their ratios overflow."""
        (a, b), term = self._step(), self._each(count > 0)
        total = term.copy()
        for step in range(1, int(count.max(initial=0))):
            term = term * ((a + b * (first + step - 1)) * ((step < count) / (first + step)))
            total += term
        return self._log_density(first[()]) + np.log(total)

    def _by_tails(self, lower: Floats, upper: Floats) -> Floats:
        """As a difference of upper tails; or of lower ones, for a range from below the median."""
        whole = np.array(self._log_probability(lower - 1, upper=True))
        surplus = np.full(whole.shape, -np.inf)
        is_low = whole > -np.log(2)
        if (above := ~is_low & (upper < np.inf)).any():
            surplus[above] = self._at(above)._log_probability(upper[above], upper=True)
        if (below := is_low & (upper < np.inf)).any():
            some = self._at(below)
            whole[below] = some._log_probability(upper[below], upper=False)
            surplus[below] = some._log_probability(lower[below] - 1, upper=False)
        return whole + log_complement(np.fmin(surplus - whole, 0))
