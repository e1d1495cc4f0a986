"""What every kind of outcome provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tallies.arrays import Booleans, Floats, without_rounding_error
from tallies.errors import FormulaError, InputError
from tallies.families.supports.ticks import check_column
from tallies.formula import limits
from tallies.formula.expressions import BareColumn, Expression
from tallies.formula.parsing import BY_STEP, Formulas
from tallies.tables.sample import Gather, ones
from tallies.tables.table import TRUTH, Table

BINS = 40
NO_LEVELS = "levels is for ratings, or for an outcome of two labels. Leave it out."


@dataclass(frozen=True)
class Support(ABC):
    """A kind of outcome: how it is read, worded and checked. The defaults suit a measurement.

    A family holds a blank one, and a recipe one that has its `levels`.

    Attributes:
        name: What such outcomes are called, in messages and in saved fits.
        quantity: What the family's mean is, with {} for the outcome's name.
        bounded: Whether that mean lies from 0 to 1, and so is shown as a percentage.
        has_exposure: Whether an offset is the log of an exposure.
        has_trials: Whether the outcome is out of a number of trials.
        has_levels: Whether the mean has a last axis, with an entry for each of the `levels`.
        ordered: Whether those levels run from lowest to highest.
        has_cutpoints: Whether cutpoints stand for the intercept, which `0 +` then cannot remove.
        has_vectors: Whether the outcome itself has that last axis, and holds a count for each.
        has_steps: Whether cutpoints need no order, so that each may have its own `cs()` terms.
        has_ranges: Whether the formula may have `trunc()` and `upto()`.
        for_zeros: What to do instead, if a family that has no zero is given a model for them.
        resolution: The smallest difference between outcomes that matters; 1 for whole numbers.
        figure: What shows a check's frequencies: "rootogram" or "bars".
        levels: The outcome's labels, in the order of their codes.
        observed: False where the outcome is to be ignored and taken as zeros.
    """

    name: ClassVar[str]
    quantity: ClassVar[str]
    bounded: ClassVar[bool] = True
    has_exposure: ClassVar[bool] = False
    has_trials: ClassVar[bool] = False
    has_levels: ClassVar[bool] = False
    ordered: ClassVar[bool] = False
    has_cutpoints: ClassVar[bool] = False
    has_vectors: ClassVar[bool] = False
    has_steps: ClassVar[bool] = False
    has_ranges: ClassVar[bool] = False
    for_zeros: ClassVar[str] = "Leave it out."
    resolution: ClassVar[float] = 1e-9
    figure: ClassVar[str] = "rootogram"

    levels: tuple[str, ...] | None = None
    observed: bool = True

    @abstractmethod
    def values(self, model: Formulas, table: Table, trials: Floats) -> Floats:
        """Each row's outcome, checked, and coded as the family's kernel takes it."""

    def trials(self, model: Formulas, table: Table) -> Floats:
        for each in model.counts:  # a fault in one of them is the cause of any in their sum
            if model.trials and set(each.names) <= set(model.trials.names):
                whole_numbers(each, table, "the counts in cbind()")
        return whole_numbers(model.trials, table, "trials") if model.trials else ones(len(table))

    def extras(self, model: Formulas, table: Table) -> Mapping[str, Floats]:
        """Any further arrays for the kernel, with the row on the last axis."""
        return {}

    def title(self, model: Formulas) -> str:
        """The outcome's name."""
        return model.outcome.title

    def repeats(self, part: str) -> Mapping[str, str]:
        """The linear predictors that share the columns of one part of the formulas.

        Each one's key in `Linear`, and what its coefficients' names start with.
        """
        return {part: ""}

    def loadings(self, part: str) -> Mapping[str, Mapping[str, float]]:
        """The independent terms that a group term of that part gives, by their names' prefix.

        Each has a weight in some of the linear predictors.
        """
        return {"": {part: 1.0}}

    def conditions(self, model: Formulas, table: Table) -> Mapping[str, Floats]:
        """Known numbers on which each row's distribution depends, in new data too.

        The family finds them in `Linear`, as (1, row), and among its kernel's `extras`.
        """
        return {}

    def decode(self, codes: Any) -> Any:
        """Coded outcomes as the user holds them."""
        return codes

    def as_numbers(self, codes: Any) -> Any:
        """Coded outcomes for a program that takes no labels."""
        return codes.astype(np.int64) if self.resolution == 1 else codes

    def observed_mean(self, outcome: Floats, trials: Floats, levels: int) -> Floats:
        """What each row shows of the family's mean, (row,) or (row, level)."""
        return outcome / trials

    def declare(self, model: Formulas, levels: Any, observed: bool = True) -> Self:
        """Check the user's `levels`, and that the formula suits this kind of outcome."""
        if model.counts and not (self.has_vectors or (self.has_trials and len(model.counts) == 2)):
            raise FormulaError(
                f"The formula's cbind() does not suit {self.name}. The binomial families take "
                "cbind(successes, failures), and multinomial and dirichlet_multinomial take a "
                "column for each category."
            )
        if model.trials and not self.has_trials:
            raise FormulaError(
                f"trials() is for the binomial families, not for {self.name}. For counts over "
                "different exposures, use offset(log(n)); for repeated rows, weights(n)."
            )
        if BY_STEP in model.predictors and not self.has_steps:
            raise FormulaError(
                "cs() is for the families ordinal_sequential and ordinal_adjacent, whose cutpoints "
                "need no order. Choose one of those, or write its terms without cs()."
            )
        if (model.upto or model.lowest or model.highest) and not self.has_ranges:
            raise FormulaError(
                f"trunc() and upto() are for counts, not for {self.name}. Leave them out, or use a "
                'family such as "poisson" or "gamma_poisson".'
            )
        if levels is None and self.has_levels and not observed:
            raise InputError(f"Without an outcome, {self.name} need levels, in their order.")
        if levels is not None and model.trials and not self.has_vectors:
            raise InputError(NO_LEVELS)
        labels = None if levels is None else self.checked_levels(levels)
        return replace(self, levels=labels, observed=observed)

    def checked_levels(self, levels: Any) -> tuple[str, ...]:
        raise InputError(NO_LEVELS)

    def learn(self, outcome: Expression, gather: Gather) -> tuple[Self, list[str]]:
        """This support with the levels that the data have, if it needs any; and notes on them."""
        return self, []

    def columns(self, model: Formulas, *, weights: bool = True) -> list[str]:
        """The columns to read from the training data."""
        left = [
            *((model.outcome, model.upto, *model.counts) if self.observed else ()),
            model.trials,
            model.weights if weights else None,
        ]
        names = [name for expression in filter(None, left) for name in expression.names]
        return list(dict.fromkeys([*names, *model.inputs]))

    def ticked_columns(self, model: Formulas) -> list[str]:
        """The columns that could be ticked or blank. Many levels leave none for a blank to mean."""
        many = self.has_levels and len(self.levels or ()) != 2
        names = list(model.outcome.names)
        return [] if many or not self.observed or len(names) > 1 else names

    def check_ticks(self, model: Formulas, table: Table) -> None:
        """Check the user's whole table: one part of it may hold only ticks by chance."""
        for name in self.ticked_columns(model):
            check_column(name, table, self.levels)

    def check_blanks(self, model: Formulas, table: Table) -> None:
        """Refuse missing values that must not leave their rows out."""
        return

    def unexposed(self, model: Formulas, table: Table) -> Booleans:
        """Rows whose offset is log(0). They say nothing if their count is 0, and cannot be else."""
        if not self.has_exposure:
            return np.zeros(len(table), bool)
        unexposed = self.offset(model, table) == -np.inf
        if self.observed and unexposed.any():
            counts = self.values(model, table, ones(len(table)))
            table.refuse(
                unexposed & (counts > 0),
                lambda row: (
                    model.outcome.describe(table, row, counts[row]) + " with an exposure of 0"
                ),
                "nothing can be counted without exposure. Correct one or the other",
            )
        return unexposed

    def offset(self, model: Formulas, table: Table) -> Floats:
        """The sum of the offsets. It is -inf where the exposure is 0."""
        total = np.zeros(len(table))
        for offset in model.offsets:
            values = offset.evaluate(table, {}).astype(float, copy=False)
            checked = np.where(values == -np.inf, 0, values) if self.has_exposure else values
            rule = (
                f"an offset is a logarithm, of at most {limits.OFFSET}. For an exposure, write "
                f"offset(log({offset.text}))"
            )
            offset.refuse(table, offset.finite(checked, table) > limits.OFFSET, checked, rule)
            total += values
        return total

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        """What a check simulates: keys of `STATISTICS`, in answers/check/findings.py."""
        return "variance ratio", "mean", "largest"

    def skew(self, mean: Floats) -> Floats | float:
        """The part of a squared residual, per unit, that a rare event causes by happening."""
        return 0

    def bins(self, outcome: Floats, weights: Floats, trials: Floats) -> pd.DataFrame:
        """The bars of a check, each with its `start` and `stop` unless it is one code."""
        edges = np.histogram_bin_edges(outcome, BINS // 2)
        labels = pd.Index([f"{a:.3g}–{b:.3g}" for a, b in pairwise(edges)], name="range")
        return pd.DataFrame({"start": edges[:-1], "stop": edges[1:]}, labels)

    def visible_bins(
        self, outcome: Floats, weights: Floats, trials: Floats, extras: Mapping[str, Floats]
    ) -> pd.DataFrame:
        """`bins`; or coarser ones, where the data do not say which of those an outcome is in."""
        return self.bins(outcome, weights, trials)

    def possible(self, trials: Floats, distribution: Callable[[], Any]) -> Floats | float:
        """How many codes, from 0 up, hold all but a negligible part of each row's probability."""
        return np.inf


def whole_numbers(
    expression: Expression, table: Table, subject: str, fix: str = "", for_shares: str = ""
) -> Floats:
    """`for_shares` is added to the `fix` if all values lie from 0 to 1."""
    values = without_rounding_error(expression.evaluate(table, {}).astype(float, copy=False))
    wrong = (values < 0) | (values > limits.COUNT) | (values != np.floor(values))
    if wrong.any() and 0 <= values.min() <= values.max() <= 1:
        fix += for_shares
    rule = f"{subject} must be whole numbers from 0 to {limits.COUNT:g}{fix}"
    expression.refuse(table, wrong, values, rule)
    return values


def refuse_words(outcome: Expression, table: Table) -> None:
    """An outcome without a single digit is labels, and no slip in a column of numbers."""
    labels = table.columns[outcome.name].labels if isinstance(outcome, BareColumn) else ()
    if labels and not any(re.search(r"\d", each) or each.casefold() in TRUTH for each in labels):
        table.refuse_values(
            outcome.title,
            np.ones(len(table), bool),
            'this family takes numbers. For labels, use family="categorical"; or "ordinal", with '
            "levels, if they have an order",
        )


def cbind_counts(model: Formulas, table: Table, trials: Floats) -> list[Floats]:
    """The columns of `cbind()`, which must add up to the trials."""
    counts = [whole_numbers(each, table, "the counts in cbind()") for each in model.counts]
    total = np.sum(counts, axis=0)
    table.refuse(
        total != trials,
        lambda row: f"cbind() adds up to {total[row]:,.0f}, with {trials[row]:,.0f} trials",
        "the two must be equal. Correct one, or leave out trials()",
    )
    return counts
