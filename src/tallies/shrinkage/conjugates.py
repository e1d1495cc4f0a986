"""The beta and gamma posteriors of rows' own rates, for arrays of priors at once."""

import numpy as np
from scipy.special import expit, logit

from tallies.arrays import Floats
from tallies.families import Linear
from tallies.special import incomplete, quantiles

type Pair = tuple[Floats, Floats]


class BetaRates:
    """Beta(a, b), to which a row's successes and failures are added.

    Points are on the link's scale, where neither tail loses digits. `rate` turns one into a
    probability, and `point` turns that back.
    """

    rate, point = expit, logit

    def prior(self, linear: Linear) -> Pair:
        """The distribution of the rate that the regression gives each row."""
        concentration = np.exp(linear.dispersion)
        return expit(linear.mean) * concentration, expit(-linear.mean) * concentration

    def counts(self, outcome: Floats, size: Floats) -> Pair:
        """What an outcome in so many trials adds to a and b."""
        return outcome, size - outcome

    def moments(self, a: Floats, b: Floats) -> Pair:
        """The mean and the variance."""
        total = a + b
        mean = a / total
        return mean, mean * b / (total * (total + 1))

    def matching(self, mean: Floats, variance: Floats) -> Pair:
        """The a and b that have these moments."""
        rest = np.maximum(1 - mean, np.finfo(float).epsneg)
        total = np.maximum(mean * rest / variance - 1, np.finfo(float).eps)
        return mean * total, rest * total

    def quantile(self, a: Floats, b: Floats, tail: float, upper: bool) -> Floats:
        """The point with probability `tail` below it, or above it if `upper`."""
        if upper:
            return -self.quantile(b, a, tail, upper=False)
        return np.log(quantiles.beta_odds(a, b, np.array(tail)))

    def tail(self, a: Floats, b: Floats, point: Floats, upper: bool) -> Pair:
        """The log of the probability beyond a point, and the log density there."""
        if upper:
            return self.tail(b, a, -point, upper=False)
        at = a, b, expit(point), expit(-point)
        return incomplete.log_beta_tail(*at), incomplete.log_beta_height(*at)


class GammaRates:
    """As `BetaRates`, for Gamma(shape a, rate b), to which events and exposure are added."""

    rate, point = np.exp, np.log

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


type Updatable = BetaRates | GammaRates
