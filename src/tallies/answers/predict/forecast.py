"""The rows that come after a fit's last time."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.observations import representatives
from tallies.answers.predict.periods import time_of
from tallies.answers.predict.prediction import Prediction, needed_columns, predict
from tallies.answers.quantity import Asked
from tallies.arrays import Integers, Seed
from tallies.design import Table
from tallies.errors import InputError, listing
from tallies.formula.dates import CYCLES
from tallies.formula.expressions import named
from tallies.regression.record import Fitted
from tallies.tables.inputs import notes_on
from tallies.tables.merging import distinct_rows
from tallies.tables.times import Times, times_of
from tallies.tables.zones import on_same_clock
from tallies.terms.clock import LENGTHS, Clock

MOST_ROWS = 1_000_000
# A weekday or an hour that never came in so many weeks or days of rows is taken not to count.
ROUNDS = {"weekday": 4, "hour": 7}


def forecast(
    fit: Fitted, steps: int, kind: str, groups: str, rng: Seed, asked: Asked
) -> Prediction:
    """See `Fit.forecast`."""
    rows = future_rows(fit, steps, needed_columns(fit, kind, groups, asked))
    found = predict(fit, rows, kind, groups, rng, asked)
    index = rows.set_index(list(rows.columns)).index
    return replace(found, index=index, notes=(*notes_on(rows), *found.notes))


def series_columns(fit: Fitted) -> list[str]:
    """The columns that only say whose rows these are: series, areas and groups."""
    recipe = fit.design.recipe
    apart = {name for term in recipe.terms if term.by for name in term.by.names}
    return [
        name
        for name, each in recipe.variables.items()
        if each.kind in ("index", "group") or (name in apart and each.kind != "time")
    ]


def future_rows(fit: Fitted, steps: int, needed: list[str]) -> pd.DataFrame:
    """The next times, for each series in turn. What they assume is in the frame's notes."""
    if not isinstance(steps, Integral) or isinstance(steps, bool) or steps < 1:
        raise InputError(f"steps is {steps!r}; give the number of times to go on, such as 30.")
    if (time := time_of(fit)) is None:
        raise InputError(
            "This model has no time to carry on. Add a term such as rw(day), ar1(day) or "
            "years(day), or give `predict` the rows."
        )
    table = fit.design.table.take(representatives(fit.design))
    clock = Clock.of(named(time), table, {})
    past = clock.steps(named(time), table, {})
    # A group of each time, such as (1 | week), has new labels in the future.
    keys = [name for name in series_columns(fit) if name in needed and _recurs(table, name, past)]
    if lacking := [name for name in needed if name not in (time, *keys)]:
        raise InputError(
            f"A forecast needs the future values of {listing(lacking)} as well as {time!r}. Make "
            "those rows, and give them to `predict`."
        )
    codes = [table.labels(name)[0] for name in keys]
    _, first = distinct_rows(codes, len(table))
    if len(first) * steps > MOST_ROWS:
        raise InputError(
            f"That forecast has {len(first) * steps:,} rows; the limit is {MOST_ROWS:,}. Ask for "
            "fewer steps, or give `predict` a part of the rows at a time."
        )
    times, notes = _next_times(clock, table, time, past, int(steps))
    labels = {name: np.repeat(table.columns[name].take(first).to_list(), steps) for name in keys}
    rows = pd.DataFrame({**labels, time: times[np.tile(np.arange(steps), len(first))]})
    rows.attrs["notes"] = notes
    return rows


def _recurs(table: Table, name: str, steps: Integers) -> bool:
    """Whether a column's labels go on side by side, rather than each in a stretch of its own."""
    spans = pd.Series(steps).groupby(table.labels(name)[0]).agg(["min", "max"])
    lengths = spans["max"] - spans["min"] + 1
    return bool(len(spans) == 1 or lengths.sum() > steps.max() + 1)


def _next_times(
    clock: Clock, table: Table, time: str, past: Integers, count: int
) -> tuple[Any, list[str]]:
    """The times, and notes on what they assume."""
    notes, last = [], past.max()
    if (gaps := np.diff(np.unique(past))).size and gaps.min() > 1:
        notes.append(
            f"The times in {time!r} are unevenly spaced, and the forecast moves on every "
            f"{clock.interval}. For other times, give `predict` the rows."
        )
    if clock.unit in ("number", "month"):
        return clock.times(last + 1 + np.arange(count)), notes
    seen = times_of(table, time)
    usual, tried = _usual_places(clock, seen), count
    while True:
        times, is_sure = pd.DatetimeIndex(clock.times(last + 1 + np.arange(tried))), True
        if clock.unit == "universal":
            times, is_sure = on_same_clock(times.to_numpy(), seen, table.columns[time].zone)
        local, is_kept = times.tz_localize(None).to_numpy(), np.ones(tried, bool)
        for name, places in usual.items():
            is_kept &= np.isin(CYCLES[name].place(local), places)
        if len(kept := np.flatnonzero(is_kept)[:count]) == count:
            break
        tried *= 2
    if kept[-1] >= count:
        skipped = " and ".join(f"{name}s" for name in usual)
        notes.append(f"The forecast skips the {skipped} that the data never have.")
    if not is_sure:
        notes.append(
            f"{time!r} names no time zone, so the forecast stays at {times.tz}, though some places "
            "with that offset change their clocks. Give the times a zone, as .dt.tz_convert does."
        )
    return times[kept], notes


def _usual_places(clock: Clock, seen: Times) -> dict[str, Integers]:
    """The weekdays and the hours that the data keep to, as a shop does to its opening times."""
    span, usual = np.ptp(seen.local).astype(np.int64), {}
    for name, part, whole in ("weekday", "day", "week"), ("hour", "hour", "day"):
        if not LENGTHS[part] % clock.step and span >= ROUNDS[name] * LENGTHS[whole]:
            places = np.unique(CYCLES[name].place(seen.local))
            if len(places) < len(CYCLES[name].labels):
                usual[name] = places
    return usual
