"""Links between a linear predictor η and a mean. A new one is a class and an entry in `LINKS`."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logit, ndtr, ndtri

from tallies.arrays import Floats
from tallies.special.logit_normal import logit_normal_mean
from tallies.special.patching import patched
from tallies.special.sums import log_complement

# Odds are computed up to this log, so that the product of two of them stays finite.
MAX_LOG_ODDS = 300.0
# A trapezoid rule with this step is exact to about exp(-π² / step) for a smooth link.
STEP = 0.5
SCORES, NOISE = np.arange(-8, 8.1, STEP), np.arange(-30, 30.1, STEP)
# Below these a difference of two chances loses digits: to underflow, and to cancellation.
FAINT, NARROW = 1e-280, 1e-3

type Pair = tuple[Floats, Floats]


class Link(ABC):
    """mean = F(η).

    Attributes:
        name: The name that users give.
        scale: What the coefficients add to.
        gives_ratios: Whether that is a log, so that a coefficient's exponential is a ratio.
        multiplies: What that ratio is of, if it is the same in every family.
    """

    name: str
    scale: str
    gives_ratios = False
    multiplies: str | None = None

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(self.name)

    @abstractmethod
    def __call__(self, mean: Floats) -> Floats:
        """η."""

    @abstractmethod
    def inverse(self, eta: Floats) -> Floats:
        """F(η)."""

    @abstractmethod
    def average(self, eta: Floats, variance: Floats) -> Floats:
        """F, averaged over normal noise of this variance in η."""


class Log(Link):
    name, scale = "log", "log mean"
    gives_ratios, multiplies = True, "the expected value"

    def __call__(self, mean: Floats) -> Floats:
        return np.log(mean)

    def inverse(self, eta: Floats) -> Floats:
        return np.exp(eta)

    def average(self, eta: Floats, variance: Floats) -> Floats:
        return np.exp(eta + variance / 2)


class ChanceLink(Link):
    """F is the distribution function of some noise, so the mean is a probability.

    Attributes:
        moments: That noise's mean and variance.
    """

    moments: tuple[float, float]

    @abstractmethod
    def log_tails(self, eta: Floats) -> Pair:
        """log F and log(1 - F)."""

    @abstractmethod
    def log_density(self, eta: Floats) -> Floats:
        """The log of F's slope."""

    def inverse(self, eta: Floats) -> Floats:
        return np.exp(self.log_tails(eta)[0])

    def tails(self, eta: Floats) -> Pair:
        """F and 1 - F."""
        below, above = self.log_tails(eta)
        return np.exp(below), np.exp(above)

    def tail_slopes(self, eta: Floats) -> Pair:
        """The slopes of `log_tails`."""
        (below, above), density = self.log_tails(eta), self.log_density(eta)
        return np.exp(density - below), -np.exp(density - above)

    def between(self, lower: Floats, upper: Floats) -> Floats:
        """F(upper) - F(lower), from the nearer tail."""
        (below_lower, above_lower), (below_upper, above_upper) = map(self.tails, (lower, upper))
        is_left = below_upper < above_lower
        return np.where(is_left, below_upper - below_lower, above_lower - above_upper)

    def log_between(self, lower: Floats, upper: Floats, gap: Floats) -> Floats:
        """The log of `between`, however small. `gap` is upper - lower, without its rounding."""
        chance = self.between(lower, upper)
        unsafe = (chance < FAINT) | (gap < NARROW)
        log = np.log(np.maximum(chance, FAINT))
        return patched(log, unsafe, self._log_of_little, lower, upper, gap)

    def _log_of_little(self, lower: Floats, upper: Floats, gap: Floats) -> Floats:
        """From the logs of the nearer tail; or by a Gauss rule, where those nearly cancel."""
        (below_lower, above_lower), (below_upper, above_upper) = map(self.log_tails, (lower, upper))
        is_left = below_upper < above_lower
        larger = np.where(is_left, below_upper, above_lower)
        ratio = np.where(is_left, below_lower, above_upper) - larger
        nodes = (lower + gap * (0.5 + side / math.sqrt(12)) for side in (-1, 1))
        with np.errstate(divide="ignore", invalid="ignore"):
            narrow = np.logaddexp(*map(self.log_density, nodes)) + np.log(gap / 2)
            return np.where(ratio > -NARROW, narrow, larger + log_complement(ratio))

    def average(self, eta: Floats, variance: Floats) -> Floats:
        """P(noise < η + sd z), summed over whichever of the two is the narrower."""
        sd = np.sqrt(variance)
        over_z = sum(math.exp(-z * z / 2) * self.inverse(eta + sd * z) for z in SCORES)
        narrow: Any = over_z * (STEP / math.sqrt(2 * math.pi))
        if np.all(sd <= 1):
            return narrow
        weights = STEP * np.exp(self.log_density(NOISE))
        below, above = self.tails(NOISE[[0, -1]] + [-STEP / 2, STEP / 2])
        weights[[0, -1]] += below[0], above[1]  # what heavy tails hold beyond the rule
        pairs = zip(weights[weights > 0], NOISE[weights > 0], strict=True)
        wide = sum(weight * ndtr((eta - noise) / np.maximum(sd, 1)) for weight, noise in pairs)
        return np.where(sd <= 1, narrow, wide)


