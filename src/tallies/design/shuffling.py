"""Bringing all the rows of each group into one partition of a Dask frame."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.design.levels import on_twins
from tallies.formula.calls import Factor
from tallies.formula.matching import gist
from tallies.tables.inputs import select
from tallies.tables.merging import distinct_rows
from tallies.tables.partitions import Parts
from tallies.tables.sample import Sample
from tallies.tables.table import Table

KEY, PLACE = "`group`", "`place`"  # no formula can name these


def by_group(frame: Any, names: Sequence[str], by: Sequence[Factor]) -> Parts[pd.DataFrame]:
    """The named columns. Rows keep their order, so that a seed gives the same draws every time."""
    frame = select(frame, names)
    meta = frame._meta.assign(**{KEY: np.uint64(0), PLACE: np.int64(0)})
    keyed = frame.map_partitions(partial(_keyed, by), meta=meta)
    return Parts(keyed.shuffle(KEY).map_partitions(_in_order, meta=frame._meta).to_delayed())


def group_keys(by: Sequence[Factor], table: Table) -> NDArray[np.uint64]:
    """A random number for each row's group, which spellings that are nearly alike share."""
    keys = np.zeros(len(table), np.uint64)
    for part in by:
        column = part.expression.column(table, {})
        if column.kind == "number":
            own = pd.util.hash_array(column.values + np.float64(0))
        else:
            gists = np.array([gist(label) for label in column.labels], object)
            own = pd.util.hash_array(gists, categorize=False)[column.values]
        keys = pd.util.hash_array(keys + own + np.uint64(1))
    return keys


def count_groups(by: Sequence[Factor], sample: Sample) -> int:
    """In one partition, whose labels are checked as those of a whole table would be."""
    columns = [part.expression.column(sample.table, {}) for part in by]
    for part, column in zip(by, columns, strict=True):
        on_twins(part.expression.text, column.labels, bool(part.contrast))
    return len(distinct_rows([each.values for each in columns], len(sample))[1])


def lie_within(inner: Sequence[Factor], outer: Sequence[Factor], sample: Sample) -> bool:
    """Whether each of a partition's inner groups is in one outer group."""
    return count_groups(inner, sample) == count_groups([*inner, *outer], sample)


def _keyed(by: Sequence[Factor], part: pd.DataFrame, partition_info: Any = None) -> pd.DataFrame:
    table = Table.read(part, dict.fromkeys(name for each in by for name in each.expression.names))
    places = (partition_info["number"] << 40) + np.arange(len(part))
    keys = places.astype(np.uint64)  # rows of no group may go anywhere
    keys[~table.incomplete()] = group_keys(by, table.complete())
    return part.assign(**{KEY: keys, PLACE: places})


def _in_order(part: pd.DataFrame) -> pd.DataFrame:
    return part.sort_values(PLACE).drop(columns=[KEY, PLACE])
