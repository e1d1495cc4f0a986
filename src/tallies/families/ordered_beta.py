"""Shares from 0 to 1, either end included."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.distributions.ordered_beta import BetaWithEnds
from tallies.families.averaging import over_noise
from tallies.families.base import Family, Kernel, Linear, Observed, Terms
from tallies.families.beta import BetaFamily
from tallies.families.ordinal import OrdinalFamily
from tallies.families.predictors import Noise, Totals
from tallies.families.supports.shares import ShareSupport

KINDS = ("0", "between", "1")


class OrderedBetaFamily(BetaFamily):
    """A rating of three levels says whether a share is 0, between or 1; the beta, where between.

    Both parts have the same η. The beta's mean pins down its intercept, so cutpoints stand beside
    that and not in its place.
    """

    name = "ordered_beta"
    support = ShareSupport()

    @property
    def _ends(self) -> Family:
        return OrdinalFamily().configured(self.link.name, {})

    def cutpoint_names(self, levels: Sequence[str]) -> list[str]:
        return self._ends.cutpoint_names(KINDS)

    def first_cutpoints(self, totals: Totals) -> Floats:
        below = np.array([totals.zeros + 0.5, totals.observations - totals.ones + 1])
        centre = self.pooled(totals) + totals.offset / totals.observations
        return centre + self.link(below / (totals.observations + 1.5))

    def guide(self) -> list[str]:
        return [
            "The terms describe the shares between 0 and 1. Where their sum is at the first "
            "cutpoint about half of all shares are 0, and at the second about half are 1.",
            *super().guide(),
        ]

    def distribution(self, linear: Linear, trials: Floats) -> BetaWithEnds:
        ends = self._ends.distribution(_located(linear), trials)
        return BetaWithEnds(self._between(linear), *(ends.logpmf(kind) for kind in (1, 2, 3)))

    def mean(self, linear: Linear) -> Floats:
        positive, whole = (
            self.link.tails(cut - linear.mean)[1] for cut in linear.cutpoints.T[..., None]
        )
        p, q = self.link.tails(linear.mean)
        return positive * p + whole * q

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return over_noise(self.mean, linear, noise, ["mean"])

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return self.distribution(linear, trials).rvs(rng=rng)

    def kernel(self, observed: Observed) -> Kernel:
        kinds = (observed.outcome > 0) + (observed.outcome == 1) * 1.0
        of_ends = self._ends.kernel(observed._replace(outcome=kinds, levels=len(KINDS)))
        rows = np.flatnonzero(kinds == 1)
        of_between = super().kernel(observed.at(rows))

        def evaluate(linear: Linear) -> Terms:
            ends, between = of_ends(_located(linear)), of_between(linear.at(rows))

            def value() -> Floats:
                value = ends.value().copy()
                value[:, rows] += between.value()
                return value

            def slopes() -> Linear:
                slopes, inner = ends.slopes(), between.slopes()
                slopes["dispersion"] = np.zeros(slopes.mean.shape)
                for name, each in inner.items():
                    slopes[name][:, rows] += each
                return slopes

            return Terms(value, slopes)

        return evaluate


def _located(linear: Linear) -> Linear:
    """Without the dispersion, which is the beta's alone."""
    return Linear(linear.mean, cutpoints=linear.cutpoints)
