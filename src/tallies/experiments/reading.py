"""An experiment's table, read into its arms, its segments and its measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Integers
from tallies.design import label_of
from tallies.design.sheet import Sheet
from tallies.errors import InputError, listing, unknown
from tallies.experiments.measures import Conversions, Counts, Measure, Ratings, unit_scores
from tallies.experiments.sums import Sums, Units
from tallies.formula.matching import gist
from tallies.text import plural

MOST_ARMS, MOST_CELLS = 100, 4000
CONTROLS = ("control", "ctrl", "placebo", "baseline", "original", "old", "current", "holdout")


@dataclass(frozen=True, eq=False)
class Observed:
    """What was seen. The control is the first of the arms.

    Attributes:
        segments: The values of the `by` columns in each; one empty tuple if there are none.
    """

    arms: list[Any]
    segments: list[tuple[Any, ...]]
    measure: Measure
    notes: list[str]


def observe(
    data: Any, roles: Mapping[str, Any], by: Sequence[str], control: Any, levels: Any, scores: Any
) -> Observed:
    """`roles` names the columns of the arm, the outcome and the user."""
    data, ids = _with_numbered_users(data, roles, by)
    sheet = Sheet.read(data, {**roles, **{f"by {name}": name for name in by}})
    sheet = sheet.complete([role for role in roles if role != "user"], levels)
    users = None
    if "user" in sheet.names:
        sheet, users = _without_crossovers(sheet, ids)
    codes, arms = _arms(sheet, control)
    cells, segments = _cells(sheet, by, codes, len(arms))
    measure = _measure(sheet, cells, users, (len(segments), len(arms)), levels, scores)
    size = measure.sums.size
    if empty := [arm for arm, total in zip(arms, size.sum(axis=0), strict=True) if not total]:
        raise InputError(f"The arm {listing(empty)} has no {measure.size_name}; leave it out.")
    if not (shared := size.all(axis=1)).any():
        raise InputError(f"No value of {listing(by)} has every arm, so none can compare them.")
    if not shared.all():
        lacking = (", ".join(map(str, segments[at])) for at in np.flatnonzero(~shared))
        sheet.notes.append(f"The overall result leaves out what lacks an arm: {listing(lacking)}.")
    return Observed(arms, segments, measure, sheet.notes + measure.notes())


def _with_numbered_users(data: Any, roles: Mapping[str, Any], by: Sequence[str]) -> tuple[Any, Any]:
    """A frame whose ids of text are replaced by positions among them, and those ids.

    Reading millions of ids as labels would spell and sort each one.
    """
    name = roles["user"]
    if not (isinstance(data, pd.DataFrame) and isinstance(name, str)):
        return data, None
    once = list(data.columns).count(name) == 1 and [*roles.values(), *by].count(name) == 1
    if not once or not pd.api.types.is_string_dtype(data[name]):
        return data, None
    codes, ids = pd.factorize(data[name].str.strip().replace("", None))
    return data.assign(**{name: np.where(codes < 0, np.nan, codes)}), ids


def _without_crossovers(sheet: Sheet, ids: Any) -> tuple[Sheet, Integers | None]:
    """The rows of users who saw one arm, and their users. A row without one is its own."""
    column = sheet.table.columns[sheet.names["user"]]
    users = pd.factorize(column.values)[0]
    if column.missing is not None:
        users[column.missing] = users.max() + 1 + np.arange(column.missing.sum())
    arms = sheet.table.labels(sheet.names["arm"])[0]
    last = np.empty(users.max() + 1, arms.dtype)
    last[users] = arms
    crossed = np.zeros(last.size, bool)
    crossed[users[last[users] != arms]] = True
    if not crossed.any():
        return sheet, users
    if not (kept := np.flatnonzero(~crossed[users])).size:
        raise InputError(f"Every {sheet.names['user']!r} is in two arms or more, so it is no user.")
    row, name = int(crossed[users].argmax()), sheet.names["user"]
    example = sheet.table.show(name, row) if ids is None else repr(ids[int(column.values[row])])
    sheet.notes.append(
        f"Left out for being in two arms or more: {plural(int(crossed.sum()), 'user')}, such as "
        f"{example}, with {plural(users.size - kept.size, 'row')}. Check how arms are assigned."
    )
    return sheet.take(kept), users[kept]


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
) -> Measure:
    def summed(totals: Any, sizes: Any) -> tuple[Sums, bool]:
        units = Units(cells, totals, sizes)
        if users is not None and np.bincount(users).max() > 1:
            units = units.merged(users)
        return Sums.of(units, shape), users is not None

    names = sheet.names
    if "rating" in names:
        positions, labels, values = sheet.ratings(levels, scores)
        counts = np.bincount(
            cells * len(labels) + positions, minlength=np.prod(shape) * len(labels)
        )
        sums = summed(unit_scores(values)[positions], None)
        return Ratings(f"mean {names['rating']}", *sums, labels, values, counts.reshape(*shape, -1))
    if scores is not None or (levels is not None and "events" in names):
        raise InputError(
            f"{'levels' if scores is None else 'scores'} is for ratings; leave it out."
        )
    if "events" in names:
        per = names.get("exposure", "row")
        return Counts(f"{names['events']} per {per}", *summed(*sheet.events()))
    name = " / ".join(names[role] for role in ("successes", "trials") if role in names)
    return Conversions(name, *summed(*sheet.successes(levels)))
