"""Log densities and log tails of the beta and gamma distributions.

SciPy's incomplete functions serve where they are accurate. For huge shapes, and for tails that
underflow, the density is integrated outwards on the log-odds or log axis, where it is log-concave
and falls off within a distance that its slope and curvature foretell.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import betainc, betaincc, gammainc, gammaincc, gammaln

from tallies.arrays import Floats
from tallies.special.patching import patched
from tallies.special.saddle import (
    PLAIN,
    binomial_gap,
    expm1_gap,
    log1p_gap,
    log_binomial_term,
    log_poisson_term,
    product_gap,
)
from tallies.special.sums import gauss_rule, log_complement

_LARGE = 1e5  # SciPy's series and continued fractions lose digits beyond this shape
_FAINT = -500.0  # below this log tail, its intermediate powers may underflow
_DROP = 42.0  # the integral ends where the log density has fallen by this much
_NODES = 28
_EPSILON = float(np.finfo(float).eps)
_BEYOND_LINEAR = 1e10  # SciPy's complement is exact, but ten times as slow


def log_beta_height(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """log(xᵃ yᵇ / B(a, b)), where y = 1 - x: the beta's log density on the log-odds axis."""
    plain = a * np.log(x) + b * np.log(y) + (gammaln(a + b) - gammaln(a) - gammaln(b))
    return patched(plain, a + b > PLAIN, _saddle_beta_height, a, b, x, y)


def log_gamma_height(shape: Floats, rate: Floats, x: Floats) -> Floats:
    """log(zˢʰᵃᵖᵉ exp(-z) / Γ(shape)) at z = rate x: the gamma's log density on the log axis."""
    plain = shape * (np.log(rate) + np.log(x)) - rate * x - gammaln(shape)
    return patched(plain, shape > PLAIN, _saddle_gamma_height, shape, rate, x)


def log_beta_tail(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """log P(X ≤ x) for X ~ Beta(a, b), where y = 1 - x. Swap both pairs for the upper tail."""
    large = np.minimum(a, b) > _LARGE
    # For whole shapes SciPy sums powers of a rounded 1 - x, so the shapes are made not quite whole.
    nudge = 1 + _EPSILON * (a + b > PLAIN)
    result = np.log(betainc(np.where(large, 1.0, a * nudge), b * nudge, x))
    # An x near 1 has lost digits of y, and the tail feels them in proportion to a + 1 / y.
    feel = np.where((x > y) & (y > 0) & ~large, a + 1 / y, 0)
    result = patched(result, feel > PLAIN, _unrounded_beta_tail, result, a, b, x, y)
    result = patched(
        result, feel > _BEYOND_LINEAR, lambda a, b, y: np.log(betaincc(b, a, y)), a, b, y
    )
    unsafe = (large | (result < _FAINT)) & (x > 0) & (y > 0)
    return patched(result, unsafe, _integrated_beta_tail, a, b, x, y)


def log_gamma_tail(shape: Floats, rate: Floats, x: Floats, upper: bool) -> Floats:
    """log P(X ≤ x), or log P(X > x) if `upper`, for X ~ Gamma(shape, rate)."""
    z = rate * x
    result = np.log((gammaincc if upper else gammainc)(shape, z))
    result = patched(
        result, (z < 1e-300) & (x > 0), partial(_gamma_tail_at_zero, upper=upper), shape, rate, x
    )
    unsafe = ((shape > _LARGE) | (result < _FAINT)) & (z >= 1e-300) & (z < np.inf)
    return patched(result, unsafe, partial(_integrated_gamma_tail, upper=upper), shape, rate, x)


def _saddle_beta_height(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    return log_binomial_term(a, b, x, y, binomial_gap(a, b, x, y)) + np.log(a / (a + b) * b)


def _saddle_gamma_height(shape: Floats, rate: Floats, x: Floats) -> Floats:
    return log_poisson_term(shape, rate * x, product_gap(shape, rate, x)) + np.log(shape)


def _unrounded_beta_tail(log_tail: Floats, a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """Move a tail that was computed at x to 1 - y, along its tangent."""
    hazard = np.exp(log_beta_height(a, b, x, y) - log_tail) / (x * y)
    return np.where(log_tail < _FAINT, log_tail, np.minimum(log_tail + ((1 - x) - y) * hazard, 0))


def _integrated_beta_tail(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    slope, total, nearer = binomial_gap(a, b, x, y), a + b, np.minimum(x, y)
    direction = np.where((slope >= 0) == (x <= y), -1, 1)  # of the log odds of `nearer`

    def bend(distance: Floats) -> Floats:
        step = direction * distance
        return total * (nearer * expm1_gap(step) - log1p_gap(nearer * np.expm1(step)))

    outer = log_beta_height(a, b, x, y) + _log_outward_area(np.abs(slope), total * x * y, bend)
    return np.where(slope >= 0, outer, log_complement(outer))


def _gamma_tail_at_zero(shape: Floats, rate: Floats, x: Floats, upper: bool) -> Floats:
    """The first term of the series, for where rate x underflows."""
    lower = shape * (np.log(rate) + np.log(x)) - gammaln(shape + 1)
    return log_complement(lower) if upper else lower


def _integrated_gamma_tail(shape: Floats, rate: Floats, x: Floats, upper: bool) -> Floats:
    slope, z = product_gap(shape, rate, x), rate * x
    direction = np.where(slope >= 0, -1, 1)
    area = _log_outward_area(np.abs(slope), z, lambda distance: z * expm1_gap(direction * distance))
    outer = log_gamma_height(shape, rate, x) + area
    return np.where((slope < 0) == upper, outer, log_complement(outer))


def _log_outward_area(slope: Floats, curvature: Floats, bend: Callable[[Floats], Floats]) -> Floats:
    """log ∫ exp(-slope s - bend(s)) ds over s > 0, where bend(s) starts as curvature s² / 2."""
    reach = 2 * _DROP / (slope + np.hypot(slope, np.sqrt(2 * _DROP * curvature)))
    nodes, weights = gauss_rule(_NODES)
    distance = nodes[:, None] * reach
    return np.log(reach * (weights @ np.exp(-slope * distance - bend(distance))))
