"""Quantiles of many mixtures of conjugate distributions."""

import numpy as np

from tallies.answers.conjugates import Conjugate
from tallies.arrays import Floats

FARTHEST = 700.0  # on the link's scale; a rate beyond it rounds to 0 or 1
SETTLED = 1e-3  # a Newton step from this error in the log tail leaves about its square
MOST_STEPS = 100


def mixture_quantile(
    conjugate: Conjugate, a: Floats, b: Floats, tail: float, upper: bool
) -> Floats:
    """The point with `tail` beyond it, for each row's equal mixture of (row, component).

    Newton's method on the log tail, from the one distribution with the mixture's moments. A step
    that would leave the bracket bisects it instead.
    """
    point = conjugate.quantile(*conjugate.merged(a, b, axis=1), tail, upper)
    point = point.clip(-FARTHEST, FARTHEST)
    below, above = np.full_like(point, -FARTHEST), np.full_like(point, FARTHEST)
    active = np.arange(len(point))
    for _ in range(MOST_STEPS):
        at = point[active]
        log_tails, log_densities = conjugate.tail(a[active], b[active], at[:, None], upper)
        beyond, density = np.exp(log_tails).mean(axis=1), np.exp(log_densities).mean(axis=1)
        miss = np.log(tail / beyond) * (-1 if upper else 1)
        below[active] = low = np.where(miss >= 0, at, below[active])
        above[active] = high = np.where(miss <= 0, at, above[active])
        newton = at + miss * beyond / density
        inside = (low <= newton) & (newton <= high)
        point[active] = np.where(inside, newton, (low + high) / 2)
        settled = (inside & (np.abs(miss) < SETTLED)) | (high - low <= 1e-12 * np.abs(at))
        active = active[~settled]
        if not len(active):
            break
    return point
