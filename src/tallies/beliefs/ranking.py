"""Which of several independent unknowns is the largest, by quadrature on one shared mesh."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.beliefs.averaging import gauss_nodes, weighted_nodes
from tallies.distributions import Continuous
from tallies.distributions.base import quietly
from tallies.special.sums import sums_around


def chances_and_losses(arms: Sequence[Continuous]) -> tuple[Floats, Floats]:
    """Each arm's probability of being the largest, and its expected shortfall from the largest.

    With Fᵢ an arm's cdf and Gᵢ the product of the others' cdfs, these are ∫ Gᵢ dFᵢ and
    ∫ Fᵢ (1 - Gᵢ) dx.
    """
    edges = _shared_edges([arm.knots for arm in arms])
    points, widths = gauss_nodes(edges)
    with quietly():
        log_cdfs = np.array([arm.logcdf(points) for arm in arms])
        log_others = np.add(*sums_around(log_cdfs.T)).T
        log_masses = np.array([weighted_nodes(arm, edges)[1] for arm in arms])
    losses = (np.exp(log_cdfs) * -np.expm1(log_others) * widths).sum(axis=(1, 2))
    chances = np.exp(log_masses + log_others).sum(axis=(1, 2))
    return chances / chances.sum(), losses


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