class SymmetricLink(ChanceLink):
    """F(-η) = 1 - F(η), so one tail serves for both."""

    def between(self, lower: Floats, upper: Floats) -> Floats:
        return self.inverse(np.minimum(upper, -lower)) - self.inverse(np.minimum(lower, -upper))


class Logit(SymmetricLink):
    name, scale = "logit", "log odds"
    gives_ratios, multiplies = True, "the odds"
    moments = 0, math.pi**2 / 3

    def __call__(self, mean: Floats) -> Floats:
        return logit(mean)

    def inverse(self, eta: Floats) -> Floats:
        return expit(eta)

    def log_tails(self, eta: Floats) -> Pair:
        return log_expit(eta), log_expit(-eta)

    def log_density(self, eta: Floats) -> Floats:
        return log_expit(eta) + log_expit(-eta)

    def tails(self, eta: Floats) -> Pair:
        odds = np.exp(np.minimum(eta, MAX_LOG_ODDS))
        above = 1 / (1 + odds)
        return odds * above, above

    def tail_slopes(self, eta: Floats) -> Pair:
        below, above = self.tails(eta)
        return above, -below

    def average(self, eta: Floats, variance: Floats) -> Floats:
        return logit_normal_mean(eta, variance)


class Probit(SymmetricLink):
    name, scale = "probit", "probit"
    moments = 0, 1

    def __call__(self, mean: Floats) -> Floats:
        return ndtri(mean)

    def inverse(self, eta: Floats) -> Floats:
        return ndtr(eta)

    def log_tails(self, eta: Floats) -> Pair:
        return log_ndtr(eta), log_ndtr(-eta)

    def log_density(self, eta: Floats) -> Floats:
        return -(eta * eta + math.log(2 * math.pi)) / 2

    def average(self, eta: Floats, variance: Floats) -> Floats:
        return ndtr(eta / np.sqrt(1 + variance))


class Cloglog(ChanceLink):
    """F = 1 - exp(-exp η): the chance of at least one event, if exp η are expected."""

    name, scale = "cloglog", "log hazard"
    gives_ratios = True
    moments = -np.euler_gamma, math.pi**2 / 6

    def __call__(self, mean: Floats) -> Floats:
        return np.log(-np.log1p(-mean))

    def log_tails(self, eta: Floats) -> Pair:
        held = np.clip(eta, -MAX_LOG_ODDS, MAX_LOG_ODDS)  # far to the left, log F is η
        above = -np.exp(held)
        with np.errstate(divide="ignore"):
            return log_complement(above) + np.minimum(eta - held, 0), above

    def log_density(self, eta: Floats) -> Floats:
        return eta - np.exp(np.minimum(eta, MAX_LOG_ODDS))

    def tail_slopes(self, eta: Floats) -> Pair:
        below, above = self.log_tails(eta)
        return np.exp(eta + above - below), above

    def between(self, lower: Floats, upper: Floats) -> Floats:
        before, after = (np.exp(np.minimum(each, MAX_LOG_ODDS)) for each in (lower, upper))
        return -np.exp(-before) * np.expm1(before - after)


LOG, LOGIT = Log(), Logit()
LINKS: dict[str, Link] = {link.name: link for link in (LOG, LOGIT, Probit(), Cloglog())}
