"""Counts whose variance is their mean."""

from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Poisson
from tallies.families.base import Counts, Kernel, Linear, Observed


class PoissonFamily(Counts):
    """log P(y) = y η - exp η + constant."""

    name = "poisson"
    wider = "gamma_poisson"

    def distribution(self, linear: Linear, trials: Floats) -> Poisson:
        return Poisson(self.mean(linear))

    def kernel(self, observed: Observed) -> Kernel:
        counts = observed.outcome

        def evaluate(linear: Linear, with_value: bool) -> tuple[Any, Linear]:
            mean = self.mean(linear)
            return counts * linear.mean - mean if with_value else None, Linear(counts - mean)

        return evaluate
