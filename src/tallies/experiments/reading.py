"""An experiment's table, read into its arms, its segments and its measure."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Floats, Integers
from tallies.design import label_of
from tallies.design.sheet import Sheet
from tallies.distributions import checks
from tallies.errors import InputError, listing, unknown
from tallies.experiments.days import day_numbers, likely_days, ramp_of
from tallies.experiments.measures import (
    ArmMeasure,
    Conversions,
    CountMeasure,
    RatingMeasure,
    unit_scores,
)
from tallies.experiments.strata import MOST_ROWS, Strata
from tallies.experiments.sums import Sums, Units
from tallies.experiments.users import likely_user, numbered, without_crossovers
from tallies.formula.matching import gist
from tallies.tables.inputs import column_names
from tallies.tables.table import Table
from tallies.text import plural

MOST_ARMS, MOST_CELLS = 100, 4000
CONTROLS = "control ctrl placebo sham untreated baseline original old current holdout".split()  # noqa: SIM905
_STEADY = 0.98  # a split under which a common mix keeps this share of the data can bias little
SAME_MIX = (
    "The split between the arms changes with {}. Plain totals could mistake a change of rate for a "
    "lift, so every arm is given the same mix of them."
)
_FEWEST_RISES = 5  # of both counts in every arm, which chance seldom gives


@dataclass(frozen=True, eq=False)
class Readings:
    """What was seen. The control is the first of the arms.

    Attributes:
        column: The one that holds the arms.
        segments: The values of the `by` columns in each; one empty tuple if there are none.
        measure: Its sums are the effective ones, once every arm has the same mix of days.
        plain: The sums as they are in the table.
    """

    column: str
    arms: list[Any]
    segments: list[tuple[Any, ...]]
    measure: ArmMeasure
    plain: Sums
    notes: list[str]


def observe(
    data: Any, roles: Mapping[str, Any], by: Sequence[str], control: Any, levels: Any, scores: Any
) -> Readings:
    """`roles` names the columns of the arm, the outcome, the weights, the user and the day."""
    roles = dict(roles)
    user, day = (_column_name(role, roles.pop(role)) for role in ("user", "day"))
    sheet = Sheet.read(data, {**roles, **{f"by {name}": name for name in by}})
    sheet = sheet.complete(roles, levels)
    others = [name for name in column_names(data) if name not in sheet.names.values()]
    users = None
    if name := likely_user(others) if user is None else user:
        users, ids = numbered(data, name)
        sheet, users = without_crossovers(sheet, name, _at_rows(users, name, sheet), ids, not user)
    codes, arms = _arms(sheet, control)
    cells, segments = _cells(sheet, by, codes, len(arms))
    measured = partial(_measure, sheet, cells, users, (len(segments), len(arms)), levels, scores)
    measure, units = measured(None)
    plain, size = measure.sums, measure.sums.size
    if empty := [arm for arm, total in zip(arms, size.sum(axis=0), strict=True) if not total]:
        raise InputError(f"The arm {listing(empty)} has no {measure.size_name}; leave it out.")
    if not (shared := size.all(axis=1)).any():
        raise InputError(f"No value of {listing(by)} has every arm, so none can compare them.")
    if not shared.all():
        lacking = (", ".join(map(str, segments[at])) for at in np.flatnonzero(~shared))
        sheet.notes.append(f"The overall result leaves out what lacks an arm: {listing(lacking)}.")
    if users is None and _are_running_totals(units):
        sheet.notes.append(
            "In every arm both counts rise from each row to the next. If they are running totals, "
            "this result counts them many times over: give only the last row of each arm."
        )
    if users is None and (strata := _strata(data, others, sheet, units, len(arms))):
        measure = _within(strata, measure, units, sheet)
    else:
        days = likely_days(data, others) if day is None else filter(None, [day])
        mixes = (_mix(data, name, bool(day), sheet, units, len(arms), users) for name in days)
        if (mix := next((each for each in mixes if each is not None), None)) is not None:
            measure, _ = measured(mix)
    notes = [*dict.fromkeys(sheet.notes), *measure.notes()]
    return Readings(sheet.names["arm"], arms, segments, measure, plain, notes)


def _column_name(role: str, given: Any) -> str | None:
    """None to guess it, and "" for no column."""
    return "" if given is False else checks.column_name(role, given)


def _at_rows(values: Any, name: str, sheet: Sheet) -> Any:
    """A column of the input, at the rows that are left."""
    if len(values) != len(sheet.table.input_index):
        raise InputError(f"{name!r} needs a value for each row.")
    return values if sheet.table.origin is None else values[sheet.table.origin]


def _mix(
    data: Any, name: str, given: bool, sheet: Sheet, units: Units, arms: int, users: Integers | None
) -> Floats | None:
    """What each row counts for, if the split changed with this column."""
    try:
        days = _at_rows(day_numbers(data, name), name, sheet)
        sheet.table.refuse(np.isnan(days) & given, lambda _: f"{name!r} is missing", "day needs it")
    except InputError:
        if given:
            raise
        return None  # a column that was not asked for causes no error
    if (ramp := ramp_of(days, units, arms, users)) is None:
        return None
    if not ramp.weights.any():
        sheet.notes.append(
            f"No {name!r} has every arm, so any change over time is taken for a lift."
        )
        return None
    left_out = f" Those that lack an arm are left out, with {ramp.unshared:.1%} of the users."
    sheet.notes.append(SAME_MIX.format(repr(name)) + left_out * bool(ramp.unshared))
    return ramp.weights


def _strata(
    data: Any, names: Sequence[str], sheet: Sheet, units: Units, arms: int
) -> Strata | None:
    """Those of a table that may hold sums, among its other columns."""
    roles = sheet.names.keys()
    if not {"trials", "events"} & roles or "weights" in roles or len(sheet.table) > MOST_ROWS:
        return None
    columns, rows = {}, sheet.table.origin
    for name in names:
        with suppress(InputError):  # a column that was not asked for causes no error
            column = Table.read(data, [name]).columns[name]
            columns[name] = column if rows is None else column.take(rows)
    return Strata.find(units.cells, arms, columns)


def _within(strata: Strata, measure: ArmMeasure, units: Units, sheet: Sheet) -> ArmMeasure:
    conversions, plain = isinstance(measure, Conversions), measure.sums
    (sums, left_out), names = strata.compared(units, plain, conversions), listing(strata.names)
    if left_out:
        rows = plural(left_out, "row")
        sheet.notes.append(f"Left out because their {names} lacks an arm: {rows}.")
    if (sums.size < plain.size * (1 if conversions else _STEADY)).any():
        sheet.notes.append(SAME_MIX.format(names))
    elif sums.dispersion(measure.variance())[1].any():
        sheet.notes.append(
            f"The arms are compared within each {names}, and the intervals allow for how much "
            "their lifts vary. If those are segments that really differ, give them as by."
        )
    return replace(measure, sums=sums)


def _are_running_totals(units: Units) -> bool:
    if units.sizes is None or units.cells.size > MOST_ROWS:
        return False
    order = np.argsort(units.cells, kind="stable")
    same = np.diff(units.cells[order]) == 0
    totals, sizes = (np.diff(each[order] * 1.0)[same] for each in (units.totals, units.sizes))
    enough = same.sum() >= _FEWEST_RISES * ((~same).sum() + 1)
    return bool(enough and (sizes > 0).all() and (totals >= 0).all() and totals.any())


def _arms(sheet: Sheet, control: Any) -> tuple[Integers, list[Any]]:
    codes, arms = sheet.labels("arm")
    if not 2 <= len(arms) <= MOST_ARMS:
        raise InputError(
            f"{sheet.names['arm']!r} has {plural(len(arms), 'value')}: {listing(arms)}. An "
            f"experiment has from 2 to {MOST_ARMS} arms."
        )
    first = position_of(control, arms) if control is not None else _likely_control(arms)
    if not first:
        return codes, arms
    order = [first, *(at for at in range(len(arms)) if at != first)]
    return np.argsort(order)[codes], [arms[at] for at in order]


def position_of(arm: Any, arms: Sequence[Any]) -> int:
    spelt = [gist(label_of(each)) for each in arms]
    if gist(label_of(arm)) not in spelt:
        raise unknown("arm", arm, arms)
    return spelt.index(gist(label_of(arm)))


def _likely_control(arms: Sequence[Any]) -> int:
    words = [gist(str(arm)).replace("_", " ").replace("-", " ").split() for arm in arms]
    return next((at for name in CONTROLS for at, each in enumerate(words) if name in each), 0)


def _cells(
    sheet: Sheet, by: Sequence[str], arms: Integers, count: int
) -> tuple[Integers, list[tuple[Any, ...]]]:
    if not by:
        return arms.astype(np.intp, copy=False), [()]
    codes, segments = np.zeros(arms.size, np.intp), list[tuple[Any, ...]]([()])
    for name in by:
        own, values = sheet.labels(f"by {name}")
        codes, seen = pd.factorize(codes * len(values) + own, sort=True)
        if seen.size * count > MOST_CELLS:
            raise InputError(
                f"{listing(by)} makes {seen.size:,} segments or more; with {count} arms the limit "
                f"is {MOST_CELLS // count:,}. Group the values."
            )
        segments = [(*segments[at // len(values)], values[at % len(values)]) for at in seen]
    return codes * count + arms, segments


def _measure(
    sheet: Sheet,
    cells: Integers,
    users: Integers | None,
    shape: tuple[int, int],
    levels: Any,
    scores: Any,
    mix: Floats | None,
) -> tuple[ArmMeasure, Units]:
    """With `mix`, each row counts so many times."""
    names, by_user = sheet.names, users is not None

    def summed(units: Units) -> Sums:
        if users is not None and (np.bincount(users).max() > 1 or units.copies is not None):
            return Sums.of(units.merged(users, mix), shape)
        return Sums.of(replace(units, copies=units.copied(mix)), shape)

    copies = sheet.whole("weights") * 1.0 if "weights" in names else None
    if "rating" in names:
        positions, labels, values = sheet.ratings(levels, scores)
        units = Units(cells, unit_scores(values)[positions], None, copies)
        places = cells * len(labels) + positions
        counts = np.bincount(places, units.copied(mix), np.prod(shape) * len(labels))
        name, table = f"mean {names['rating']}", counts.reshape(*shape, -1).astype(float)
        return RatingMeasure(name, summed(units), by_user, labels, values, table), units
    if scores is not None or (levels is not None and "events" in names):
        raise InputError(
            f"{'levels' if scores is None else 'scores'} is for ratings; leave it out."
        )
    if "events" in names:
        per = names.get("exposure", "row")
        units = Units(cells, *sheet.events(), copies)
        return CountMeasure(f"{names['events']} per {per}", summed(units), by_user), units
    name = " / ".join(names[role] for role in ("successes", "trials") if role in names)
    units = Units(cells, *sheet.successes(levels), copies)
    return Conversions(name, summed(units), by_user), units
