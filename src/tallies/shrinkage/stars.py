"""Ratings as the trials that would tell as much about their mean.

With scores from 0 to 1 and a mean of m, a trial has the variance m(1 - m) and a rating a share of
that. So n ratings tell as much as n / share trials.
"""

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.errors import InputError

_BORROWED = 20  # ratings' worth that an item's share takes from that of all items
_FEW_RATINGS = 30  # with more, rounding adds next to nothing to the variance
_FEWER = 64  # trials, the most that rounding can cost
_EVEN_STEPS = (0.7548776662, 0.5698402910)  # whose multiples fall evenly between 0 and 1


def as_trials(items: Integers, scores: Floats, weights: Floats | None) -> tuple[Floats, ...]:
    """Each item's number of ratings, their mean, and the trials that they are worth."""
    weighted = scores if weights is None else scores * weights
    sizes = np.bincount(items, weights) * 1.0
    if sizes.max() < 2:
        raise InputError(
            "No item has two ratings, so nothing tells how items differ from how raters do."
        )
    means = (np.bincount(items, weighted) / sizes.clip(1)).clip(0, 1)
    freedom = (sizes - 1).clip(0)
    scatter = (np.bincount(items, weighted * scores) - sizes * means**2).clip(0)
    expected = freedom * means * (1 - means) + scatter / sizes.clip(1)  # without bias, for trials
    common = (scatter.sum() + 1 / 8) / (expected.sum() + 1 / 4)
    borrowed = _BORROWED * (expected.sum() + 1 / 4) / (freedom.sum() + 1)
    return sizes, means, sizes * (expected + borrowed) / (scatter + common * borrowed)


def whole_trials(sizes: Floats, means: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Whole successes and trials, which vary about each item's true mean as a binomial's do.

    The successes are rounded without bias, and the trials are fewer by the noise that adds.
    """
    order, turns = np.lexsort([trials, means, sizes]), np.empty((2, means.size))
    turns[:, order] = (np.outer(_EVEN_STEPS, np.arange(means.size)) + 0.5) % 1
    whole = np.rint(trials)
    known = sizes > 1
    variance = (means * (1 - means) * trials)[known].sum() / (trials[known] - 1).sum().clip(1)
    for size in range(1, _FEW_RATINGS + 1):
        if (chosen := sizes == size).any():
            worth = 1 / (1 / trials[chosen]).mean()
            number = _balanced(means[chosen], worth, max(float(variance), 1e-9))
            whole[chosen] = np.floor(number + turns[1, chosen])
    return np.floor(means * whole + turns[0]), whole


def _balanced(means: Floats, worth: float, variance: float) -> float:
    """The most trials, on average, at which rounded successes vary no more than a binomial's."""
    values, counts = np.unique(means, return_counts=True)
    numbers = np.arange(max(np.ceil(worth) - _FEWER, 1), np.ceil(worth) + 2)
    remainders = np.outer(numbers, values) % 1
    noise = remainders * (1 - remainders) @ counts / counts.sum()
    excess = numbers * (numbers / worth - 1) * variance + noise
    last = int(np.flatnonzero(excess[:-1] <= 0).max(initial=0))
    low, high = excess[last : last + 2]
    return numbers[last] + (low / (low - high) if low < 0 < high else 0)
