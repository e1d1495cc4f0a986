"""Pareto-smoothed importance sampling, for many rows at once.

The method is that of Vehtari, Simpson, Gelman, Yao and Gabry (2024), with the generalised Pareto
fit of Zhang and Stephens (2009).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import exprel, softmax

from tallies.arrays import Floats

# A weak prior, worth this many draws, pulls each estimate of k towards 0.5.
PRIOR_DRAWS = 10
# Ratios in a tail that differ by less than this, relative to the largest, are rounding noise.
FLAT_TAIL = 1e-12
FACTORS = 8


class LeftOut(NamedTuple):
    """For each row: its log predictive density if left out and if left in, and the Pareto k."""

    left_out: Floats
    left_in: Floats
    pareto_k: Floats


def reliable_below(draws: int) -> float:
    """The Pareto k beyond which this many draws cannot be trusted."""
    return min(1 - 1 / math.log10(draws), 0.7)


def leave_one_out(log_likelihood: Floats) -> LeftOut:
    """The estimates from log likelihoods (row, draw), which are overwritten.

    Leaving a row out weights each draw by the ratio 1 / likelihood. The largest ratios are
    replaced by quantiles of a Pareto distribution fitted to them. Each of the others, times its
    likelihood, is the same constant, so only the tail needs more than a sum.
    """
    draws = log_likelihood.shape[1]
    size = int(min(draws / 5, 3 * math.sqrt(draws)))
    log_likelihood.partition(size, axis=1)
    lowest = np.sort(log_likelihood[:, : size + 1], axis=1)
    worst, best = lowest[:, :1], log_likelihood.max(axis=1, keepdims=True)

    ratios = np.exp(worst - lowest[:, ::-1])  # ascending from the cutoff to 1
    smoothed, pareto_k = _smooth(ratios[:, 1:], ratios[:, :1])
    log_likelihood -= best
    likelihood = np.exp(log_likelihood)
    others = (np.exp(worst - best) / likelihood[:, size:].clip(min=1e-300)).sum(axis=1)
    with np.errstate(divide="ignore"):  # a ratio may underflow where k is huge
        changes = np.log(smoothed) - (worst - lowest[:, size - 1 :: -1])
    top = np.maximum(changes.max(axis=1), 0)
    total = (draws - size) * np.exp(-top) + np.exp(changes - top[:, None]).sum(axis=1)
    left_out = worst[:, 0] + top + np.log(total / (others + smoothed.sum(axis=1)))
    return LeftOut(left_out, best[:, 0] + np.log(likelihood.mean(axis=1)), pareto_k)


def _smooth(tail: Floats, cutoff: Floats) -> tuple[Floats, Floats]:
    """Each row's ascending tail with fitted quantiles in its place, and the fitted k."""
    size = tail.shape[1]
    with np.errstate(all="ignore"):  # a tail of ties has no fit, and is left as it is
        k, scale = _fit_pareto(tail - cutoff)
        depth = -np.log1p(-(np.arange(size) + 0.5) / size)
        quantiles = cutoff + scale[:, None] * depth * exprel(k[:, None] * depth)
    flat = 1 - cutoff[:, 0] < FLAT_TAIL
    fitted = np.isfinite(k) & ~flat
    smoothed = np.where(fitted[:, None], np.minimum(quantiles, 1), tail)
    return smoothed, np.select([fitted, flat], [k, np.nan], np.inf)


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """The shape k and the scale, by averaging θ = -k / scale over its profile likelihood."""
    size = excess.shape[1]
    points = 30 + math.isqrt(size)
    quartile = excess[:, [int(size / 4 + 0.5) - 1]]
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    padded = np.pad(excess, [(0, 0), (-size % FACTORS, 0)])
    folded = np.ascontiguousarray(padded.reshape(len(excess), FACTORS, -1).transpose(1, 2, 0))

    def shape(theta: Floats) -> Floats:
        """The mean of log(1 - θ excess), with one log for several factors."""
        return np.log((1 - theta * folded).prod(axis=0)).sum(axis=0) / size

    shapes = np.stack([shape(theta) for theta in np.ascontiguousarray(grid.T)], axis=1)
    profile = size * (np.log(-grid / shapes) - shapes - 1)
    theta = (softmax(profile, axis=1) * grid).sum(axis=1)
    k = shape(theta)
    return (size * k + PRIOR_DRAWS * 0.5) / (size + PRIOR_DRAWS), -k / theta
