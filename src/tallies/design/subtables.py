"""One table for each value of some columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallies.arrays import Integers
from tallies.errors import InputError
from tallies.formula.matching import near_twins
from tallies.tables.merging import distinct_rows
from tallies.tables.table import Table


def split_rows(table: Table, by: Sequence[str]) -> dict[tuple[Any, ...], Integers]:
    """The rows of each combination of values, in order. A missing value is None, and last."""
    keys = []
    for name in by:
        codes, labels = table.labels(name)
        if table.columns[name].kind == "text" and (twins := near_twins(labels)):
            raise InputError(
                f"{name!r} has {twins}. Spell them alike, or make the column categorical "
                "if they differ."
            )
        keys.append(np.where(codes < 0, len(labels), codes))
    number, first = distinct_rows(keys, len(table))
    values = zip(*(table.columns[name].take(first).to_list() for name in by), strict=True)
    rows = np.split(np.argsort(number, kind="stable"), np.cumsum(np.bincount(number))[:-1])
    return dict(zip(values, rows, strict=False))
