"""One table for each value of some columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallies.arrays import Integers
from tallies.design.expressions import Expression, named
from tallies.design.formula import Model
from tallies.design.levels import alike_in_case
from tallies.design.merging import distinct_rows
from tallies.design.outcomes import ones
from tallies.design.ratings import rating_levels
from tallies.design.summaries import Levels
from tallies.design.table import Table
from tallies.errors import InputError


def split_rows(table: Table, by: Sequence[str]) -> dict[tuple[Any, ...], Integers]:
    """The rows of each combination of values, in order. A missing value is None, and last."""
    keys = []
    for name in by:
        codes, labels = table.labels(name)
        if table.columns[name].kind == "text" and (pair := alike_in_case(labels)):
            raise InputError(
                f"{name!r} has the labels {pair[0]!r} and {pair[1]!r}, which differ only in case. "
                "Spell them alike, or make the column categorical if they differ."
            )
        keys.append(np.where(codes < 0, len(labels), codes))
    number, first = distinct_rows(keys, len(table))
    values = zip(*(table.columns[name].take(first).to_list() for name in by), strict=True)
    rows = np.split(np.argsort(number, kind="stable"), np.cumsum(np.bincount(number))[:-1])
    return dict(zip(values, rows, strict=False))


def check_types(model: Model, table: Table) -> None:
    """A stray word turns a whole column of numbers into text, so it is no one part's fault."""
    for name, use in model.inputs.items():
        if use == "either" and table.columns[name].kind == "text":
            _levels(named(name), table)


def common_ratings(model: Model, table: Table) -> tuple[str, ...]:
    """The levels of the whole table's ratings."""
    return rating_levels(model.outcome.title, _levels(model.outcome, table))


def _levels(expression: Expression, table: Table) -> Levels:
    table = Table.read(table, expression.names)
    table = table.take(np.flatnonzero(~table.incomplete()))
    levels = Levels.of(expression.column(table, {}), ones(len(table)))
    if levels.observed().has_stray_words():  # reading them as numbers names the row
        expression.numbers(table, {})
    return levels
