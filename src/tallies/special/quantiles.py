"""Quantiles of the beta and gamma distributions.

A Cornish-Fisher start on the log-odds or log axis is nearly right. The derivatives of the log
tail all follow from the density, so one costly evaluation of the tail buys a fourth-order step,
and for most elements that one is enough. What does not settle is left to bisection.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import betainccinv, betaincinv, gammainccinv, gammaincinv, ndtri

from tallies.arrays import Booleans, Floats
from tallies.special.incomplete import (
    log_beta_height,
    log_beta_tail,
    log_gamma_height,
    log_gamma_tail,
)
from tallies.special.patching import blockwise, patched
from tallies.special.roots import first_float

_FEW = 200  # SciPy's inverses have less overhead, and are reliable at ordinary arguments
_SETTLED = 1e-3  # a fourth-order step this small leaves an error below 1e-13
_MOST_STEPS = 8
_TINY = float(np.finfo(float).tiny)


def beta_quantile(a: Floats, b: Floats, tail: Floats, upper: bool) -> Floats:
    """The point of Beta(a, b) with probability `tail` ≤ 1/2 below it, or above it if `upper`."""
    if _few_and_ordinary(tail, a, b):
        return (betainccinv if upper else betaincinv)(a, b, tail)
    return 1 / (1 + (beta_odds(b, a, tail) if upper else 1 / beta_odds(a, b, tail)))


def beta_odds(a: Floats, b: Floats, tail: Floats) -> Floats:
    """x / (1 - x) at the point x of Beta(a, b) with probability `tail` ≤ 1/2 below it."""
    return blockwise(_beta_odds, a, b, tail, ndtri(tail))


def gamma_quantile(shape: Floats, tail: Floats, upper: bool) -> Floats:
    """The point of Gamma(shape, 1) with `tail` ≤ 1/2 below it, or above it if `upper`."""
    if _few_and_ordinary(tail, shape):
        return (gammainccinv if upper else gammaincinv)(shape, tail)
    return blockwise(partial(_gamma_point, upper=upper), shape, tail, ndtri(tail))


def _few_and_ordinary(tail: Floats, *shapes: Floats) -> bool:
    return (
        np.broadcast(tail, *shapes).size <= _FEW
        and bool((tail > 1e-12).all())
        and all(((shape > 0.1) & (shape < 1e4)).all() for shape in shapes)
    )


def _chances(odds: Floats) -> tuple[Floats, Floats]:
    return 1 / (1 + 1 / odds), 1 / (1 + odds)


def _beta_odds(a: Floats, b: Floats, tail: Floats, z: Floats) -> Floats:
    def step(odds: Floats, a: Floats, b: Floats, target: Floats) -> tuple[Floats, Booleans]:
        x, y = _chances(odds)
        log_tail = log_beta_tail(a, b, x, y)
        hazard = np.exp(log_beta_height(a, b, x, y) - log_tail)
        return _step(target - log_tail, hazard, a * y - b * x, (a + b) * x * y)

    def bisect(a: Floats, b: Floats, target: Floats) -> Floats:
        return _bisect(lambda odds: log_beta_tail(a, b, *_chances(odds)) >= target, a.size)

    def inverse(a: Floats, b: Floats, tail: Floats) -> Floats:
        return betaincinv(a, b, tail) / betainccinv(b, a, tail)

    first, second = _log_gamma_cumulants(a), _log_gamma_cumulants(b)
    start = _cornish_fisher(z, *(first[i] - (-1) ** i * second[i] for i in range(5)))
    start = patched(start, _too_skewed(np.minimum(a, b), z), inverse, a, b, tail)
    return _refine(start, step, bisect, a, b, np.log(tail))


def _gamma_point(shape: Floats, tail: Floats, z: Floats, upper: bool) -> Floats:
    sign, rate = -1 if upper else 1, np.ones(())

    def step(x: Floats, shape: Floats, target: Floats) -> tuple[Floats, Booleans]:
        log_tail = log_gamma_tail(shape, rate, x, upper)
        hazard = sign * np.exp(log_gamma_height(shape, rate, x) - log_tail)
        return _step(target - log_tail, hazard, shape - x, x)

    def bisect(shape: Floats, target: Floats) -> Floats:
        return _bisect(
            lambda x: sign * log_gamma_tail(shape, rate, x, upper) >= sign * target, shape.size
        )

    start = _cornish_fisher(sign * z, *_log_gamma_cumulants(shape))
    inverse = gammainccinv if upper else gammaincinv
    start = patched(start, _too_skewed(shape, z), inverse, shape, tail)
    return _refine(start, step, bisect, shape, np.log(tail))


def _too_skewed(shape: Floats, z: Floats) -> Booleans:
    return shape < 0.3 + z * z / 12


def _log_gamma_cumulants(shape: Floats) -> tuple[Floats, ...]:
    """The first five cumulants of the log of a gamma variable: ψ(shape) and its derivatives."""
    r, s = 1 / shape, 1 / (shape + 0.5)
    r2, s2 = r * r, s * s
    return (
        s2 / 24 - np.log(s) - r,
        r2 + s * (1 - s2 / 12),
        -2 * r2 * r - s2 * (1 - s2 / 4),
        6 * r2 * r2 + s2 * s * (2 - s2),
        -24 * r2 * r2 * r - 6 * s2 * s2,
    )


def _cornish_fisher(
    z: Floats, mean: Floats, variance: Floats, third: Floats, fourth: Floats, fifth: Floats
) -> Floats:
    """exp of the quantile that has these cumulants and the normal score `z`."""
    sd, z2 = np.sqrt(variance), z * z
    g1, g2, g3 = third / (variance * sd), fourth / variance**2, fifth / (variance**2 * sd)
    odd = z * (1 + g2 * (z2 - 3) / 24 - g1 * g1 * (2 * z2 - 5) / 36)
    even = g1 * (
        (z2 - 1) / 6 - g2 * (z2 * (z2 - 5) + 2) / 24 + g1 * g1 * (z2 * (12 * z2 - 53) + 17) / 324
    )
    return np.exp(mean + sd * (odd + even + g3 * (z2 * (z2 - 6) + 3) / 120))


def _step(miss: Floats, hazard: Floats, slope: Floats, bend: Floats) -> tuple[Floats, Booleans]:
    """Householder's step for a log tail that is `miss` short, and whether it is the last.

    `hazard` is the log tail's derivative; `slope` and `-bend` are those of the log density.
    """
    newton = miss / hazard
    second = slope - hazard
    third = second * (second - hazard) - bend
    step = newton * (1 + second * newton / 2) / (1 + newton * (second + third * newton / 6))
    return step, np.abs(newton) * (np.abs(second) + np.sqrt(bend) + 1) < _SETTLED


def _refine(
    start: Floats,
    step: Callable[..., tuple[Floats, Booleans]],
    bisect: Callable[..., Floats],
    *arguments: Floats,
) -> Floats:
    point, active, now = np.empty(start.size), np.arange(start.size), start
    for _ in range(_MOST_STEPS):
        change, settled = step(now, *arguments)
        point[active] = now = now * np.exp(change)
        left = np.flatnonzero(~settled)
        if not left.size:
            return point
        active, now, arguments = active[left], now[left], tuple(each[left] for each in arguments)
    point[active] = bisect(*arguments)
    return point


def _bisect(reached: Callable[[Floats], Booleans], count: int) -> Floats:
    """The first positive float where a condition holds; 0 and infinity stand for the extremes."""
    smallest, largest = np.full(count, _TINY), np.full(count, 1 / _TINY)
    below = np.where(reached(largest), smallest, largest)
    above = np.where(reached(smallest), smallest, largest)
    point = first_float(reached, below, above)
    return np.where(point == smallest, 0, np.where(point == largest, np.inf, point))
