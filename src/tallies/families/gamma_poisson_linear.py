"""Counts whose variance is a multiple of their mean."""

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import GammaPoisson
from tallies.families.base import Counts, Kernel, Linear, Observed
from tallies.families.gamma_poisson import mixture_kernel
from tallies.families.predictors import Dispersion, Totals


def _pooled_count(totals: Totals) -> float:
    return (totals.outcome + 0.5) / totals.observations


class GammaPoissonLinearFamily(Counts):
    """The gamma-Poisson with a given scale, and so a shape of exp(η) / scale."""

    name = "gamma_poisson_linear"
    allows_single = True
    dispersion = Dispersion(
        "scale", 0.5, "poisson", "The variance is mean * (1 + scale).", _pooled_count
    )

    def distribution(self, linear: Linear, trials: Floats) -> GammaPoisson:
        return GammaPoisson(self.mean(linear), scale=np.exp(linear.dispersion))

    def kernel(self, observed: Observed) -> Kernel:
        return mixture_kernel(observed.outcome, given_shape=False)
