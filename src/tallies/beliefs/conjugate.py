"""Many conjugate posteriors at once, and the chance that one exceeds another."""

from itertools import product
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

from tallies.arrays import Floats
from tallies.beliefs.axis import Axis
from tallies.beliefs.observations import Tally
from tallies.distributions import Continuous
from tallies.distributions.mixture import components
from tallies.special.sums import log_sum

# The tanh-sinh rule on (0, 1), which no pole or kink at an end disturbs.
_STEPS = np.arange(-3, 3.01, 1 / 6)[:, None]
_SHARES = expit(np.pi * np.sinh(_STEPS))
_WEIGHTS = np.cosh(_STEPS) * _SHARES * _SHARES[::-1]
_SCORES, _NORMAL_WEIGHTS = (each[:, None] for each in hermegauss(14))
_NEARLY_NORMAL = 12  # sds from the mean to the nearest end, past which Gauss-Hermite is as good


def is_conjugate(belief: Any, kind: type[Tally]) -> bool:
    return all(isinstance(part, kind.conjugate) for _, part in components(belief))


def posteriors(prior: Continuous, tallies: Tally) -> list[tuple[Floats, Any]]:
    """The weights and distributions of the posterior's parts, for a tally of arrays.

    Counts need not be whole. A part's evidence is its prior over its posterior at any one point.
    """
    log_weights, parts = zip(*components(prior), strict=True)
    updated = [tallies.updated(part) for part in parts]
    if len(parts) == 1:
        return [(np.ones(()), updated[0])]
    point = updated[0].mean().clip(1e-100, tallies.support[1] * (1 - 1e-12))
    logs = np.array(log_weights)[:, None] + [
        before.logpdf(point) - after.logpdf(point)
        for before, after in zip(parts, updated, strict=True)
    ]
    return list(zip(np.exp(logs - log_sum(logs, axis=0)), updated, strict=True))


def chance_above(
    first: list[tuple[Floats, Any]], second: list[tuple[Floats, Any]], margin: float
) -> Floats:
    """P(first - second > margin) for each of two rows of `posteriors`, to 1e-7 or better."""
    pairs = list(product(first, second))
    kind = type(first[0][1])
    a, b = (np.hstack([_parameters(pair[side][1]) for pair in pairs]) for side in (0, 1))
    swapped = kind(*a).var() < kind(*b).var()
    wide, narrow = kind(*np.where(swapped, b, a)), kind(*np.where(swapped, a, b))
    below = _below(wide, narrow, np.where(swapped, -margin, margin))
    chances = np.where(swapped, below, 1 - below).reshape(len(pairs), -1)
    weighted = (x[0] * y[0] * chance for (x, y), chance in zip(pairs, chances, strict=True))
    return np.clip(sum(weighted), 0, 1)


def _below(wide: Any, narrow: Any, shift: Floats) -> Floats:
    """P(wide < narrow + shift), as the average of the wide one's cdf, which is the smoother."""
    top = narrow.support()[1]
    start, end = np.maximum(0, -shift), np.minimum(top, top - shift)
    room = np.minimum(narrow.mean() - start, end - narrow.mean()) / narrow.std()
    chance, normal = np.empty(room.shape), room > _NEARLY_NORMAL
    if normal.any():
        points, weights = _hermite_nodes(_take(narrow, normal))
        chance[normal] = (weights * _take(wide, normal).cdf(points + shift[normal])).sum(axis=0)
    if not normal.all():
        wide, narrow = _take(wide, ~normal), _take(narrow, ~normal)
        low, high = narrow.cdf(np.array([start, end])[:, ~normal])
        points = _quantiles(narrow, (low + (high - low) * _SHARES).clip(0, 1))
        inside = (_WEIGHTS * wide.cdf(points + shift[~normal])).sum(axis=0) / _WEIGHTS.sum()
        chance[~normal] = (high - low) * inside + (1 - high)
    return chance


def _hermite_nodes(distribution: Any) -> tuple[Floats, Floats]:
    axis = Axis(*distribution.support())
    centre = axis.position(distribution.mean())
    positions = centre + _SCORES * distribution.std() / np.exp(axis.log_stretch(centre))
    points = axis.point(positions)
    log_density = distribution.logpdf(points) + axis.log_stretch(positions)
    weights = _NORMAL_WEIGHTS * np.exp(log_density - log_density.max(axis=0) + _SCORES**2 / 2)
    return points, weights / weights.sum(axis=0)


def _quantiles(batch: Any, shares: Floats) -> Floats:
    """`ppf`, each from its nearer end alone."""
    every = np.broadcast_to(np.arange(shares.shape[1]), shares.shape)
    points, low = np.empty(shares.shape), shares <= 0.5
    points[low] = _take(batch, every[low]).ppf(shares[low])
    points[~low] = _take(batch, every[~low]).isf(1 - shares[~low])
    return points


def _parameters(batch: Any) -> Floats:
    return np.array(np.broadcast_arrays(*batch.parameters.values()))


def _take(batch: Any, which: Any) -> Any:
    return type(batch)(*_parameters(batch)[:, which])
