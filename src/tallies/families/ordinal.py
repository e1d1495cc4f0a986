"""Ratings on an ordered scale."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import expit, log_expit, logit

from tallies.arrays import Floats
from tallies.distributions import OrderedLogit
from tallies.families.base import Family, Kernel, Linear, Observed, Terms
from tallies.families.links import LOGIT, MAX_LOG_ODDS
from tallies.families.membership import Membership
from tallies.families.predictors import Noise, Predictor, Totals
from tallies.families.supports import RatingSupport


class OrdinalFamily(Family):
    """P(level) = (1 - exp(lower - upper)) / (1 + exp(η - upper)) / (1 + exp(lower - η)).

    `lower` and `upper` are the cutpoints around the level. This product equals the difference of
    two logistic curves, and unlike it loses no digits in the tails.
    """

    name = "ordinal"
    support = RatingSupport()
    link = LOGIT
    direction = "higher ratings"

    def predictors(self) -> list[Predictor]:
        return [replace(super().predictors()[0], intercept=None)]

    def cutpoint_names(self, levels: Sequence[str]) -> list[str]:
        return [f"cutpoint[{low}|{high}]" for low, high in pairwise(levels)]

    def guide(self) -> list[str]:
        return ["A cutpoint is the log odds of a rating below it, with all predictors at zero."]

    def distribution(self, linear: Linear, trials: Floats) -> OrderedLogit:
        return OrderedLogit(linear.cutpoints[:, None, :], linear.mean)

    def mean(self, linear: Linear) -> Floats:
        return self.distribution(linear, np.ones(1)).probabilities

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        edges = linear.cutpoints[:, None, :] - linear.mean[..., None]
        tail = self.link.average(-np.abs(edges), np.asarray(noise.variance())[..., None])
        # P(Y ≤ k) is a step plus a signed tail; differencing each apart keeps small levels exact.
        steps = np.diff(edges > 0, prepend=False, append=True)
        return steps + np.diff(np.where(edges > 0, -tail, tail), prepend=0, append=0)

    def log_mass(self, linear: Linear, outcome: Floats, trials: Floats) -> Floats:
        return super().log_mass(linear, outcome + 1, trials)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return super().simulate(linear, trials, rng) - 1

    def pooled(self, totals: Totals) -> Floats:
        below = np.cumsum(totals.levels + 2 / len(totals.levels))
        return logit(below[:-1] / below[-1]) + totals.offset / totals.observations

    def kernel(self, observed: Observed) -> Kernel:
        level = Membership(observed.outcome.astype(np.intp), observed.levels, observed.weights)
        counts = level.total(np.ones((1, len(observed.outcome))))
        is_empty = counts == 0

        def evaluate(linear: Linear) -> Terms:
            edges = np.empty((len(linear.mean), observed.levels + 1))
            edges[:, 0], edges[:, 1:-1], edges[:, -1] = -np.inf, linear.cutpoints, np.inf
            width = -np.expm1(edges[:, :-1] - edges[:, 1:])
            below_upper, above_lower, value = _factors(linear.mean, edges, width, level)

            def slopes() -> Linear:
                # The slope of log(width), plus the 1 of each logistic's. A width may be 0.
                by_gap = counts / (width + is_empty)
                by_upper = by_gap - level.total(below_upper)
                by_lower = level.total(above_lower) - by_gap
                by_cutpoint = by_upper[:, :-1] + by_lower[:, 1:]
                return Linear(below_upper - above_lower, cutpoints=by_cutpoint)

            return Terms(value, slopes)

        return evaluate


def _factors(
    eta: Floats, edges: Floats, width: Floats, level: Membership
) -> tuple[Floats, Floats, Callable[[], Floats]]:
    """The two logistic factors of each row, and a function for the log of all three."""
    if max(eta.max(), -eta.min(), np.abs(edges[:, 1:-1]).max()) > MAX_LOG_ODDS / 2:
        upper, lower = level.pick(edges[:, 1:]) - eta, eta - level.pick(edges[:, :-1])
        log = log_expit(upper) + log_expit(lower) + level.pick(np.log(width))
        return expit(upper), expit(lower), lambda: log
    odds, edge_odds = np.exp(eta), np.exp(edges)  # where nothing overflows, one exp a row will do
    below_upper = 1 / (1 + odds * level.pick(1 / edge_odds[:, 1:]))
    above_lower = odds / (odds + level.pick(edge_odds[:, :-1]))
    return below_upper, above_lower, lambda: np.log(below_upper * above_lower * level.pick(width))
