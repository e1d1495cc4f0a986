"""Links between a linear predictor η and a mean. A new one is a class and a line in `LINKS`."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logit, ndtr, ndtri

from tallies.arrays import Floats
from tallies.special.logit_normal import logit_normal_mean
from tallies.special.sums import log_complement

# Odds are computed up to this log, so that the product of two of them stays finite.
MAX_LOG_ODDS = 300.0
# A trapezoid rule with this step is exact to about exp(-π² / step) for a smooth link.
STEP = 0.5
SCORES, NOISE = np.arange(-8, 8.1, STEP), np.arange(-30, 30.1, STEP)

Pair = tuple[Floats, Floats]


class Link(ABC):
    """mean = F(η).

    Attributes:
        name: The name that users give.
        scale: What the coefficients add to.
    """

    name: str
    scale: str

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

    def __call__(self, mean: Floats) -> Floats:
        return np.log(mean)

    def inverse(self, eta: Floats) -> Floats:
        return np.exp(eta)

    def average(self, eta: Floats, variance: Floats) -> Floats:
        return np.exp(eta + variance / 2)


class ChanceLink(Link):
    """F is the distribution function of some noise, so the mean is a probability."""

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

    def average(self, eta: Floats, variance: Floats) -> Floats:
        """P(noise < η + sd z), summed over whichever of the two is the narrower."""
        sd = np.sqrt(variance)
        over_z = sum(math.exp(-z * z / 2) * self.inverse(eta + sd * z) for z in SCORES)
        narrow: Any = over_z * (STEP / math.sqrt(2 * math.pi))
        if np.all(sd <= 1):
            return narrow
        weights = STEP * np.exp(self.log_density(NOISE))
        pairs = zip(weights[weights > 0], NOISE[weights > 0], strict=True)
        wide = sum(weight * ndtr((eta - noise) / np.maximum(sd, 1)) for weight, noise in pairs)
        return np.where(sd <= 1, narrow, wide)


class Logit(ChanceLink):
    name, scale = "logit", "log odds"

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


class Probit(ChanceLink):
    name, scale = "probit", "probit"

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


LOG, LOGIT = Log(), Logit()
LINKS: dict[str, Link] = {link.name: link for link in (LOG, LOGIT, Probit(), Cloglog())}
