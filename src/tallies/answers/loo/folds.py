"""What is left out at a time: one observation of a row, or all the rows with one label."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.observations import used, used_weights
from tallies.arrays import Floats, Integers
from tallies.design import Design
from tallies.errors import InputError, listing
from tallies.tables.column import Column
from tallies.tables.inputs import read_column


@dataclass(frozen=True, eq=False)
class Folds:
    """Each fold's merged rows, and the weight that it takes from each; fold after fold."""

    rows: Integers
    weights: Floats
    sizes: Integers

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Integers:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def owners(self) -> Integers:
        """The fold of each of `rows`."""
        return np.arange(len(self)).repeat(self.sizes)

    def __getitem__(self, folds: Integers) -> Folds:
        sizes = self.sizes[folds]
        at = np.arange(sizes.sum()) + (self.starts[folds] - sizes.cumsum() + sizes).repeat(sizes)
        return Folds(self.rows[at], self.weights[at], sizes)

    def meeting(self, index: Integers, groups: int) -> tuple[Integers, Integers, Integers]:
        """The fold and the group wherever the two meet, and the pair of each of `rows`."""
        pairs, pair = np.unique(self.owners * groups + index[self.rows], return_inverse=True)
        return pairs // groups, pairs % groups, pair

    def totals(self, by_row: Floats) -> Floats:
        """Weighted sums on the last axis."""
        if len(self) == len(self.rows) and (self.weights == 1).all():
            return by_row
        return np.add.reduceat(by_row * self.weights, self.starts, axis=-1)


def batches(costs: Integers | Floats, most: float) -> list[Integers]:
    """Runs of positions whose costs add up to about `most`."""
    ends = np.flatnonzero(np.diff((costs.cumsum() - costs) // most)) + 1
    return np.split(np.arange(len(costs)), ends) if len(costs) else []


def single_rows(design: Design) -> Folds:
    count = len(design.rows)
    return Folds(np.arange(count), np.ones(count), np.ones(count, np.intp))


def whole_groups(design: Design, by: Any) -> tuple[Folds, pd.Index]:
    """A fold for each label among the rows that were used, and those labels."""
    inputs, count = used(design), len(design.rows)
    codes, labels = _column(design, by).take(inputs).coded
    if (codes < 0).any():
        row = design.table.index[inputs[np.argmin(codes)]]
        raise InputError(f"`by` is missing in row {row}; give every fitted row a group.")
    present, codes = np.unique(codes, return_inverse=True)
    if len(present) < 2:
        raise InputError("`by` puts all rows in one group, which leaves none to predict it from.")
    cells, cell = np.unique(codes * count + design.position[inputs], return_inverse=True)
    weights = np.bincount(cell, used_weights(design)).astype(float)
    name = by if isinstance(by, str) else getattr(by, "name", None)
    index = pd.Index([labels[each] for each in present], name=name)
    return Folds(cells % count, weights, np.bincount(cells // count)), index


def _column(design: Design, by: Any) -> Column:
    table = design.table
    if isinstance(by, Column):
        return by
    if isinstance(by, str):
        if by not in table.columns:
            raise InputError(
                f"by is {by!r}, but the fit keeps only the columns that it uses: "
                f"{listing(table.names)}. For another, give its values, as by=data[{by!r}]."
            )
        return table.columns[by]
    if table.weights is not None:
        raise InputError("The rows of a Dask frame were merged, so `by` must name a column.")
    if not hasattr(by, "__len__") or len(by) != len(table):
        raise InputError(
            f"`by` must name a column, or have a label for each of {len(table):,} rows."
        )
    if isinstance(by, pd.Series) and by.index.is_unique and table.index.isin(by.index).all():
        by = by.loc[table.index]
    return read_column("by", by, len(table))
