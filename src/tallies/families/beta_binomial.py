"""Successes in trials whose probability varies from row to row."""

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import BetaBinomial
from tallies.families.base import Kernel, Linear, Observed, Proportions, Terms
from tallies.families.predictors import Dispersion, Totals
from tallies.families.rising import Rising


def _unit_concentration(totals: Totals) -> float:
    """The rows' log odds have a variance of about 1 / (concentration p (1 - p))."""
    p = (totals.outcome + 0.5) / (totals.trials + 1)
    return 1 / (p * (1 - p))


class BetaBinomialFamily(Proportions):
    """log P(y of n) = R(pκ, y) + R((1 - p)κ, n - y) - R(κ, n) + constant.

    R is the log rising factorial, κ the concentration and p = F(η).
    """

    name = "beta_binomial"
    allows_single = True
    dispersion = Dispersion(
        "concentration",
        -0.5,
        "binomial",
        "The smaller the concentration, the more the rows' rates differ.",
        _unit_concentration,
    )

    def distribution(self, linear: Linear, trials: Floats) -> BetaBinomial:
        return BetaBinomial(trials, p=self.mean(linear), concentration=np.exp(linear.dispersion))

    def kernel(self, observed: Observed) -> Kernel:
        successes = Rising(observed.outcome)
        failures = Rising(observed.trials - observed.outcome)
        trials = Rising(observed.trials)

        def evaluate(linear: Linear) -> Terms:
            concentration = np.exp(linear.dispersion)
            p, q = self.link.tails(linear.mean)
            a, b = p * concentration, q * concentration

            def slopes() -> Linear:
                by_a, by_b = successes.slope(a), failures.slope(b)
                of_p, of_q = self.link.tail_slopes(linear.mean)
                by_concentration = by_a + by_b - trials.slope(concentration)
                return Linear(of_p * by_a + of_q * by_b, dispersion=by_concentration)

            return Terms(
                lambda: successes.log(a) + failures.log(b) - trials.log(concentration), slopes
            )

        return evaluate
