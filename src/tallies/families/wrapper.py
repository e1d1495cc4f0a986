"""What the families that wrap another, to change its zeros or its range, have in common."""

from dataclasses import replace
from typing import Any

from tallies.errors import InputError
from tallies.families.base import Family
from tallies.families.predictors import Predictor, Totals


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

    def _all_moving_the_mean(self) -> list[Predictor]:
        """The base's predictors, for a family that cuts it off: its spread then moves the mean."""
        return [replace(each, moves_mean=True) for each in self.base.predictors()]

    def guide(self) -> list[str]:
        return self.base.guide()

    def pooled(self, totals: Totals) -> Any:
        return self.base.pooled(totals)

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return self.base.without_outcome(totals)

    def hidden_spread(self, totals: Totals) -> str:
        return self.base.hidden_spread(totals)


class Wrapper(Derived):
    """A family with one more predictor, whose name is also the argument of `fit` that adds it."""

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
