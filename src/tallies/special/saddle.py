"""Binomial and Poisson terms for real arguments of any size.

Log gammas of large numbers cancel. Loader's saddle-point form (Fast and Accurate Computation of
Binomial Probabilities, 2000) keeps only what is left after the cancellation: a deviance, which is
computed from the small gap between observed and expected, and Stirling's remainder.
"""

import numpy as np
from scipy.special import gammaln

from tallies.arrays import Floats

# Up to this argument, sums of plain log gammas are good to 1e-10, and several times faster.
PLAIN = 2e4
_SERIES = 1e-3  # below it, five terms of a power series reach rounding error
_STIRLING = 30.0  # above it, four terms of Stirling's series do


def log1p_gap(u: Floats) -> Floats:
    """u - log(1 + u)."""
    series = u * u * (1 / 2 - u * (1 / 3 - u * (1 / 4 - u * (1 / 5 - u / 6))))
    return np.where(np.abs(u) < _SERIES, series, u - np.log1p(u))


def expm1_gap(s: Floats) -> Floats:
    """exp(s) - 1 - s."""
    series = s * s * (1 / 2 + s * (1 / 6 + s * (1 / 24 + s * (1 / 120 + s / 720))))
    return np.where(np.abs(s) < _SERIES, series, np.expm1(s) - s)


def product_gap(target: Floats, x: Floats, y: Floats) -> Floats:
    """target - x y, without rounding the product first (Dekker's splitting)."""
    (x_high, x_low), (y_high, y_low) = _halves(x), _halves(y)
    return target - x_high * y_high - x_high * y_low - x_low * y_high - x_low * y_low


def binomial_gap(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """a - (a + b) x, where y = 1 - x. Only the smaller of x and y need be exact."""
    total = a + b
    lost = np.minimum(a, b) - (total - np.maximum(a, b))
    return np.where(
        x <= y, product_gap(a, total, x) - lost * x, lost * y - product_gap(b, total, y)
    )


def stirling_remainder(x: Floats) -> Floats:
    """log x! - (x log x - x), which is about log(2πx) / 2."""
    r = 1 / (x * x)
    series = np.log(2 * np.pi * x) / 2 + (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / x
    result = np.asarray(series)
    small = x < _STIRLING
    if small.any():
        x = np.asarray(x)[small]
        result[small] = gammaln(x + 1) - x * (np.log(np.where(x > 0, x, 1)) - 1)
    return result


def deviance(observed: Floats, expected: Floats, gap: Floats) -> Floats:
    """observed log(observed / expected) - gap, where gap = observed - expected."""
    near = observed * log1p_gap(-gap / observed)
    far = observed * (np.log(observed) - np.log(expected)) - gap
    return np.where(observed > 0, np.where(np.abs(gap) < observed / 2, near, far), expected)


def log_poisson_term(k: Floats, rate: Floats, gap: Floats) -> Floats:
    """log(rateᵏ exp(-rate) / k!), where gap = k - rate."""
    return -stirling_remainder(k) - deviance(k, rate, gap)


def log_binomial_term(a: Floats, b: Floats, x: Floats, y: Floats, gap: Floats) -> Floats:
    """log(xᵃ yᵇ (a + b)! / (a! b!)), where y = 1 - x and gap = a - (a + b) x."""
    total = a + b
    return (
        stirling_remainder(total)
        + log_poisson_term(a, total * x, gap)
        + log_poisson_term(b, total * y, -gap)
    )


def _halves(x: Floats) -> tuple[Floats, Floats]:
    high = (np.asarray(x).view(np.int64) & -(1 << 27)).view(np.float64)
    return high, x - high
