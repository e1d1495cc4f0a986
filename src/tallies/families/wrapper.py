"""What the families that wrap another, to change its zeros, have in common."""

from typing import Any

from tallies.errors import InputError
from tallies.families.base import Family
from tallies.families.predictors import Predictor, Totals


class Wrapper(Family):
    """A family with one more predictor, whose name is also the argument of `fit` that adds it."""

    added: Predictor

    def __init__(self, base: Family, formula: str) -> None:
        if not base.has_zero:
            raise InputError(
                f"{self.added.name} is for counts and proportions; the {base.name} family has no "
                "zero to model. Leave it out."
            )
        self.base, self.formulas = base, {**base.formulas, self.added.name: formula}
        self.name, self.support, self.link = base.name, base.support, base.link
        self.direction, self.dispersion, self.wider = base.direction, base.dispersion, base.wider

    @property
    def options(self) -> dict[str, str]:
        return self.base.options | {self.added.name: self.formulas[self.added.name]}

    def predictors(self) -> list[Predictor]:
        return [*self.base.predictors(), self.added]

    def pooled(self, totals: Totals) -> Any:
        return self.base.pooled(totals)

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return self.base.without_outcome(totals)

    def hidden_spread(self, totals: Totals) -> str:
        return self.base.hidden_spread(totals)
