"""Which of several independent unknowns is the largest, by quadrature on one shared mesh."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.beliefs.averaging import gauss_nodes, weighted_nodes
from tallies.distributions import Continuous
from tallies.distributions.base import quietly
from tallies.special.sums import log_complement, sums_around

_DEPTHS = np.append(0, 2.0 ** np.arange(-12, 40))  # minus the log of the distance from an end


def chances_and_losses(arms: Sequence[Continuous], smallest: bool = False) -> tuple[Floats, Floats]:
    """Each arm's probability of being the largest, and its expected shortfall from the largest.

    With Fᵢ an arm's cdf and Gᵢ the product of the others' cdfs, these are ∫ Gᵢ dFᵢ and
    ∫ Fᵢ (1 - Gᵢ) dx. With `smallest`, the same is asked of the other end, by the sfs.
    """
    edges = _shared_edges([arm.knots for arm in arms])
    lowest, highest = min(arm.support()[0] for arm in arms), max(arm.support()[1] for arm in arms)
    narrowest = min(float(arm.std()) for arm in arms)
    with quietly():
        # A pole can hold much of the mass nearer to an end than floats can tell apart.
        first = np.fmax(edges[0], lowest + _margin(lowest, narrowest))
        last = np.fmin(edges[-1], highest - _margin(highest, narrowest))
        edges = np.unique(edges.clip(first, last))
        points, widths = gauss_nodes(edges)
        log_cdfs = np.array([arm.logsf(points) if smallest else arm.logcdf(points) for arm in arms])
        losses = (np.exp(log_cdfs) * -np.expm1(_of_others(log_cdfs)) * widths).sum(axis=(1, 2))
        chances = _wins(np.array([weighted_nodes(arm, edges)[1] for arm in arms]), log_cdfs)
        for end, edge in [(lowest, first), (highest, last)]:
            if np.isfinite(end):
                chances += _wins_beyond(arms, edge, end, smallest)
    return chances / chances.sum(), losses


def _wins(log_masses: Floats, log_cdfs: Floats) -> Floats:
    return np.exp(log_masses + _of_others(log_cdfs)).sum(axis=(1, 2))


def _of_others(log_cdfs: Floats) -> Floats:
    return np.add(*sums_around(log_cdfs.T)).T


def _margin(end: float, narrowest: float) -> float:
    """A distance from an end that floats resolve, but within which no density has any detail."""
    return max(1e-300, 2e-16 * abs(end), min(1e-12 * abs(end), 1e-6 * narrowest))


def _wins_beyond(arms: Sequence[Continuous], edge: float, end: float, smallest: bool) -> Floats:
    """Wins between an edge and the end next to it, where each tail is a power of the distance."""
    probes, upper = np.array([edge, end + 2 * (edge - end)]), end > edge
    near, far = np.transpose([arm.logsf(probes) if upper else arm.logcdf(probes) for arm in arms])
    powers = np.where(near > -np.inf, (far - near) / np.log(2), 1).clip(1e-300)[:, None, None]
    depths, widths = gauss_nodes(_DEPTHS)
    log_tails = near[:, None, None] - powers * depths
    log_cdfs = log_complement(log_tails) if upper != smallest else log_tails
    return _wins(log_tails + np.log(powers * widths), log_cdfs)


def _shared_edges(knots: list[Floats]) -> Floats:
    """As few of the knots as will put at most one of any arm's knots inside each cell."""
    points = np.concatenate(knots)
    following = np.concatenate([np.append(each[1:], np.inf) for each in knots])
    order = np.argsort(points)
    points = points[order]
    reach = np.minimum(np.minimum.accumulate(following[order][::-1])[::-1], points[-1])
    edges = [points[0]]
    while edges[-1] < points[-1]:
        edges.append(reach[np.searchsorted(points, edges[-1])])
    return np.array(edges)
