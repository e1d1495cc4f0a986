"""The beta and gamma posteriors of rows' own rates, for arrays of priors at once."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, logit

from tallies.arrays import Floats
from tallies.families import Linear
from tallies.special import incomplete, quantiles

Pair = tuple[Floats, Floats]


class Updatable(ABC):
    """A distribution with two parameters (a, b), to which a row's two counts are added.

    Points are on the link's scale, log odds or log, where neither tail loses digits.
    """

    @abstractmethod
    def prior(self, linear: Linear) -> Pair:
        """The distribution of the rate that the regression gives each row."""

    @abstractmethod
    def counts(self, outcome: Floats, size: Floats) -> Pair:
        """What an outcome in so many trials, or so much exposure, adds to a and b."""

    @abstractmethod
    def moments(self, a: Floats, b: Floats) -> Pair:
        """The mean and the variance."""

    @abstractmethod
    def matching(self, mean: Floats, variance: Floats) -> Pair:
        """The a and b that have these moments."""

    @abstractmethod
    def quantile(self, a: Floats, b: Floats, tail: float, upper: bool) -> Floats:
        """The point with probability `tail` below it, or above it if `upper`."""

    @abstractmethod
    def tail(self, a: Floats, b: Floats, point: Floats, upper: bool) -> Pair:
        """The log of the probability beyond a point, and the log density there."""

    @abstractmethod
    def rate(self, point: Floats) -> Floats:
        """A point as a probability or a rate."""

    @abstractmethod
    def point(self, rate: Floats) -> Floats:
        """The inverse of `rate`."""


class BetaRates(Updatable):
    """Beta(a, b), updated by successes and failures."""

    def prior(self, linear: Linear) -> Pair:
        concentration = np.exp(linear.dispersion)
        return expit(linear.mean) * concentration, expit(-linear.mean) * concentration

    def counts(self, outcome: Floats, size: Floats) -> Pair:
        return outcome, size - outcome

    def moments(self, a: Floats, b: Floats) -> Pair:
        total = a + b
        mean = a / total
        return mean, mean * b / (total * (total + 1))

    def matching(self, mean: Floats, variance: Floats) -> Pair:
        rest = np.maximum(1 - mean, np.finfo(float).epsneg)
        total = np.maximum(mean * rest / variance - 1, np.finfo(float).eps)
        return mean * total, rest * total

    def quantile(self, a: Floats, b: Floats, tail: float, upper: bool) -> Floats:
        if upper:
            return -self.quantile(b, a, tail, upper=False)
        return np.log(quantiles.beta_odds(a, b, np.array(tail)))

    def tail(self, a: Floats, b: Floats, point: Floats, upper: bool) -> Pair:
        if upper:
            return self.tail(b, a, -point, upper=False)
        at = a, b, expit(point), expit(-point)
        return incomplete.log_beta_tail(*at), incomplete.log_beta_height(*at)

    def rate(self, point: Floats) -> Floats:
        return expit(point)

    def point(self, rate: Floats) -> Floats:
        return logit(rate)


class GammaRates(Updatable):
    """Gamma(shape a, rate b), updated by events and exposure."""

    def prior(self, linear: Linear) -> Pair:
        rate = np.exp(linear.dispersion - linear.mean)
        return np.broadcast_to(np.exp(linear.dispersion), rate.shape), rate

    def counts(self, outcome: Floats, size: Floats) -> Pair:
        return outcome, size

    def moments(self, a: Floats, b: Floats) -> Pair:
        mean = a / b
        return mean, mean / b

    def matching(self, mean: Floats, variance: Floats) -> Pair:
        rate = mean / variance
        return mean * rate, rate

    def quantile(self, a: Floats, b: Floats, tail: float, upper: bool) -> Floats:
        return np.log(quantiles.gamma_quantile(a, np.array(tail), upper) / b)

    def tail(self, a: Floats, b: Floats, point: Floats, upper: bool) -> Pair:
        at = a, b, np.exp(point)
        return incomplete.log_gamma_tail(*at, upper), incomplete.log_gamma_height(*at)

    def rate(self, point: Floats) -> Floats:
        return np.exp(point)

    def point(self, rate: Floats) -> Floats:
        return np.log(rate)
