"""Shares from 0 to 1, either end included, with or without a hurdle for the zeros."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from scipy.special import log_expit

from tallies.arrays import Floats
from tallies.distributions import Beta
from tallies.distributions.ordered_beta import BetaWithEnds
from tallies.families.averaging import over_noise
from tallies.families.base import Family, Kernel, Linear, Observed, Terms
from tallies.families.beta import BetaFamily
from tallies.families.hurdle import HurdleFamily, with_hurdle
from tallies.families.ordinal import OrdinalFamily
from tallies.families.predictors import Noise, Totals
from tallies.families.supports.shares import ShareSupport
from tallies.families.wrapper import Wrapper

# Ones add about exp(-cutpoint) times a small mean to it, which no table without ones can refute.
# With its prior centred this far out, 97.5% of that prior adds under 5%.
UNSEEN = 10.0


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

    def kernel(self, observed: Observed) -> Kernel:
        return with_hurdle(self.base.kernel(observed), observed.outcome == 0)


class OrderedBetaFamily(BetaFamily):
    """A rating of three levels says whether a share is 0, between or 1; the beta, where between.

    Both parts have the same η. The beta's mean pins down its intercept, so cutpoints stand beside
    that and not in its place.
    """

    name = "ordered_beta"
    support = ShareSupport()
    ties_zeros = True
    allows_single = False  # which would round shares onto the ends
    own_wrappers = frozendict(hurdle=ShareHurdle)
    kinds: tuple[str, ...] = ("0", "between", "1")

    def without_zeros(self) -> Self:
        """That of the shares above a hurdle. A zero then counts for nothing in its kernel."""
        family = copy(self)
        family.kinds, family.has_zero = self.kinds[1:], True
        return family

    @property
    def _gives_zeros(self) -> bool:
        return "0" in self.kinds

    @property
    def _ends(self) -> Family:
        return OrdinalFamily().configured(self.link.name, {})

    def cutpoint_names(self, levels: Sequence[str]) -> list[str]:
        return self._ends.cutpoint_names(self.kinds)

    def level_counts(self, totals: Totals) -> Floats:
        """Smoothed, since either end may be empty."""
        between = totals.observations - totals.zeros - totals.ones
        return np.array([totals.zeros, between, totals.ones])[-len(self.kinds) :] + 0.5

    def first_cutpoints(self, totals: Totals) -> Floats:
        below = self.level_counts(totals).cumsum()
        centre = self.pooled(totals) + totals.offset / totals.observations
        return centre + self.link(below[:-1] / below[-1])

    def cutpoint_centres(self, totals: Totals) -> Floats:
        unseen = np.array([-UNSEEN * (totals.zeros == 0), UNSEEN * (totals.ones == 0)])
        return unseen[1 - len(self.kinds) :] + 0.0

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        even, words = super().without_outcome(totals)
        return even._replace(zeros=totals.observations / 4, ones=totals.observations / 4), words

    def guide(self) -> list[str]:
        ends = (
            "the first cutpoint about half of all shares are 0, and at the second about half are 1"
            if self._gives_zeros
            else "the cutpoint about half of the shares above 0 are 1"
        )
        return [
            f"Where the terms' sum is at {ends}. The terms and the concentration describe the "
            "shares between 0 and 1.",
            *super().guide(),
        ]

    def parts(self, linear: Linear, trials: Floats) -> tuple[Beta, list[Floats]]:
        """The beta, and the log probability of each of the `kinds`."""
        ends = self._ends.distribution(_located(linear), trials)
        return self._between(linear), [ends.logpmf(at + 1) for at in range(len(self.kinds))]

    def distribution(self, linear: Linear, trials: Floats) -> BetaWithEnds:
        between, logs = self.parts(linear, trials)
        zero = logs[0] if self._gives_zeros else np.full_like(logs[0], -np.inf)
        return BetaWithEnds(between, zero, *logs[-2:])

    def mean(self, linear: Linear) -> Floats:
        above = [self.link.tails(cut - linear.mean)[1] for cut in linear.cutpoints.T[..., None]]
        p, q = self.link.tails(linear.mean)
        return (above[0] * p if self._gives_zeros else p) + above[-1] * q

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return over_noise(self.mean, linear, noise, ["mean"])

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return self.distribution(linear, trials).rvs(rng=rng)

    def kernel(self, observed: Observed) -> Kernel:
        is_positive, is_one = observed.outcome > 0, observed.outcome == 1
        counted = is_positive | self._gives_zeros
        rating = observed._replace(
            outcome=(is_positive & self._gives_zeros) + is_one * 1.0,
            weights=observed.weights * counted,
            levels=len(self.kinds),
        )
        rows = np.flatnonzero(is_positive & ~is_one)
        of_ends, of_between = self._ends.kernel(rating), super().kernel(observed.at(rows))

        def evaluate(linear: Linear) -> Terms:
            ends, between = of_ends(_located(linear)), of_between(linear.at(rows))

            def value() -> Floats:
                value = ends.value() * counted
                value[:, rows] += between.value()
                return value

            def slopes() -> Linear:
                slopes, inner = ends.slopes(), between.slopes()
                slopes["mean"] *= counted
                slopes["dispersion"] = np.zeros(slopes.mean.shape)
                for name, each in inner.items():
                    slopes[name][:, rows] += each
                return slopes

            return Terms(value, slopes)

        return evaluate


def _located(linear: Linear) -> Linear:
    """Without the dispersion, which is the beta's alone."""
    return Linear(linear.mean, cutpoints=linear.cutpoints)
