"""Counts whose variance is a multiple of their mean."""

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import GammaPoisson
from tallies.families.base import Counts, Kernel, Linear, Observed, Terms
from tallies.families.gamma_poisson import GammaMixture
from tallies.families.predictors import Dispersion, Totals
from tallies.families.rising import Rising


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
        rising = Rising(observed.outcome)

        def evaluate(linear: Linear) -> Terms:
            mixture = GammaMixture(rising, linear.mean - linear.dispersion, linear.dispersion)

            def slopes() -> Linear:
                by_shape, by_scale = mixture.slopes()
                return Linear(by_shape, dispersion=by_scale - by_shape)

            return Terms(mixture.value, slopes)

        return evaluate
