"""What the families that wrap another, to change its zeros or its range, have in common."""

from typing import Any

import numpy as np
from scipy.special import expit

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.families.base import Family
from tallies.families.predictors import Linear, Noise, Predictor, Totals
from tallies.special.links import LOGIT


class Derived(Family):
    """A family that is its `base` in all that it does not restate."""

    def __init__(self, base: Family) -> None:
        self.base, self.formulas, self.dispersion = base, base.formulas, base.dispersion
        self.name, self.support, self.link = base.name, base.support, base.link
        self.direction, self.wider, self.fewer_zeros = base.direction, base.wider, base.fewer_zeros
        self.less_spread, self.shorter_tail = base.less_spread, base.shorter_tail

    @property
    def options(self) -> dict[str, str]:
        return self.base.options

    def predictors(self) -> list[Predictor]:
        return self.base.predictors()

    def guide(self) -> list[str]:
        return self.base.guide()

    def pooled(self, totals: Totals) -> Any:
        return self.base.pooled(totals)

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return self.base.without_outcome(totals)

    def hidden_spread(self, totals: Totals) -> str:
        return self.base.hidden_spread(totals)

    def noise_variance(self, linear: Linear, between: Floats) -> Any:
        return self.base.noise_variance(linear, between)


class Wrapper(Derived):
    """A family with one more predictor, whose name is also the argument of `fit` that adds it.

    That predictor is the log odds of a zero that the base has no part in.
    """

    added: Predictor

    def __init__(self, base: Family, formula: str) -> None:
        if isinstance(base, Wrapper):
            raise InputError(
                f"{base.added.name} and {self.added.name} both model the zeros. Keep "
                "zero_inflation if some zeros are ordinary counts, and hurdle if none is."
            )
        if not base.has_zero:
            raise InputError(
                f"{self.added.name} is for counts and proportions; the {base.name} family has no "
                f"zero to model. {base.support.for_zeros}"
            )
        super().__init__(base)
        self.formulas = {**base.formulas, self.added.name: formula}

    @property
    def options(self) -> dict[str, str]:
        return self.base.options | {self.added.name: self.formulas[self.added.name]}

    @property
    def uninflated(self) -> Family:
        return self.base

    def predictors(self) -> list[Predictor]:
        return [*self.base.predictors(), self.added]

    def guide(self) -> list[str]:
        return [*self.base.guide(), self.added.meaning]

    def mean(self, linear: Linear) -> Floats:
        return self.base.mean(linear) * self._spared(linear)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return self.base.marginal_mean(linear, noise) * self._spared(linear, noise)

    def _spared(self, linear: Linear, noise: Noise | None = None) -> Floats:
        """The chance that an outcome is no such zero."""
        log_odds = -linear[self.added.name]
        if noise is None or not np.any(variance := noise.variance(self.added.name)):
            return expit(log_odds)
        return LOGIT.average(log_odds, variance)
