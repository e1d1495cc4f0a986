"""Successes in trials whose probability varies from row to row."""

from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import BetaBinomial
from tallies.families.base import MAX_LOG_ODDS, Dispersion, Kernel, Linear, Observed, Proportions
from tallies.families.rising import Rising


class BetaBinomialFamily(Proportions):
    """log P(y of n) = R(pκ, y) + R((1 - p)κ, n - y) - R(κ, n) + constant.

    R is the log rising factorial, κ the concentration and p = logistic(η).
    """

    name = "beta_binomial"
    dispersion = Dispersion(
        "concentration", -0.5, "binomial", "the smaller it is, the more the rows' rates differ"
    )

    def distribution(self, linear: Linear, trials: Floats) -> BetaBinomial:
        return BetaBinomial(trials, p=self.mean(linear), concentration=np.exp(linear.dispersion))

    def kernel(self, observed: Observed) -> Kernel:
        successes = Rising(observed.outcome)
        failures = Rising(observed.trials - observed.outcome)
        trials = Rising(observed.trials)

        def evaluate(linear: Linear, with_value: bool) -> tuple[Any, Linear]:
            concentration = np.exp(linear.dispersion)
            odds = np.exp(np.minimum(linear.mean, MAX_LOG_ODDS))
            q = 1 / (1 + odds)
            p = odds * q
            a, a_slope = successes(p * concentration, with_value)
            b, b_slope = failures(q * concentration, with_value)
            total, total_slope = trials(concentration, with_value)
            slopes = Linear(q * a_slope - p * b_slope, a_slope + b_slope - total_slope)
            return a + b - total if with_value else None, slopes

        return evaluate
