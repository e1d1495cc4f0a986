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
from tallies.formula.dates import weekdays
from tallies.formula.expressions import named
from tallies.regression.record import Fitted
from tallies.tables.inputs import notes_on
from tallies.tables.merging import distinct_rows
from tallies.tables.times import times_of
from tallies.tables.zones import on_same_clock
from tallies.terms.clock import Clock

MOST_ROWS = 1_000_000
WEEKS = 4  # of daily rows, after which a weekday that never came is taken not to count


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
    first = distinct_rows(codes, len(table))[1] if keys else np.zeros(1, np.intp)
    if len(first) * steps > MOST_ROWS:
        raise InputError(
            f"That forecast has {len(first) * steps:,} rows; the limit is {MOST_ROWS:,}. Ask for "
            "fewer steps, or give `predict` a part of the rows at a time."
        )
    first = first[np.lexsort([each[first] for each in codes[::-1]])] if keys else first
    times, is_sure = _next_times(clock, past, int(steps)), True
    if clock.unit == "universal":
        times, is_sure = on_same_clock(times, times_of(table, time), table.columns[time].zone)
    labels = {name: np.repeat(table.columns[name].take(first).to_list(), steps) for name in keys}
    rows = pd.DataFrame({**labels, time: times[np.tile(np.arange(steps), len(first))]})
    if not is_sure:
        rows.attrs["notes"] = [
            f"{time!r} names no time zone, so the forecast stays at {times.tz}, though some places "
            "with that offset change their clocks. Give the times a zone, as .dt.tz_convert does."
        ]
    return rows


def _recurs(table: Table, name: str, steps: Integers) -> bool:
    """Whether a column's labels go on side by side, rather than each in a stretch of its own."""
    spans = pd.Series(steps).groupby(table.labels(name)[0]).agg(["min", "max"])
    lengths = spans["max"] - spans["min"] + 1
    return bool(len(spans) == 1 or lengths.sum() > steps.max() + 1)


def _next_times(clock: Clock, past: Integers, count: int) -> Any:
    if clock.interval == "day" and past.max() >= 7 * WEEKS:
        days = clock.times(past.max() + 1 + np.arange(7 * count))
        return days[np.isin(weekdays(days), weekdays(clock.times(past)))][:count]
    return clock.times(past.max() + 1 + np.arange(count))
