"""Counts whose variance grows with the square of their mean."""

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import GammaPoisson
from tallies.families.base import Counts, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Dispersion
from tallies.families.rising import Rising
from tallies.special.rising import log1p


class GammaPoissonFamily(Counts):
    """log P(y) = R(shape, y) + y log s - (shape + y) log(1 + s) + constant.

    R is the log rising factorial, and s = exp(η) / shape is the scale.
    """

    name = "gamma_poisson"
    allows_single = True
    dispersion = Dispersion("shape", -0.5, "poisson", "The variance is mean + mean^2 / shape.")

    def distribution(self, linear: Linear, trials: Floats) -> GammaPoisson:
        return GammaPoisson(self.mean(linear), shape=np.exp(linear.dispersion))

    def kernel(self, observed: Observed) -> Kernel:
        return mixture_kernel(observed.outcome, given_shape=True)


def mixture_kernel(counts: Floats, *, given_shape: bool) -> Kernel:
    """The dispersion is the log of the shape, or else of the scale. The two logs add up to η."""
    rising = Rising(counts)

    def evaluate(linear: Linear) -> Terms:
        given, rest = linear.dispersion, linear.mean - linear.dispersion
        log_shape, log_scale = (given, rest) if given_shape else (rest, given)
        shape, scale = np.exp(log_shape), np.exp(log_scale)
        log_total = log1p(scale)
        minus_log_zero = shape * log_total

        def value() -> Floats:
            value = rising.log(shape) - minus_log_zero
            value += counts * (log_scale - log_total)
            return value

        def slopes() -> Linear:
            by_shape = rising.slope(shape) - minus_log_zero
            by_scale = (counts - shape * scale) / (1 + scale)
            by_given, by_rest = (by_shape, by_scale) if given_shape else (by_scale, by_shape)
            return Linear(by_rest, dispersion=by_given - by_rest)

        return Terms(value, slopes)

    return evaluate
