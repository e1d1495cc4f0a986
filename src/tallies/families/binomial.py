"""Successes in trials that share one probability."""

from collections.abc import Callable

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Binomial
from tallies.families.base import Kernel, Linear, Observed, Proportions, Terms
from tallies.special.links import LOGIT, MAX_LOG_ODDS


class BinomialFamily(Proportions):
    """log P(y of n) = y log F(η) + (n - y) log(1 - F(η)) + constant.

    With the logit link that is y η - n log(1 + exp η), which takes one exponential.
    """

    name = "binomial"
    allows_single = True
    wider = "beta_binomial"

    def distribution(self, linear: Linear, trials: Floats) -> Binomial:
        return Binomial(trials, self.mean(linear))

    def kernel(self, observed: Observed) -> Kernel:
        successes, trials = observed.outcome, observed.trials
        failures = trials - successes

        def evaluate(linear: Linear) -> Terms:
            def weighed(tails: Callable[[Floats], tuple[Floats, Floats]]) -> Floats:
                below, above = tails(linear.mean)
                return successes * below + failures * above

            link = self.link
            return Terms(lambda: weighed(link.log_tails), lambda: Linear(weighed(link.tail_slopes)))

        def with_logit(linear: Linear) -> Terms:
            eta = linear.mean
            is_far = not eta.max(initial=0) <= MAX_LOG_ODDS
            total = np.exp(np.minimum(eta, MAX_LOG_ODDS) if is_far else eta)
            total += 1

            def value() -> Floats:
                log_total = np.maximum(np.log(total), eta) if is_far else np.log(total)
                return successes * eta - trials * log_total

            return Terms(value, lambda: Linear(trials / total - failures))

        return with_logit if self.link is LOGIT else evaluate
