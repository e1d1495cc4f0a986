"""Outcomes that are held as labels."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats
from tallies.errors import InputError, listing
from tallies.formula import limits
from tallies.formula.expressions import Expression, States
from tallies.formula.matching import encode
from tallies.tables.column import label_of
from tallies.tables.sample import Gather
from tallies.tables.summaries import Levels
from tallies.tables.table import RowError, Table
from tallies.text import in_full

PLAIN_ANSWERS = [
    ("no", "yes"),
    ("false", "true"),
    ("n", "y"),
    ("f", "t"),
    ("failure", "success"),
    ("unchecked", "checked"),
]
QUOTES = """Put a label that holds a comma in quotes, as in --levels 'No,"Yes, often"'."""


def count_levels(expression: Expression, states: States, gather: Gather) -> Levels:
    return Levels.combine(
        gather(lambda sample: Levels.of(expression.column(sample.table, states), sample.weights))
    )


def plain_answers(name: str, labels: Sequence[str], or_else: str = "") -> tuple[str, str]:
    """Failure and success, among an outcome's words."""
    folded = {label.casefold() for label in labels}
    for pair in PLAIN_ANSWERS:
        if folded <= set(pair) or folded > set(pair):  # a third answer is then refused by row
            return pair
    raise InputError(
        f"{name!r} holds {listing(labels)}. Say which is a success: give "
        f"levels=[failure, success] (or --levels failure,success){or_else}."
    )


def given_labels(levels: Any) -> tuple[str, ...]:
    """The user's `levels`, which must be a list of distinct labels."""
    if isinstance(levels, str | set | frozenset) or not isinstance(levels, Iterable):
        raise InputError(f"levels is {levels!r}; give a list, from lowest to highest.")
    labels = tuple(map(label_of, islice(levels, limits.RATING_LEVELS + 1)))
    if len(set(labels)) < len(labels) or "" in labels:
        raise InputError(
            f"The levels must all differ, and none be blank: {listing(labels)}. {QUOTES}"
        )
    return labels


def positions(expression: Expression, levels: tuple[str, ...], table: Table) -> Floats:
    """Each row's place among the levels, from 0."""
    column = expression.column(table, {})
    try:
        return encode(expression.title, column, levels, table).astype(float)
    except RowError as error:
        codes, labels = column.coded
        if any("," in labels[code] for code in np.unique(codes[error.rows])):
            error.args = (f"{error} {QUOTES}",)
        raise


def level_values(levels: tuple[str, ...]) -> NDArray[Any]:
    """Rating levels as users hold them: numbers if all are written as plain ones, else text."""
    for kind in (int, float):
        try:
            numbers = [kind(level) for level in levels]
        except ValueError:
            continue
        if tuple(map(in_full, numbers)) == tuple(levels):
            return np.array(numbers)
    return np.array(levels, dtype=object)
