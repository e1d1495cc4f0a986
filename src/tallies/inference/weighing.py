"""Importance weights in single precision, for as long as double precision agrees with them.

Most of a weight's cost is in exponentials and logs, which take a third of the time in single
precision. Its rounding is usually about 1e-4 in the log density, but grows with the counts.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats, spans
from tallies.inference.convergence import rounding_tolerance
from tallies.inference.density import ROUGH, VALUE, Need
from tallies.inference.target import Target

CHECKED = 8  # points of each kind
# With no more points, or no more of `Target.cost` for them all, the check takes what is saved.
FEW_POINTS, CHEAP = 80, 20_000
BATCH_CELLS = 30_000


def in_batches(count: int, size: int) -> Iterator[slice]:
    """Of so many points of this size, few enough at a time to stay in the cache."""
    return spans(count, max(BATCH_CELLS // size, 256))


class Weighed(NamedTuple):
    """Proposals, with the posterior's log density and their log weights."""

    points: Floats
    values: Floats
    log_weights: Floats


class Weigher:
    """Weighs proposals. Once single precision has failed a check, it is not used again.

    Attributes:
        seen: All that it has weighed, after any batches that were given.
    """

    def __init__(self, target: Target, ess: int, seen: list[Weighed] | None = None) -> None:
        self.target, self.ess, self._is_rough = target, ess, True
        self._tolerance = rounding_tolerance(ess)
        self.seen = [] if seen is None else seen

    def weigh(self, points: Floats, log_proposal: Floats) -> Weighed:
        values = self.values(points, log_proposal)
        log_weights = np.where(np.isfinite(values), values - log_proposal, -np.inf)
        self.seen.append(Weighed(points, values, log_weights))
        return self.seen[-1]

    def values(self, points: Floats, log_proposal: Floats | float = 0.0) -> Floats:
        """The log density. What overflows in single precision is worked out again in double."""
        if self._is_rough and len(points) > max(FEW_POINTS, CHEAP / self.target.cost):
            values = self._values(points, ROUGH)
            if (lost := ~np.isfinite(values)).any():
                values[lost] = self._values(points[lost], VALUE)
            if self._agrees(points, values, values - log_proposal):
                return values
            self._is_rough = False
        return self._values(points, VALUE)

    def gradients(self, points: Floats) -> Floats:
        """They only shape proposals, so they go unchecked."""
        found = self.target.density(points, Need(False, True, self._is_rough))[1]
        return np.nan_to_num(found, posinf=0, neginf=0)

    def _values(self, points: Floats, need: Need) -> Floats:
        parts = in_batches(*points.shape)
        return np.concatenate([self.target.density(points[span], need)[0] for span in parts])

    def _agrees(self, points: Floats, values: Floats, log_weights: Floats) -> bool:
        """At the heaviest points, at typical ones, and at the furthest that have any say."""
        log_weights = np.nan_to_num(log_weights, nan=-np.inf)
        ranked = np.argsort(-log_weights)
        counted = np.flatnonzero(log_weights > log_weights[ranked[len(ranked) // 10]] - 5)
        furthest = counted[np.argsort(values[counted])[:CHECKED]]
        at = np.concatenate([ranked[:CHECKED], counted[:CHECKED], furthest])
        errors = self._values(points[at], VALUE) - values[at]
        return bool(np.abs(errors - errors.mean()).max() < self._tolerance)
