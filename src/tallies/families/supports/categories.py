"""Unordered outcomes: one label in each row, or a count of each label."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from tallies.arrays import Floats
from tallies.errors import FormulaError, InputError, listing
from tallies.families.supports.base import cbind_counts
from tallies.families.supports.labels import count_levels, given_labels
from tallies.families.supports.levelled import LevelSupport
from tallies.formula import limits
from tallies.formula.expressions import Expression
from tallies.formula.matching import near_twins
from tallies.formula.parsing import Formulas
from tallies.tables.sample import Gather
from tallies.tables.table import Table


def level_keys(levels: int) -> list[str]:
    """The keys in `Linear` of each level's score but the first's, which is zero."""
    return ["mean", *(f"mean{level}" for level in range(2, levels))]


class CategorySupport(LevelSupport):
    """Each of the `levels` but the first has its own coefficients for the main formula."""

    name = "categories"

    def repeats(self, part: str) -> Mapping[str, str]:
        if part != "mean":
            return super().repeats(part)
        _, *others = self._prefixes
        return dict(zip(level_keys(len(others) + 1), others, strict=True))

    def loadings(self, part: str) -> Mapping[str, Mapping[str, float]]:
        """Every level has effects of its own, so none is special. Of two, one is enough."""
        if part != "mean":
            return super().loadings(part)
        own = {prefix: {key: 1.0} for key, prefix in self.repeats(part).items()}
        first = {self._prefixes[0]: dict.fromkeys(self.repeats(part), -1.0)}
        return first | own if len(own) > 1 else own

    @property
    def _prefixes(self) -> list[str]:
        return [f"level[{level}]:" for level in self.levels or ()]

    def declare(self, model: Formulas, levels: Any, observed: bool = True) -> Self:
        if model.offsets:
            raise FormulaError(
                "An offset would add to every level of an unordered outcome alike, and so change "
                "nothing. Leave it out, or make it a predictor."
            )
        return super().declare(model, levels, observed)

    def checked_levels(self, levels: Any) -> tuple[str, ...]:
        if not 2 <= len(labels := given_labels(levels)) <= limits.CATEGORIES:
            raise InputError(f"An unordered outcome needs from 2 to {limits.CATEGORIES} levels.")
        return labels

    def learn(self, outcome: Expression, gather: Gather) -> tuple[Self, list[str]]:
        if self.levels:
            return self, []
        found, name = count_levels(outcome, {}, gather).observed(), outcome.title
        if len(found.labels) > limits.CATEGORIES:
            raise InputError(
                f"{name!r} has {len(found.labels):,} distinct values; an unordered outcome may "
                f"have up to {limits.CATEGORIES} levels. Merge the rare ones."
            )
        if len(found.labels) < 2:
            raise InputError(
                f"{name!r} is {listing(found.labels)} in every row. Give all that it could be as "
                "levels; or, if blanks are an answer too, fill them in."
            )
        if found.kind != "number" and (twins := near_twins(found.labels)):
            raise InputError(
                f"{name!r} has {twins}. Spell them alike, or list both in levels if they differ."
            )
        return replace(self, levels=found.labels), []

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        return ("shares",)


class TallySupport(CategorySupport):
    """The `levels` are the columns of `cbind()`, and outcomes have a last axis for them."""

    name = "counts in categories"
    has_trials = has_vectors = True

    def declare(self, model: Formulas, levels: Any, observed: bool = True) -> Self:
        titles = [each.title for each in model.counts]
        if not titles:
            raise FormulaError(
                "This family takes a column of counts for each category, as in cbind(a, b, c) ~ x. "
                'For one label in each row, use family="categorical".'
            )
        declared = super().declare(model, titles if levels is None else levels, observed)
        if sorted(declared.levels or ()) != sorted(titles):
            raise InputError(
                f"levels may only put the columns of cbind() in another order: {listing(titles)}."
            )
        return declared

    def title(self, model: Formulas) -> str:
        return "category"

    def ticked_columns(self, model: Formulas) -> list[str]:
        return []

    def values(self, model: Formulas, table: Table, trials: Floats) -> Floats:
        titles = (each.title for each in model.counts)
        counts = dict(zip(titles, cbind_counts(model, table, trials), strict=True))
        return np.array([counts[level] for level in self.levels or ()]).T

    def decode(self, codes: Any) -> Any:
        return codes

    def as_numbers(self, codes: Any) -> Any:
        return codes.astype(np.int64)

    def observed_mean(self, outcome: Floats, trials: Floats, levels: int) -> Floats:
        return outcome / trials[:, None]

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        return ("shares",) if trials.max() == 1 else ("shares", "variance ratio")

    def skew(self, mean: Floats) -> Floats:
        return 1 - 2 * mean

    def possible(self, trials: Floats, distribution: Callable[[], Any]) -> float:
        return np.inf
