"""Shares strictly between 0 and 1."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import gammaln, psi

from tallies.arrays import Floats
from tallies.distributions import Beta, Gamma
from tallies.distributions.ordered_beta import beta_around, inside
from tallies.families.base import Family, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Dispersion, Intercept, Predictor, Totals
from tallies.families.supports.shares import InnerShareSupport, ShareSupport
from tallies.special.links import LOGIT, ChanceLink
from tallies.special.patching import patched

ASYMPTOTIC = 100.0  # from here the short series below are exact, and the plain forms cancel
SMALLEST_SHAPE = 1e-300
ROUNDING = 1e-15  # of a mean square, and so the least variance that one can show


def _pooled_share(totals: Totals) -> float:
    """The mean of the shares between 0 and 1. Smoothing would swamp small ones."""
    between = totals.observations - totals.zeros - totals.ones
    return float(np.clip((totals.outcome - totals.ones) / between, 1e-100, 1 - 1e-15))


def _pooled_concentration(totals: Totals) -> float:
    """p (1 - p) over the variance of the shares between 0 and 1, if there are any that differ."""
    p, between = _pooled_share(totals), totals.observations - totals.zeros - totals.ones
    variance = (totals.squares - totals.ones) / between - p * p
    return p * (1 - p) / max(variance, ROUNDING * p * p) if totals.squares else 1 / (p * (1 - p))


@dataclass(frozen=True)
class Concentration(Dispersion):
    """Where the terms match m shares exactly, their density grows as concentration^(m / 2).

    That happens with rounded shares, so the prior's tail must outweigh every such power. On the
    fourth root it does, and is still mild where the terms explain 99.9% of the variance.
    """

    def predictor(self) -> Predictor:
        return replace(super().predictor(), is_unbounded=True)

    def _intercept(self, totals: Totals) -> Intercept:
        unit, prior = _pooled_concentration(totals), Gamma(3, 2)
        text = f"{prior!r} on ({self.name} / {unit:.3g})^(1/4)"
        return Intercept(math.log(unit), prior, text, 0.25, -math.log(unit) / 4, logged=True)


class BetaFamily(Family):
    """log f(y) = a log(y / p) + b log((1 - y) / q) + S(κ) - S(a) - S(b) - log(y (1 - y)).

    κ is the concentration, p = F(η) = 1 - q, a = pκ and b = qκ. S(x) = log Γ(x) - x log x + x is
    small, so a large concentration cancels no digits.
    """

    name = "beta"
    support: ShareSupport = InnerShareSupport()
    link: ChanceLink = LOGIT
    link_kind = ChanceLink
    direction = "a larger share"
    allows_single = True
    less_spread = "Try a dispersion formula."
    dispersion = Concentration(
        "concentration",
        -0.5,
        None,
        "The variance of a share is mean * (1 - mean) / (1 + concentration).",
    )

    def pooled(self, totals: Totals) -> Any:
        return self.link(np.array(_pooled_share(totals))) - totals.offset / totals.observations

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return totals._replace(outcome=totals.observations / 2, zeros=0, squares=0), "a half"

    def distribution(self, linear: Linear, trials: Floats) -> Any:
        return self._between(linear)

    def _between(self, linear: Linear) -> Beta:
        with np.errstate(over="ignore"):
            concentration = np.minimum(np.exp(linear.dispersion), 1 / SMALLEST_SHAPE)
        return beta_around(*self.link.tails(linear.mean), concentration)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return inside(super().simulate(linear, trials, rng))

    def kernel(self, observed: Observed) -> Kernel:
        shares = inside(observed.outcome)  # a table without outcomes has zeros
        log_share, log_rest = np.log(shares), np.log1p(-shares)
        constant = log_share + log_rest

        def evaluate(linear: Linear) -> Terms:
            concentration, (p, q) = np.exp(linear.dispersion), self.link.tails(linear.mean)
            a, b = (np.maximum(each * concentration, SMALLEST_SHAPE) for each in (p, q))
            log_p, log_q = _log_of(p, q), _log_of(q, p)
            of_a, of_b = a * (log_share - log_p), b * (log_rest - log_q)

            def value() -> Floats:
                whole = _remainder(concentration, linear.dispersion)
                parts = (
                    _remainder(a, log_p + linear.dispersion),
                    _remainder(b, log_q + linear.dispersion),
                )
                return of_a + of_b + whole - parts[0] - parts[1] - constant

            def slopes() -> Linear:
                whole = _fall(concentration, linear.dispersion)
                by_a = of_a + _fall(a, log_p + linear.dispersion) - p * whole
                by_b = of_b + _fall(b, log_q + linear.dispersion) - q * whole
                of_p, of_q = self.link.tail_slopes(linear.mean)
                return Linear(of_p * by_a + of_q * by_b, dispersion=by_a + by_b)

            return Terms(value, slopes)

        return evaluate


def _log_of(p: Floats, rest: Floats) -> Floats:
    """log p, with the digits that rounding took from 1 - rest put back."""
    if p.itemsize < 8:  # the shares have lost those digits too
        return np.log(p)
    return np.log(np.maximum(p, SMALLEST_SHAPE)) + ((1 - p) - rest) * (p > 0.5)


def _remainder(x: Floats, log: Floats) -> Floats:
    """S(x). In single precision the series is good from 2 on, so two steps of Γ lead to it."""

    def series(x: Floats, log: Floats) -> Floats:
        r = 1 / (x * x)
        return (math.log(2 * math.pi) - log) / 2 + (1 / 12 - r * (1 / 360 - r / 1260)) / x

    if x.itemsize < 8:
        above = x + 2
        log_above = np.log(above)
        return series(above, log_above) + above * (log_above - log) + (log - np.log(x + 1) - 2)
    return patched(gammaln(x) - x * (log - 1), x > ASYMPTOTIC, series, x, log)


def _fall(x: Floats, log: Floats) -> Floats:
    """-x S'(x) = x (log x - ψ(x)), which goes from 1 to 1/2."""

    def series(x: Floats) -> Floats:
        r = 1 / (x * x)
        return 0.5 + (1 / 12 - r * (1 / 120 - r / 252)) / x

    return patched(x * (log - psi(x)), x > ASYMPTOTIC, series, x)
