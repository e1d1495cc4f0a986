"""Sums over many rows for every draw, from a sample of the rows and a few exact draws.

Where the posterior is narrow, the sample's error is a linear function of the parameters, which a
few exact draws pin down and others verify.
"""

from collections.abc import Callable

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.regression.parameters import Parameters, flatten

SAMPLE_ROWS = 500
# The error allowed in a corrected draw, in posterior sds; the draws' own is about 0.02.
TOLERANCE = 0.01


def corrected(
    parameters: Parameters, rough: Callable[[], Floats], exact: Callable[[Integers], Floats]
) -> Floats | None:
    """What `exact` would give for all draws, (draw, cell, ...), if `rough` can be corrected to it.

    Particular groups' effects are too many parameters, so the sums must not depend on them.
    """
    factors = [each.reshape(len(each), -1) for each in parameters.factors]
    flat = np.hstack([flatten(parameters), *factors])
    probes = 2 * flat.shape[1] + 20
    if 4 * probes > len(parameters):
        return None
    basis, _ = np.linalg.qr(np.c_[np.ones(len(flat)), flat[:, flat.std(axis=0) > 0]])
    by_distance = np.argsort(np.square(basis).sum(axis=1))
    chosen = by_distance[np.linspace(0, len(flat) - 1, probes).astype(int)]
    first, known = rough(), exact(chosen)
    if not (np.isfinite(known).all() and np.isfinite(first).all()):
        return None
    errors = (known - first[chosen]).reshape(probes, -1)
    result = first + (basis @ np.linalg.lstsq(basis[chosen], errors)[0]).reshape(first.shape)
    left = _with_changes(known - result[chosen]).std(axis=0, ddof=basis.shape[1])
    return result if (left <= TOLERANCE * _with_changes(result).std(axis=0)).all() else None


def spread_evenly(
    predicted: Floats, weights: Floats, size: int = SAMPLE_ROWS
) -> tuple[Integers, Floats]:
    """About `size` rows, spread by weight and by prediction; and what each stands for."""
    order = np.argsort(predicted)
    cumulative = np.cumsum(weights[order])
    marks = (np.arange(size) + 0.5) / size * cumulative[-1]
    places, counts = np.unique(np.searchsorted(cumulative, marks), return_counts=True)
    return order[places], counts * cumulative[-1] / size


def _with_changes(sums: Floats) -> Floats:
    """Each cell, and its differences from the first and from its neighbour."""
    return np.hstack([sums, sums[:, 1:] - sums[:, :1], np.diff(sums, axis=1)])
