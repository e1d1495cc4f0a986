"""How far out an observed statistic lies among its replicates."""

import numpy as np

from tallies.arrays import Floats

MAX_CUTS = 6
LEAST_KEPT = 0.15  # of a variance; below this the prior and the curvature of the model matter


def upper_tail(observed: float, replicated: Floats, resolution: float) -> float:
    """The chance that a replicate is at least as large as the observed value.

    Large tables afford few replicates, so a value beyond all of them is judged by an exponential
    tail, whose unknown scale is integrated out. That errs towards silence for a normal statistic.

    Args:
        observed: The statistic of the observed table.
        replicated: That of each simulated table.
        resolution: The smallest difference that matters, such as 1 for a count.
    """
    differences = np.sort(replicated - observed)
    reached = np.count_nonzero(differences > -resolution / 2)
    chance = (reached + 1) / (len(differences) + 1)
    if reached:
        return chance
    size = max(10, len(differences) // 40)
    excess = (differences[-size:] - differences[-size - 1]).sum() + resolution * size / 2
    return float(chance * (1 - differences[-1] / excess) ** -size)


def as_if_refitted(replicated: Floats, expected: Floats, variance: Floats) -> Floats:
    """Replicates of a count, with the spread that they would have around a fit to themselves.

    A fit bends towards its data, so the observed count lies closer to its expectation than a new
    one would: a gamma-Poisson fit hides most excess zeros in its shape. The variance of that gap
    is the count's variance given the parameters, less the posterior variance of its expectation.

    Args:
        replicated: The count in each draw's simulated table.
        expected: Its expectation under each draw.
        variance: Its variance under each draw.
    """
    absorbed = expected.var() / max(variance.mean(), np.finfo(float).tiny)
    surely = max(1 - 3 * np.sqrt(2 / len(expected)), 0)  # less three standard errors
    kept = max(1 - absorbed * surely, LEAST_KEPT)
    return expected.mean() + np.sqrt(kept) * (replicated - expected)


def total_as_if_refitted(replicated: Floats, expected: Floats, variance: Floats) -> Floats:
    """`as_if_refitted` for a total, on the log scale, since a few rows can hold most of it."""
    if min(replicated.min(), expected.min()) < 0:  # an outcome with a sign has no such scale
        return as_if_refitted(replicated, expected, variance)
    logs = as_if_refitted(np.log1p(replicated), np.log1p(expected), variance / (1 + expected) ** 2)
    return np.maximum(np.expm1(logs), 0)


def steadied[T: (Floats, float)](expected: T, seen: T) -> T:
    """The variance by which to divide a sum of skewed terms, such as those of rare events.

    Over the model's variance the sum keeps its skewness, and over the terms' own squares it has
    twice that, reversed. Two parts of one to one of the other cancel it, as a signed root deviance
    does.
    """
    return (2 * expected + seen) / 3


def odds_imbalance(observed: Floats, replicated: Floats, frequencies: Floats) -> Floats:
    """How far a predictor's sums below the cutpoints are from those of the other tables.

    Proportional odds has one slope to fit all these sums, and misses them where the predictor
    acts more on one part of the scale than on another.

    Args:
        observed: The predictor's sum within each level.
        replicated: The same for the simulated tables, (draw, level).
        frequencies: The observed count of each level, by which cutpoints are chosen.

    Returns:
        The Mahalanobis distance of each table from all the others, the observed one first.
    """
    sums = np.vstack([observed, replicated]).cumsum(axis=1)[:, :-1]
    if sums.shape[1] > MAX_CUTS:
        below = frequencies.cumsum()[:-1] / frequencies.sum()
        wanted = (np.arange(MAX_CUTS) + 0.5) / MAX_CUTS
        sums = sums[:, np.unique(np.abs(below - wanted[:, None]).argmin(axis=1))]
    sums = sums - sums.mean(axis=0)
    count = len(sums)
    # The ridge stands for one rating's worth of variation, so that ties give no infinite distance.
    scatter = sums.T @ sums + np.eye(sums.shape[1])
    leverage = np.vecdot(sums, np.linalg.solve(scatter, sums.T).T) * count / (count - 1)
    return np.sqrt(count * leverage / np.maximum(1 - leverage, 1e-12))
