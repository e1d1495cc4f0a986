"""A column of dates or times, as NumPy's."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.tables.column import are_numbers
from tallies.tables.table import Table

type Instants = NDArray[np.datetime64]

ZONED = re.compile(r"(.*[T ][\d:.]+)(?:Z|[-+]\d\d(?::?\d\d)?)")
QUARTER = re.compile(r"(\d{4})Q([1-4])")


class Times(NamedTuple):
    """Each row's time as its own clock showed it, and in UTC. Without a zone they are the same."""

    local: Instants
    universal: Instants


def holds_numbers(table: Table, name: str) -> bool:
    column = table.columns[name]
    return column.kind == "number" or (column.kind != "date" and are_numbers(column.labels))


def times_of(table: Table, name: str) -> Times:
    """From dates, times, periods, or text that starts with the year."""
    codes, labels = table.labels(name)
    local, universal = (each[codes] for each in _read(labels))
    rule = "it must be a date, such as 2024-03-31. pd.to_datetime reads other spellings"
    table.refuse_values(name, np.isnat(local) | holds_numbers(table, name), rule)
    return Times(local, universal)


@lru_cache(maxsize=4)
def _read(labels: tuple[str, ...]) -> Times:
    starts = [_start(label) for label in labels]
    local = [zoned[1] if (zoned := ZONED.fullmatch(each)) else each for each in starts]
    return Times(_parsed(local), _parsed(starts))


def _start(label: str) -> str:
    """A period stands for its first day. pandas spells a week as first/last."""
    if quarter := QUARTER.fullmatch(label):
        return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"
    return label[:10] if label[10:11] == "/" else label


def _parsed(texts: list[str]) -> Instants:
    times = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    return times.tz_convert(None).to_numpy("datetime64[us]")
