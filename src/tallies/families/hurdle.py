"""Any count family, with a model of its own for whether there is anything to count."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from tallies.arrays import Booleans, Floats, Integers
from tallies.distributions import Hurdle, Truncated
from tallies.errors import InputError
from tallies.families.averaging import over_noise
from tallies.families.base import MEAN_SCALE, Counts, Family, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Intercept, Noise, Predictor, Totals, uniform_chance
from tallies.families.ranges import certain, in_parts, range_kernel
from tallies.families.recording import divided, held
from tallies.families.wrapper import Wrapper
from tallies.special.links import LOGIT, MAX_LOG_ODDS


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
        governs="chance of a zero",
    )

    def __init__(self, base: Family, formula: str) -> None:
        if not isinstance(base, Counts | Wrapper):
            advice = "Use zero_inflation." if base.has_zero else base.support.for_zeros
            raise InputError(f"The {base.name} family takes no hurdle. {advice}")
        super().__init__(base, formula)
        self.fewer_zeros = Family.fewer_zeros

    def predictors(self) -> list[Predictor]:
        of_counts = (
            replace(each, intercept=partial(_from_positives, each.intercept))
            for each in self._all_moving_the_mean()
        )
        return [*of_counts, self.added]

    def pooled(self, totals: Totals) -> Any:
        return self.base.pooled(_of_positives(totals))

    def distribution(self, linear: Linear, trials: Floats) -> Hurdle:
        return Hurdle(self.base.distribution(held(linear), trials), log_odds=linear.hurdle)

    def mean(self, linear: Linear) -> Floats:
        return self._above_zero(linear) * expit(-linear.hurdle)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        def gain(linear: Linear) -> Floats:
            return self._above_zero(linear) - self.base.mean(held(linear))

        names = [each.name for each in self.base.predictors()]
        above = self.base.marginal_mean(linear, noise) + over_noise(gain, linear, noise, names)
        return above * LOGIT.average(-linear.hurdle, np.asarray(noise.variance("hurdle"), float))

    def noise_variance(self, linear: Linear, between: Floats) -> Any:
        return self.base.noise_variance(linear, between)

    def _above_zero(self, linear: Linear) -> Floats:
        return Truncated(self.base.distribution(held(linear), np.ones(1)), lower=1).mean()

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
