"""Ratings that are described one step of the scale at a time, so cutpoints need no order."""

from abc import abstractmethod
from typing import Any

import numpy as np

from tallies.arrays import Floats, over_rows
from tallies.distributions import AdjacentCategory, Sequential
from tallies.distributions.ratings import running_sums
from tallies.families.base import Kernel, Linear, Observed, Terms
from tallies.families.binomial import BinomialFamily
from tallies.families.ordinal import Ratings
from tallies.families.predictors import Noise, Totals
from tallies.families.softmax import softmax_terms, tallied
from tallies.families.supports.ratings import StepSupport, step_key
from tallies.special.links import ChanceLink
from tallies.special.normal_average import normal_average


class Stepwise(Ratings):
    """A function of each step's η + its `cs()` terms - its cutpoint."""

    support = StepSupport()
    allows_single = True

    def freer_effect(self, term: str, spreads: bool) -> str:
        return f"Write cs({term}) in its place, which has a coefficient at each cutpoint."

    def cutpoint_centres(self, totals: Totals) -> Floats:
        return self.pooled(totals)

    @abstractmethod
    def _resolution(self, levels: int) -> float:
        """A change in η over which the probabilities are smooth."""

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return normal_average(
            lambda shift: self.mean(linear._replace(mean=linear.mean + shift)),
            noise.variance(),
            self._resolution(linear.cutpoints.shape[1] + 1),
        )

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return totals.with_equal_levels()


class SequentialFamily(Stepwise):
    """P(Y = k, given Y ≥ k) = F(cutpoint_k - η): one trial at each step that a row reaches."""

    name = "ordinal_sequential"
    link_kind = ChanceLink

    def guide(self) -> list[str]:
        return [
            f"A cutpoint is the {self.link.scale} of stopping at the level below it, among "
            "ratings that reach that level, with all predictors at zero.",
            *super().guide(),
        ]

    def distribution(self, linear: Linear, trials: Floats) -> Sequential:
        return Sequential(np.moveaxis(_cutpoints(linear), 0, -1), linear.mean, self.link.name)

    def _resolution(self, levels: int) -> float:
        return 0.4

    def pooled(self, totals: Totals) -> Floats:
        counts = totals.smoothed_levels
        reached = counts[::-1].cumsum()[::-1]
        return self.link((counts / reached)[:-1]) + totals.offset / totals.observations

    def kernel(self, observed: Observed) -> Kernel:
        at_level = tallied(observed.outcome, observed.levels)[:, None]
        stopped, reached = at_level[:-1], at_level[::-1].cumsum(axis=0)[:0:-1]
        binomial = BinomialFamily().configured(self.link.name, {})
        stopping = binomial.kernel(observed._replace(outcome=stopped, trials=reached))

        def evaluate(linear: Linear) -> Terms:
            value, slopes = stopping(Linear(_cutpoints(linear) - linear.mean))
            return Terms(
                lambda: value().sum(axis=0), lambda: _slopes(-slopes().mean, linear, observed)
            )

        return evaluate


class AdjacentFamily(Stepwise):
    """log(P(k + 1) / P(k)) = η - cutpoint_k: a softmax of the running sums of those."""

    name = "ordinal_adjacent"

    def guide(self) -> list[str]:
        return [
            "A cutpoint is the log odds of the level below it against the level above it, with "
            "all predictors at zero."
        ]

    def distribution(self, linear: Linear, trials: Floats) -> AdjacentCategory:
        return AdjacentCategory(np.moveaxis(_cutpoints(linear), 0, -1), linear.mean)

    def _resolution(self, levels: int) -> float:
        return 1.5 / (levels - 1)  # where the middle is empty, the two ends trade places so fast

    def pooled(self, totals: Totals) -> Floats:
        return totals.offset / totals.observations - np.diff(np.log(totals.smoothed_levels))

    def kernel(self, observed: Observed) -> Kernel:
        counts = tallied(observed.outcome, observed.levels)[:, None]

        def evaluate(linear: Linear) -> Terms:
            value, residuals = softmax_terms(running_sums(linear.mean - _cutpoints(linear)), counts)
            return Terms(
                value, lambda: _slopes(running_sums(residuals()[:0:-1])[:0:-1], linear, observed)
            )

        return evaluate


def _cutpoints(linear: Linear) -> Floats:
    """Each cutpoint less its `cs()` terms, (step, draw, row) or (step, draw, 1)."""
    cutpoints = linear.cutpoints.T[..., None]
    if step_key(0) not in linear:
        return cutpoints
    return cutpoints - np.array([linear[step_key(step)] for step in range(len(cutpoints))])


def _slopes(by_step: Floats, linear: Linear, observed: Observed) -> Linear:
    """From the slopes in each step's η, (step, draw, row)."""
    own: dict[str, Any] = {step_key(step): each for step, each in enumerate(by_step)}
    totals = over_rows(by_step.reshape(-1, by_step.shape[-1]), observed.weights)
    return Linear(
        by_step.sum(axis=0),
        cutpoints=-totals.reshape(len(by_step), -1).T,
        **(own if step_key(0) in linear else {}),
    )
