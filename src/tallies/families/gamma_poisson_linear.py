"""Counts whose variance is a multiple of their mean."""

from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import GammaPoisson
from tallies.families.base import Counts, Dispersion, Kernel, Linear, Observed
from tallies.families.gamma_poisson import gamma_mixture


class GammaPoissonLinearFamily(Counts):
    """The gamma-Poisson with a given scale, and so a shape of exp(η) / scale."""

    name = "gamma_poisson_linear"
    dispersion = Dispersion(
        "scale", 0.5, "poisson", "the variance is mean × (1 + scale)", in_counts=True
    )

    def distribution(self, linear: Linear, trials: Floats) -> GammaPoisson:
        return GammaPoisson(self.mean(linear), scale=np.exp(linear.dispersion))

    def kernel(self, observed: Observed) -> Kernel:
        mixture = gamma_mixture(observed.outcome)

        def evaluate(linear: Linear, with_value: bool) -> tuple[Any, Linear]:
            log_scale = linear.dispersion
            value, by_shape, by_scale = mixture(linear.mean - log_scale, log_scale, with_value)
            by_scale -= by_shape
            return value, Linear(by_shape, by_scale)

        return evaluate
