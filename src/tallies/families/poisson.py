"""Counts whose variance is their mean."""

from tallies.arrays import Floats
from tallies.distributions import Poisson
from tallies.families.base import Counts, Kernel, Linear, Observed, Terms


class PoissonFamily(Counts):
    """log P(y) = y η - exp η + constant."""

    name = "poisson"
    allows_single = True
    wider = "gamma_poisson"

    def distribution(self, linear: Linear, trials: Floats) -> Poisson:
        return Poisson(self.mean(linear))

    def kernel(self, observed: Observed) -> Kernel:
        counts = observed.outcome

        def evaluate(linear: Linear) -> Terms:
            mean = self.mean(linear)
            return Terms(lambda: counts * linear.mean - mean, lambda: Linear(counts - mean))

        return evaluate
