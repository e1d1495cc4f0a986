"""Any count or binomial family, with extra zeros."""

from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from tallies.arrays import Floats
from tallies.families.base import MAX_LOG_ODDS, Family, Kernel, Linear, Observed, Terms, Totals


class ZeroInflated(Family):
    """P(y) = (odds [y = 0] + P_base(y)) / (1 + odds), with the odds of a structural zero."""

    def __init__(self, base: Family) -> None:
        self.base = base
        self.name, self.outcome, self.scale = base.name, base.outcome, base.scale
        self.direction, self.dispersion, self.wider = base.direction, base.dispersion, base.wider

    def distribution(self, linear: Linear, trials: Floats) -> Any:
        """The distribution of an outcome that is not a structural zero."""
        return self.base.distribution(linear, trials)

    def mean(self, linear: Linear) -> Floats:
        return self.base.mean(linear) * expit(-linear.zero_inflation)

    def marginal_mean(self, linear: Linear, variance: Floats) -> Floats:
        return self.base.marginal_mean(linear, variance) * expit(-linear.zero_inflation)

    def variance(self, linear: Linear, trials: Floats) -> Floats:
        sampled = self.base.distribution(linear, trials)
        between = expit(linear.zero_inflation) * sampled.mean() ** 2
        return expit(-linear.zero_inflation) * (sampled.var() + between)

    def pooled(self, totals: Totals) -> Any:
        return self.base.pooled(totals)

    def log_mass(self, linear: Linear, outcome: Floats, trials: Floats) -> Floats:
        structural = np.where(outcome == 0, linear.zero_inflation, -np.inf)
        either = np.logaddexp(structural, self.base.log_mass(linear, outcome, trials))
        return either + log_expit(-linear.zero_inflation)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        outcomes = self.base.simulate(linear, trials, rng)
        return outcomes * (rng.random(outcomes.shape) >= expit(linear.zero_inflation))

    def kernel(self, observed: Observed) -> Kernel:
        base = self.base.kernel(observed)
        zeros = np.flatnonzero(observed.outcome == 0)

        def evaluate(linear: Linear) -> Terms:
            terms = base(linear)
            log_base = terms.value()
            odds = np.exp(np.minimum(linear.zero_inflation, MAX_LOG_ODDS))
            total = 1 + odds
            sampled = np.exp(log_base[:, zeros])
            either = sampled + (odds[:, zeros] if odds.shape[1] > 1 else odds)

            def value() -> Floats:
                log_base[:, zeros] = np.log(either)
                return log_base - np.log(total)

            def slopes() -> Linear:
                share = np.ones_like(log_base)  # the chance that the base gave this outcome
                share[:, zeros] = sampled / either
                by_mean, by_dispersion, *_ = terms.slopes()
                by_dispersion = None if by_dispersion is None else by_dispersion * share
                return Linear(by_mean * share, by_dispersion, 1 / total - share)

            return Terms(value, slopes)

        return evaluate
