"""Reading and checking what was counted: outcomes, trials, weights and exposures."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np

from tallies.arrays import Booleans, Floats, without_rounding_error
from tallies.errors import FormulaError, InputError, listing
from tallies.formula import limits
from tallies.formula.expressions import Expression
from tallies.formula.matching import encode
from tallies.formula.parsing import Model
from tallies.tables.column import are_numbers, label_of
from tallies.tables.summaries import Levels
from tallies.tables.table import RowError, Table
from tallies.text import in_full

Support: TypeAlias = Literal["successes", "counts", "ratings"]

PLAIN_ANSWERS = [
    ("no", "yes"),
    ("false", "true"),
    ("n", "y"),
    ("f", "t"),
    ("failure", "success"),
    ("unchecked", "checked"),
]
QUOTES = """Put a label that holds a comma in quotes, as in --levels 'No,"Yes, often"'."""


def ones(length: int) -> Floats:
    return np.broadcast_to(1.0, length)


def whole_numbers(expression: Expression, table: Table, subject: str, fix: str = "") -> Floats:
    values = without_rounding_error(expression.evaluate(table, {}).astype(float, copy=False))
    table.refuse(
        (values < 0) | (values > limits.COUNT) | (values != np.floor(values)),
        lambda row: expression.describe(table, row, values[row]),
        f"{subject} must be whole numbers from 0 to {limits.COUNT:g}{fix}",
    )
    return values


@dataclass(frozen=True)
class Outcome:
    """How to read the outcome.

    Attributes:
        levels: The labels from lowest to highest, for ratings; or failure and success.
        observed: False where the outcome is to be ignored and taken as zeros.
    """

    support: Support
    levels: tuple[str, ...] | None
    observed: bool

    @classmethod
    def declare(cls, model: Model, support: Support, levels: Any, observed: bool) -> "Outcome":
        """Check the user's `levels`, and that the formula suits the kind of outcome."""
        if model.trials and support != "successes":
            raise FormulaError(
                f"trials() is for the binomial families, not for {support}. For counts over "
                "different exposures, use offset(log(n)); for repeated rows, weights(n)."
            )
        if levels is None:
            if support == "ratings" and not observed:
                raise InputError("Without an outcome, ratings need levels, from lowest to highest.")
            return cls(support, None, observed)
        if support == "counts" or model.trials:
            raise InputError(
                "levels is for ratings, or for an outcome of two labels. Leave it out."
            )
        if isinstance(levels, str | set | frozenset) or not isinstance(levels, Iterable):
            raise InputError(f"levels is {levels!r}; give a list, from lowest to highest.")
        labels = tuple(map(label_of, islice(levels, limits.RATING_LEVELS + 1)))
        if len(set(labels)) < len(labels) or "" in labels:
            raise InputError(
                f"The levels must all differ, and none be blank: {listing(labels)}. {QUOTES}"
            )
        if support == "successes" and len(labels) != 2:
            raise InputError(
                f"levels must be [failure, success] here, not {listing(labels)}. {QUOTES}"
            )
        if not 2 <= len(labels) <= limits.RATING_LEVELS:
            raise InputError(f"Ratings need from 2 to {limits.RATING_LEVELS} levels.")
        return cls(support, labels, observed)

    def columns(self, model: Model, *, weights: bool = True) -> list[str]:
        """The columns to read from the training data."""
        left = [
            model.outcome if self.observed else None,
            model.trials,
            model.weights if weights else None,
        ]
        names = [name for expression in filter(None, left) for name in expression.names]
        return list(dict.fromkeys([*names, *model.inputs]))

    def values(self, model: Model, table: Table, trials: Floats) -> Floats:
        """Successes, counts, or each rating's position from 0."""
        expression = model.outcome
        if not self.observed:
            return np.zeros(len(table))
        if self.support == "counts":
            return whole_numbers(expression, table, "counts")
        if levels := self.levels or (not model.trials and _plain_answers(expression, table)):
            return _positions(expression, levels, table)
        fix = ". For a proportion, give the count of successes: y | trials(n)"
        successes = whole_numbers(expression, table, "successes", fix)
        table.refuse(
            successes > trials,
            lambda row: (
                expression.describe(table, row, successes[row])
                + (f" of {in_full(trials[row])} trials" if model.trials else "")
            ),
            "successes cannot exceed the trials"
            if model.trials
            else f"without trials it must be 0 or 1. Write {expression.text} | trials(n) ~ ...",
        )
        return successes

    def unexposed(self, model: Model, table: Table) -> Booleans:
        """Rows whose offset is log(0). They say nothing if their count is 0, and cannot be else."""
        if self.support != "counts":
            return np.zeros(len(table), bool)
        unexposed = self.offset(model, table) == -np.inf
        if unexposed.any():
            counts = self.values(model, table, ones(len(table)))
            table.refuse(
                unexposed & (counts > 0),
                lambda row: (
                    model.outcome.describe(table, row, counts[row]) + " with an exposure of 0"
                ),
                "nothing can be counted without exposure. Correct one or the other",
            )
        return unexposed

    def offset(self, model: Model, table: Table) -> Floats:
        """The sum of the offsets. For counts it is -inf where the exposure is 0."""
        total = np.zeros(len(table))
        for offset in model.offsets:
            values = offset.evaluate(table, {}).astype(float, copy=False)
            checked = np.where(values == -np.inf, 0, values) if self.support == "counts" else values
            _check_offset(offset, checked, table)
            total += values
        return total


def _check_offset(offset: Expression, values: Floats, table: Table) -> None:
    table.refuse(
        offset.finite(values, table) > limits.OFFSET,
        lambda row: offset.describe(table, row, values[row]),
        f"an offset is a logarithm, of at most {limits.OFFSET}. For an exposure, write "
        f"offset(log({offset.text}))",
    )


def _positions(expression: Expression, levels: tuple[str, ...], table: Table) -> Floats:
    column = expression.column(table, {})
    try:
        return encode(expression.title, column, levels, table).astype(float)
    except RowError as error:
        codes, labels = column.coded
        if any("," in labels[code] for code in np.unique(codes[error.rows])):
            error.args = (f"{error} {QUOTES}",)
        raise


def _plain_answers(expression: Expression, table: Table) -> tuple[str, str] | None:
    """Failure and success, if the outcome is words."""
    column = expression.column(table, {})
    if column.kind == "number":
        return None
    levels = Levels.of(column, ones(len(table))).observed()
    if are_numbers(levels.labels) or levels.has_stray_words():
        return None
    folded = {label.casefold() for label in levels.labels}
    for pair in PLAIN_ANSWERS:
        if folded <= set(pair) or folded > set(pair):  # a third answer is then refused by row
            return pair
    raise InputError(
        f"{expression.title!r} holds {listing(levels.labels)}. Say which is a success: give "
        f"levels=[failure, success] (or --levels failure,success), or write "
        f"I({expression.text} == {levels.labels[-1]!r})."
    )
