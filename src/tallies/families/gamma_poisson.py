"""Counts whose variance grows with the square of their mean."""

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import GammaPoisson
from tallies.families.base import Counts, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Dispersion
from tallies.families.rising import Rising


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
        rising = Rising(observed.outcome)

        def evaluate(linear: Linear) -> Terms:
            mixture = GammaMixture(rising, linear.dispersion, linear.mean - linear.dispersion)

            def slopes() -> Linear:
                by_shape, by_scale = mixture.slopes()
                return Linear(by_scale, dispersion=by_shape - by_scale)

            return Terms(mixture.value, slopes)

        return evaluate


class GammaMixture:
    """The log likelihood of a log shape and a log scale, and its slope in each."""

    def __init__(self, rising: Rising, log_shape: Floats, log_scale: Floats) -> None:
        self._rising, self._log_scale = rising, log_scale
        self._shape, self._scale = np.exp(log_shape), np.exp(log_scale)
        self._total = 1 + self._scale
        # log1p, by adding back what the sum rounded off. NumPy's own is slow without AVX-512.
        self._log_total = np.log(self._total)
        self._log_total += (self._scale - (self._total - 1)) / self._total
        self._minus_log_zero = self._shape * self._log_total

    def value(self) -> Floats:
        value = self._rising.log(self._shape) - self._minus_log_zero
        value += self._rising.counts * (self._log_scale - self._log_total)
        return value

    def slopes(self) -> tuple[Floats, Floats]:
        by_scale = (self._rising.counts - self._shape * self._scale) / self._total
        return self._rising.slope(self._shape) - self._minus_log_zero, by_scale
