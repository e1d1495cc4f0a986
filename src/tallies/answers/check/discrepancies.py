"""What a check measures in each table, observed or simulated."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallies.answers.check.replication import Batch
from tallies.answers.check.residuals import chance_of_zero, expected_outcome
from tallies.arrays import Floats
from tallies.regression.record import Fitted

LEAST_VARIANCE = 1e-12  # of a whole table, where a draw leaves every outcome certain


@dataclass(frozen=True, eq=False)
class Measures:
    """Sums over a table, with the draw on the first axis.

    Attributes:
        frequencies: How many outcomes fall in each bin, (draw, bin).
        spread: The squared residuals and the model's variances, (draw, 2).
        total: The sum of the outcomes.
        full: How many rows are all successes.
        largest: The largest outcome.
        by_level: Each column of the mean summed within levels, (draw, column, level).
    """

    frequencies: Floats
    spread: Floats
    total: Floats
    full: Floats
    largest: Floats
    by_level: Floats

    @property
    def variance_ratio(self) -> Floats:
        return self.spread[:, 0] / np.maximum(self.spread[:, 1], LEAST_VARIANCE)


def measure(
    fit: Fitted, batches: Iterable[Batch], draws: int, starts: Floats, statistics: Collection[str]
) -> Measures:
    """Add up what the statistics need of `draws` tables. The outcome's bins begin at `starts`."""
    columns = len(fit.design.rows.matrix()) if "proportional odds" in statistics else 0
    shapes = [(len(starts),), (2,), (), (), (), (columns, len(starts))]
    totals = Measures(*(np.zeros((draws, *shape)) for shape in shapes))
    for batch in batches:
        at, outcome, count = batch.draws, batch.outcome, batch.times
        if "variance ratio" in statistics:
            totals.spread[at] += _spread(fit, batch)
        if outcome.ndim > 2:  # a count for each level
            totals.frequencies[at] += count[0] @ outcome
            continue
        totals.frequencies[at] += _histogram(
            np.searchsorted(starts[1:], outcome, "right"), count, len(starts)
        )
        totals.total[at] += np.vecdot(outcome, count)
        if columns:
            for level in range(len(starts)):
                in_level = (outcome == level) * count
                totals.by_level[at, :, level] += in_level @ batch.rows.matrix().T
        if "all successes" in statistics:
            totals.full[at] += np.vecdot(outcome == batch.rows.trials, count)
        if "largest" in statistics:
            totals.largest[at] = np.maximum(totals.largest[at], (outcome * (count > 0)).max(axis=1))
    return totals


class Expected(NamedTuple):
    """The expectation and the variance of two sums under each draw, each (2, draw)."""

    zeros: Floats
    total: Floats


def expectations(fit: Fitted, batches: Iterable[Batch], draws: int) -> Expected:
    """Of the number of zeros, and of the sum of the outcomes."""
    family, sums = fit.family, np.zeros((4, draws))
    for batch in batches:
        rows, linear, chance = batch.rows, batch.linear, chance_of_zero(fit, batch)
        mean = expected_outcome(family, linear, rows.trials)
        moments = chance, chance * (1 - chance), mean, family.variance(linear, rows.trials)
        sums[:, batch.draws] += [each @ rows.weights for each in moments]
    return Expected(sums[:2], sums[2:])


def _histogram(bins: np.ndarray, count: Floats, size: int) -> Floats:
    bins, count = np.broadcast_arrays(bins, count)
    cells = bins + size * np.arange(len(bins))[:, None]
    return (
        np.bincount(cells.ravel(), count.ravel(), size * len(bins)).reshape(-1, size).astype(float)
    )


def _spread(fit: Fitted, batch: Batch) -> Floats:
    """Σ (r² - c r) / (1 + v) and Σ v / (1 + v), for residuals r of variance v.

    Their ratio estimates the variance over the model's. With the support's skew as c, the part
    of r² that a rare event causes by merely happening is taken out, as in the score test for
    overdispersion. The 1 beside v keeps rows that expect next to nothing from drowning the others.
    """
    family, trials = fit.family, batch.rows.trials
    mean, variance = family.mean(batch.linear), family.variance(batch.linear, trials)
    last = (..., *[None] * (mean.ndim - 2))  # levels add up as rows do
    residual = batch.outcome - mean * trials[last]
    skew = family.support.skew(mean)
    weights = batch.times[last] / (1 + variance)
    sums = [
        (terms * weights).reshape(len(mean), -1)
        for terms in (residual * (residual - skew), variance)
    ]
    return np.sum(sums, axis=2).T
