"""Any count family, with a model of its own for whether there is anything to count."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from tallies.arrays import Booleans, Floats, Integers
from tallies.distributions import Hurdle
from tallies.errors import InputError
from tallies.families.base import MEAN_SCALE, Counts, Family, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Intercept, Noise, Predictor, Totals, uniform_chance
from tallies.families.ranges import certain, in_parts, range_kernel
from tallies.families.recording import TruncatedFamily, divided, held
from tallies.families.wrapper import Wrapper
from tallies.special.links import LOGIT, MAX_LOG_ODDS

ABOVE_ZERO = frozendict(lowest=np.float64(1), highest=np.float64(np.inf))


def _pooled_zeros(totals: Totals) -> Intercept:
    start = logit((totals.zeros + 0.5) / (totals.observations + 1))
    return uniform_chance(totals)._replace(start=start, rivals=())


def _of_positives(totals: Totals) -> Totals:
    """About what the totals would be without the zeros."""
    share = (totals.observations - totals.zeros + 0.5) / (totals.observations + 0.5)
    sizes = {name: share * getattr(totals, name) for name in ("observations", "exposure", "offset")}
    return totals._replace(**sizes, zeros=0)


def _from_positives(intercept: Any, totals: Totals) -> Intercept:
    return intercept(_of_positives(totals))


class HurdleFamily(Wrapper):
    """P(0) = odds / (1 + odds), and P(y) = P_base(y) / P_base(Y ≥ 1) / (1 + odds) otherwise."""

    more_zeros = "predictors in hurdle"
    plain_residuals = follows_exposure = False
    added = Predictor(
        "hurdle",
        _pooled_zeros,
        MEAN_SCALE,
        prefix="hurdle:",
        meaning="The hurdle terms add to the log odds of a zero. The others describe the counts "
        "above zero, as they would be if the family's own zeros were not cut off.",
        block="hurdle",
        governs="chance of a zero",
        noise=LOGIT.moments[1],
    )

    def __init__(self, base: Family, formula: str) -> None:
        if not isinstance(base, Counts | Wrapper):
            advice = "Use zero_inflation." if base.has_zero else base.support.for_zeros
            raise InputError(f"The {base.name} family takes no hurdle. {advice}")
        super().__init__(base, formula)
        self.fewer_zeros, self._cut_off = Family.fewer_zeros, TruncatedFamily(base)

    def predictors(self) -> list[Predictor]:
        of_counts = (
            replace(each, intercept=partial(_from_positives, each.intercept))
            for each in self._cut_off.predictors()
        )
        return [*of_counts, self.added]

    def pooled(self, totals: Totals) -> Any:
        return self.base.pooled(_of_positives(totals))

    def distribution(self, linear: Linear, trials: Floats) -> Hurdle:
        return Hurdle(self.base.distribution(held(linear), trials), log_odds=linear.hurdle)

    def mean(self, linear: Linear) -> Floats:
        return self._cut_off.mean(linear._replace(**ABOVE_ZERO)) * self._spared(linear)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        above = self._cut_off.marginal_mean(linear._replace(**ABOVE_ZERO), noise)
        return above * self._spared(linear, noise)

    def kernel(self, observed: Observed) -> Kernel:
        is_zero = observed.outcome == 0
        zeros, positives = np.flatnonzero(is_zero), np.flatnonzero(~is_zero)
        some, base = observed.at(positives), self.base
        parts: list[tuple[Integers, Kernel]] = [(zeros, certain(base))] if len(zeros) else []
        if len(positives):
            above = range_kernel(base, np.ones(len(positives)), np.full(len(positives), np.inf))
            parts.append((positives, divided(base.kernel(some), above)))
        of_counts = in_parts(base, parts)
        return with_hurdle(lambda linear: of_counts(held(linear)), is_zero)


def with_hurdle(above_zero: Kernel, is_zero: Booleans) -> Kernel:
    """Adds whether each outcome is a zero to a kernel in which the zeros count for nothing."""

    def evaluate(linear: Linear) -> Terms:
        others, log_odds = above_zero(linear), linear.hurdle
        total = 1 + np.exp(np.minimum(log_odds, MAX_LOG_ODDS))
        return Terms(
            lambda: others.value() + is_zero * log_odds - np.maximum(np.log(total), log_odds),
            lambda: Linear(**others.slopes(), hurdle=1 / total - ~is_zero),
        )

    return evaluate
