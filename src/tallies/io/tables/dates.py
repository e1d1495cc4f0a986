"""From a column of text to dates, and whether 01/02/2024 is in January or in February."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from tallies.arrays import Booleans
from tallies.errors import InputError
from tallies.io.tables.cells import Cells
from tallies.io.tables.grid import FileGrid
from tallies.tables.dates import CLOCK, DATE, DAY, MONTH, WEEKDAY


def as_dates(cells: Cells, missing: Booleans, name: str, grid: FileGrid) -> Any | None:
    """The date of each text, if all are dates. Each time keeps its own offset from UTC."""
    first = cells.texts[missing.argmin()].as_py()
    form = DATE if re.fullmatch(DATE, first) else f"(?i:{MONTH})"
    if missing.all() or not re.fullmatch(form, first) or not cells.matching(form)[~missing].all():
        return None
    texts = pc.ascii_lower(pc.if_else(missing, first, cells.texts))
    if form != DATE:
        return _months(texts.to_pandas(), missing)
    parts = pc.extract_regex(texts, f"^{WEEKDAY}(?P<day>{DAY}){CLOCK}$")

    def each(part: str, read: Any) -> Any:
        coded = parts.field(part).dictionary_encode()
        return np.asarray(read(coded.dictionary.to_pandas()))[coded.indices.to_numpy()]

    orders = [grid.request.date_order] if grid.request.date_order else ["dmy", "mdy"]
    readings = [each("day", lambda days, order=order: _days(days, order)) for order in orders]
    fitting = [days for days in readings if not np.isnat(days).any()]
    if not fitting:
        unfit = dict.fromkeys(grid.example(cells, np.isnat(days) & ~missing) for days in readings)
        cause = "day and month swap places" if len(unfit) > 1 else "there is no such day"
        raise InputError(f"Column {name!r} has {' and '.join(unfit)}: {cause}. Correct the dates.")
    if (unclear := (fitting[0] != fitting[-1]) & ~missing).any():
        found = f"Column {name!r} has {grid.example(cells, unclear)}, where the day or the month"
        raise InputError(f"{found} may come first. Give --date-order dmy or --date-order mdy.")
    hour, minute, second = (each(x, pd.to_numeric) for x in ("hour", "minute", "second"))
    half = each("half", lambda halves: halves.map({"am": 0, "pm": 12}))
    minutes = 60 * np.where(np.isnan(half), hour, hour % 12 + half) + minute
    ticks = np.rint(1e6 * (60 * np.nan_to_num(minutes) + np.nan_to_num(second)))
    times = pd.array(fitting[0] + np.where(missing, np.nan, ticks).astype("timedelta64[us]"))
    if (zones := parts.field("zone").unique().to_pylist()) == [""]:
        return times
    zoned = {x: pd.Timestamp("2000-01-01T00:00" + (x.lstrip("gmutcz") or "Z")) for x in zones}
    clocks = {each.tz for each in zoned.values()}
    if len(clocks) == 1:
        return times.tz_localize(clocks.pop())
    mixed = np.empty(len(times), object)  # pandas has no type for several offsets
    for name, example in zoned.items():
        own = np.asarray(pc.equal(parts.field("zone"), name))
        mixed[own] = times[own].tz_localize(example.tz).astype(object)
    return mixed


def _days(texts: pd.Series, order: str) -> Any:
    """NaT for what is no day in this order. A leading year, or a month's name, settles it."""
    starts = ("%d %m" if order == "dmy" else "%m %d", "%d %b", "%b %d")
    return _read(texts, "%Y %m %d", *(f"{x} {year}" for x in starts for year in ("%y", "%Y")))


def _months(texts: pd.Series, missing: Booleans) -> Any | None:
    """None if all may be seasons, such as 2010-11 and 2011-12."""
    if all(x[:4].isdecimal() and x[5:] == f"{int(x[:4]) + 1}"[2:] for x in texts):
        return None
    plain = texts.str.replace(r"(\d)m(\d)", r"\1 \2", regex=True)
    starts = pd.Series(_read(plain, "%Y %m", "%m %Y", "%b %Y", "%Y %b"))
    return starts.mask(missing).dt.to_period("M").array


def _read(texts: pd.Series, *forms: str) -> Any:
    """Each text in the first of the forms that fits its words and numbers."""
    plain = texts.str.replace(r"([a-z]{3})[a-z]*", r" \1 ", regex=True)
    plain = plain.str.replace(r"[-/., ]+", " ", regex=True).str.strip()
    days = np.full(len(texts), "NaT", "datetime64[us]")
    for form in forms:
        if (rest := np.isnat(days)).any():
            days[rest] = pd.to_datetime(plain[rest], format=form, errors="coerce")
    return days
