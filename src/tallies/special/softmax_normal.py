"""The mean of a softmax whose scores have independent normal noise.

A softmax is the chance that score + Gumbel noise is the largest. So with F_j the distribution
function of that sum for level j, normal noise included, level k has ∫ f_k(t) Π_{j≠k} F_j(t) dt: one
integral however many levels there are, which treats them all alike. It is good to about 1e-4.
"""

import math

import numpy as np
from scipy.special import ndtr

from tallies.arrays import Floats, spans

STEP = 0.8  # of every trapezoid rule, in units of the width of what is summed
SCORES, GUMBELS = np.arange(-6, 7) * STEP, np.arange(-3, 15) * STEP
MOST_NODES = 120  # only sds that differ tenfold and more ask for more
BLOCK = 512


def softmax_normal_mean(scores: Floats, sds: Floats) -> Floats:
    """Both have the levels on the first axis, as the result does."""
    shape = scores.shape
    scores, sds = (each.reshape(shape[0], -1) for each in np.broadcast_arrays(scores, sds))
    result = np.empty(scores.shape)
    order = np.argsort(sds.max(axis=0))  # like cells need like numbers of nodes
    for span in spans(len(order), BLOCK):
        result[:, order[span]] = _integrated(scores[:, order[span]], sds[:, order[span]])
    return result.reshape(shape)


def _integrated(scores: Floats, sds: Floats) -> Floats:
    low, high = (scores - 4 * sds).max(axis=0) - 2.5, (scores + 4 * sds).max(axis=0) + 10
    widths = np.hypot(1, sds.min(axis=0) / 2)
    count = min(math.ceil(((high - low) / widths).max() / STEP), MOST_NODES)
    t = np.linspace(low, high, count + 1)
    below, density = np.empty((2, len(scores), *t.shape))
    for level, (score, sd) in enumerate(zip(scores, sds, strict=True)):
        for cells, rule in ((sd <= 1, _over_the_normal), (sd > 1, _over_the_gumbel)):
            if cells.any():
                found = rule((t - score)[:, cells], sd[cells])
                below[level][:, cells], density[level][:, cells] = found
    below += np.finfo(float).tiny
    shares = (density / below * below.prod(axis=0)).sum(axis=1)
    return shares / shares.sum(axis=0)


def _over_the_normal(t: Floats, sd: Floats) -> tuple[Floats, Floats]:
    weights = np.exp(-(SCORES**2) / 2)
    rate, (below, density) = np.exp(-np.maximum(t, -100)), np.zeros((2, *t.shape))
    for z, weight in zip(SCORES, weights / weights.sum(), strict=True):
        factor = np.exp(sd * z)
        chance = np.exp(rate * -factor)
        below += weight * chance
        density += (weight * factor) * chance
    return below, density * rate


def _over_the_gumbel(t: Floats, sd: Floats) -> tuple[Floats, Floats]:
    weights = np.exp(-GUMBELS - np.exp(-GUMBELS))
    below, density = np.zeros((2, *t.shape))
    for gumbel, weight in zip(GUMBELS, weights / weights.sum(), strict=True):
        z = (t - gumbel) / sd
        below += weight * ndtr(z)
        density += weight * np.exp(z * z / -2)
    return below, density / (sd * math.sqrt(2 * math.pi))
