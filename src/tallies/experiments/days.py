"""When users entered a test, and a split between the arms that changed on the way.

A treatment that is ramped up has most of its users on the later days. If those are better days,
plain totals take that for a lift.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tallies.arrays import Floats, Integers
from tallies.experiments.sums import Units, common_mix, divided, split_changed
from tallies.experiments.users import as_arrow
from tallies.io.tables.request import MISSING_NUMBERS
from tallies.tables.dates import CLOCK, DATE
from tallies.tables.table import Table

# Only a time of entry will do: a treatment can change the day of a purchase, or of a last visit.
_ENTRY = (
    "assign(?:ed|ment)|enroll?(?:ed|ment)|entry|entered|expos(?:ed|ure)|randomi[sz](?:ed|ation)"
    "|first(?:seen|visit)?|start(?:ed)?|signup|join(?:ed)?|created|visit|session|event|test"
)
_DAY = "day|date|week|month|datetime|timestamp|ds|dt"
_NAMES = re.compile(f"(?:{_ENTRY})?(?:{_DAY})|(?:{_DAY})(?:of)?(?:{_ENTRY})")
_NAMES_OF_DATES = re.compile(f"time|(?:{_ENTRY})(?:at|on|time)?")  # as numbers, these are amounts

# Days are joined until each period has so many users for an arm, so that few periods lack one.
_FEWEST_USERS, _MOST_PERIODS = 25, 500


class Ramp(NamedTuple):
    """What each row counts for, if every arm is to have the same mix of periods."""

    weights: Floats
    unshared: float  # the share of the users whose period lacks an arm, and who count for nothing


def names_a_day(name: str) -> bool:
    return bool(_NAMES.fullmatch(_letters(name)))


def likely_days(data: Any, names: Iterable[str]) -> Iterable[str]:
    """The columns with a name such as `date` or `assigned_at`."""
    for name in names:
        if names_a_day(name) or (_NAMES_OF_DATES.fullmatch(_letters(name)) and _dated(data, name)):
            yield name


def day_numbers(data: Any, name: str) -> Floats:
    """A number for each row that rises with its day; NaN where that is missing."""
    if (column := as_arrow(data, name)) is None:
        return _as_labels(data, name)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        column = column.cast(pa.date32(), safe=False).cast(pa.int32())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if not pa.types.is_large_string(column.type):  # such as pandas' periods
        return _as_labels(data, name)
    texts = column.dictionary_encode()
    days = pc.replace_substring_regex(texts.dictionary, f"(?i){CLOCK}$", "").dictionary_encode()
    places = _in_order(days.dictionary.to_pandas())[days.indices.to_numpy()]
    return np.append(places, np.nan)[texts.indices.fill_null(-1).to_numpy()]


def ramp_of(days: Floats, units: Units, arms: int, users: Integers | None) -> Ramp | None:
    """None if the split held within each segment. A user belongs to the first of their days.

    Rows without a day keep their share of their arm, since the outcome may be why they have none.
    """
    cells, sizes = units.cells, np.ones(len(days)) if units.copies is None else units.copies
    rates = units.totals * 1.0 if units.sizes is None else divided(units.totals, units.sizes)
    if users is not None:
        first = np.full(users.max() + 1, np.nan)
        np.fmin.at(first, users, days)
        days, sizes = first[users], 1 / np.bincount(users)[users]
    if (dated := ~np.isnan(days)).all():
        return _ramp(days, cells, arms, sizes, rates)
    if 2 * dated.sum() < len(days):  # then it is no day of entry
        return None
    if (ramp := _ramp(days[dated], cells[dated], arms, sizes[dated], rates[dated])) is None:
        return None
    counted, present = (
        np.bincount(cells[dated], sizes[dated] * each, int(cells.max()) + 1) * 1.0
        for each in (ramp.weights, 1)
    )
    weights = np.where(present > 0, divided(counted, present), 1)[cells] * ramp.weights.any()
    weights[dated] = ramp.weights
    return ramp._replace(weights=weights)


def _ramp(days: Floats, cells: Integers, arms: int, sizes: Floats, rates: Floats) -> Ramp | None:
    day, distinct = pd.factorize(days, sort=True)
    by_day = np.bincount(day, sizes)
    segments = int(cells.max()) // arms + 1
    least = max(_FEWEST_USERS * arms * segments, by_day.sum() / _MOST_PERIODS)
    periods = np.unique((by_day.cumsum() - by_day / 2) // least, return_inverse=True)[1]
    shape = int(periods[-1]) + 1, segments, arms
    place = periods[day] * (segments * arms) + cells
    grid, totals = (
        np.bincount(place, each, np.prod(shape)).reshape(shape) * 1.0
        for each in (sizes, sizes * rates)
    )
    variance = float(sizes @ (rates - totals.sum() / grid.sum()) ** 2 / grid.sum())
    if len(distinct) < 2 or not split_changed(grid.swapaxes(0, 1), totals.swapaxes(0, 1), variance):
        return None
    weights = np.zeros(shape)
    for at in np.flatnonzero(grid.all(axis=2).any(axis=0)):
        weights[:, at] = common_mix(grid[:, at])
    return Ramp(weights.ravel()[place], float(grid[weights == 0].sum() / grid.sum()))


def _as_labels(data: Any, name: str) -> Floats:
    codes = Table.read(data, [name]).labels(name)[0]
    return np.where(codes < 0, np.nan, codes)


def _letters(name: str) -> str:
    return re.sub("[ _.-]", "", name.casefold())


def _dated(data: Any, name: str) -> bool:
    if (column := as_arrow(data, name)) is None:
        return False
    if pa.types.is_large_string(column.type):
        return bool(re.fullmatch(DATE, column[0].as_py() or ""))
    return bool(pa.types.is_timestamp(column.type) or pa.types.is_date(column.type))


def _in_order(days: pd.Series) -> Floats:
    """Numbers and dates that start with the year by value; others in the order of the table."""
    blank = days.str.strip().isin(["", *MISSING_NUMBERS])
    places = pd.to_numeric(days.mask(blank), errors="coerce")
    if places[~blank].isna().any():
        sortable = days[~blank].str.match(r"\d{4}-\d\d").all()
        places = days.rank() if sortable else pd.Series(days.index)
    return places.mask(blank).to_numpy(float, na_value=np.nan)
