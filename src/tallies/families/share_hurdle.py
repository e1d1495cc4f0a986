"""Shares whose zeros have a cause of their own."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit

from tallies.arrays import Floats
from tallies.distributions.ordered_beta import BetaWithEnds
from tallies.families.base import Kernel, Linear, Observed
from tallies.families.hurdle import HurdleFamily, with_hurdle
from tallies.families.ordered_beta import OrderedBetaFamily
from tallies.families.predictors import Noise, Totals
from tallies.families.wrapper import Wrapper
from tallies.special.links import LOGIT


class ShareHurdle(Wrapper):
    """P(0) = odds / (1 + odds). Other shares are from an ordered beta with one cutpoint."""

    base: OrderedBetaFamily
    added = HurdleFamily.added
    plain_residuals = False

    def __init__(self, base: OrderedBetaFamily, formula: str) -> None:
        super().__init__(base.without_zeros(), formula)

    def cutpoint_names(self, levels: Sequence[str]) -> list[str]:
        return self.base.cutpoint_names(levels)

    def first_cutpoints(self, totals: Totals) -> Floats:
        return self.base.first_cutpoints(totals)

    def cutpoint_centres(self, totals: Totals) -> Floats:
        return self.base.cutpoint_centres(totals)

    def level_counts(self, totals: Totals) -> Floats:
        return self.base.level_counts(totals)

    def guide(self) -> list[str]:
        return [*self.base.guide(), "The hurdle terms add to the log odds of a zero."]

    def distribution(self, linear: Linear, trials: Floats) -> BetaWithEnds:
        between, (inner, one) = self.base.parts(linear, trials)
        above = log_expit(-linear.hurdle)
        return BetaWithEnds(between, log_expit(linear.hurdle), above + inner, above + one)

    def log_mass(self, linear: Linear, outcome: Floats, trials: Floats) -> Floats:
        return self.distribution(linear, trials).logpdf(outcome)

    def mean(self, linear: Linear) -> Floats:
        return self.base.mean(linear) * expit(-linear.hurdle)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        above = LOGIT.average(-linear.hurdle, np.asarray(noise.variance("hurdle"), float))
        return self.base.marginal_mean(linear, noise) * above

    def noise_variance(self, linear: Linear, between: Floats) -> Floats:
        return self.base.noise_variance(linear, between)

    def kernel(self, observed: Observed) -> Kernel:
        return with_hurdle(self.base.kernel(observed), observed.outcome == 0)
