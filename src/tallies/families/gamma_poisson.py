"""Counts whose variance grows with the square of their mean."""

from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import GammaPoisson
from tallies.families.base import Counts, Dispersion, Kernel, Linear, Observed
from tallies.families.rising import Rising


class GammaPoissonFamily(Counts):
    """log P(y) = R(shape, y) + y log s - (shape + y) log(1 + s) + constant.

    R is the log rising factorial, and s = exp(η) / shape is the scale.
    """

    name = "gamma_poisson"
    dispersion = Dispersion("shape", -0.5, "poisson", "the variance is mean + mean² / shape")

    def distribution(self, linear: Linear, trials: Floats) -> GammaPoisson:
        return GammaPoisson(self.mean(linear), shape=np.exp(linear.dispersion))

    def kernel(self, observed: Observed) -> Kernel:
        mixture = gamma_mixture(observed.outcome)

        def evaluate(linear: Linear, with_value: bool) -> tuple[Any, Linear]:
            log_shape = linear.dispersion
            value, by_shape, by_scale = mixture(log_shape, linear.mean - log_shape, with_value)
            by_shape -= by_scale
            return value, Linear(by_scale, by_shape)

        return evaluate


def gamma_mixture(counts: Floats) -> Any:
    """The log likelihood of a log shape and a log scale, with its slope in each."""
    rising = Rising(counts)

    def evaluate(log_shape: Floats, log_scale: Floats, with_value: bool) -> tuple[Any, Any, Any]:
        shape, scale = np.exp(log_shape), np.exp(log_scale)
        log_total = np.log1p(scale)
        zero = shape * log_total  # -log P(0)
        value, by_shape = rising(shape, with_value)
        by_shape -= zero
        if with_value:
            value -= zero
            value += counts * (log_scale - log_total)
        return value, by_shape, (counts - shape * scale) / (1 + scale)

    return evaluate
