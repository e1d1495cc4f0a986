"""The mean of a logistic curve over a normal distribution."""

import numpy as np
from scipy.special import ndtr

from tallies.arrays import Floats

# The logistic curve is Σ weight Φ(slope x) to within 3e-9 (Monahan and Stefanski, 1992).
WEIGHTS_AND_SLOPES = (
    (0.003246343272134, 1.365340806296348),
    (0.051517477033972, 1.059523971016916),
    (0.195077912673858, 0.830791313765644),
    (0.315569823632818, 0.650732166639391),
    (0.274149576158423, 0.508135425366489),
    (0.131076880695470, 0.396313345166341),
    (0.027912418727972, 0.308904252267995),
    (0.001449567805354, 0.238212616409306),
)


def logit_normal_mean(location: Floats, variance: Floats) -> Floats:
    """M(μ) = E logistic(X) for X ~ Normal(μ, v), with a small relative error near 0 too.

    Each normal curve of the mixture has a closed-form mean. Far to the left, where an absolute
    error would be too coarse, M(μ) = exp(μ + v/2) M(-μ - v) moves the work to the middle.
    """
    log_factor = np.minimum(location + variance / 2, 0)
    location = location - 2 * log_factor
    mixture = sum(
        weight * ndtr(location / np.sqrt(variance + slope**-2))
        for weight, slope in WEIGHTS_AND_SLOPES
    )
    return np.exp(log_factor) * mixture
