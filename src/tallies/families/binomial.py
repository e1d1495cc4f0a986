"""Successes in trials that share one probability."""

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Binomial
from tallies.families.base import MAX_LOG_ODDS, Kernel, Linear, Observed, Proportions, Terms


class BinomialFamily(Proportions):
    """log P(y of n) = y η - n log(1 + exp η) + constant."""

    name = "binomial"
    wider = "beta_binomial"

    def distribution(self, linear: Linear, trials: Floats) -> Binomial:
        return Binomial(trials, self.mean(linear))

    def kernel(self, observed: Observed) -> Kernel:
        successes, trials = observed.outcome, observed.trials
        failures = trials - successes

        def evaluate(linear: Linear) -> Terms:
            eta = linear.mean
            total = np.exp(np.minimum(eta, MAX_LOG_ODDS))
            total += 1
            return Terms(
                lambda: successes * eta - trials * np.maximum(np.log(total), eta),
                lambda: Linear(trials / total - failures),
            )

        return evaluate
