"""From a row for each order or review to a row for each item."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Floats, Integers
from tallies.design import Table, columns_used
from tallies.design.sheet import Sheet
from tallies.errors import InputError
from tallies.shrinkage.bursts import dispersion, whole_events
from tallies.shrinkage.rates import Counted, right_side
from tallies.shrinkage.stars import as_trials, whole_trials

COUNT, SIZE = "item's count", "item's size"


@dataclass(frozen=True, eq=False)
class Items:
    """Each item's counts and covariates, under its label.

    Attributes:
        table: The counts that update each item's prior. They need not be whole.
        whole: Whole counts that teach the same prior.
        sizes: The trials, exposure or ratings.
        span: The quantity at a rate of 0, and its rise up to a rate of 1.
    """

    table: Table
    whole: Table
    counted: Counted
    sizes: Floats
    size_name: str
    quantity: str
    notes: tuple[str, ...]
    span: tuple[float, float] = (0.0, 1.0)


def by_item(
    data: Any, roles: Mapping[str, Any], covariates: str | None, levels: Any, scores: Any
) -> Items:
    """`roles` names the columns of the item and the outcome."""
    used = [name for name in columns_used(f"`{COUNT}` ~ {right_side(covariates)}") if name != COUNT]
    sheet = Sheet.read(data, {**roles, **{f"covariate {name}": name for name in used}})
    sheet = sheet.complete(roles, levels)
    names, (codes, labels) = sheet.names, sheet.labels("item")
    index = pd.Index(labels, name=names["item"])
    columns = _covariates(sheet, codes, index, used)

    def with_counts(count: Floats, size: Floats) -> Table:
        return columns.replace(COUNT, count).replace(SIZE, size)

    if "rating" in names:
        positions, _, values = sheet.ratings(levels, scores)
        span = float(values.min()), float(np.ptp(values))
        weights = sheet.whole("weights") if "weights" in names else None
        sizes, means, trials = as_trials(codes, ((values - span[0]) / span[1])[positions], weights)
        tables = (
            with_counts(means * trials, trials),
            with_counts(*whole_trials(sizes, means, trials)),
        )
        counted, quantity = Counted(COUNT, SIZE, True), f"mean {names['rating']}"
        return Items(*tables, counted, sizes, "ratings", quantity, tuple(sheet.notes), span)

    proportions = "successes" in names
    rows = sheet.successes(levels) if proportions else sheet.events()
    count, size = (np.bincount(codes, each, len(index)) * 1.0 for each in rows)
    roles_of = ("successes", "trials") if proportions else ("events", "exposure")
    for role, total in zip(roles_of, (count, size), strict=True):
        if names.get(role) in used:
            columns = columns.replace(names[role], total)
    table = whole = with_counts(count, size)
    if not proportions and (ratio := dispersion(codes, *rows)) > 1:
        table = with_counts(count / ratio, size / ratio)
        whole = with_counts(*whole_events(count, size, ratio))
        sheet.notes.append(
            f"An item's rows vary {ratio:,.1f} times as much as chance alone would make them. The "
            "estimates allow for that."
        )
    counted = Counted(COUNT, SIZE, proportions)
    quantity = " / ".join(names[role] for role in roles_of if role in names)
    return Items(table, whole, counted, size, roles_of[1], quantity, tuple(sheet.notes))


def _covariates(sheet: Sheet, codes: Integers, index: pd.Index, used: list[str]) -> Table:
    """Each item's covariates. All of its rows that have a value must agree on it."""
    summed = {sheet.names.get(role) for role in ("successes", "trials", "events", "exposure")}
    columns = {}
    for name in set(used) - summed:
        column, chosen = sheet.table.columns[name], np.empty(len(index), np.intp)
        known = np.ones(codes.size, bool) if column.missing is None else ~column.missing
        chosen[codes] = np.arange(codes.size)
        chosen[codes[known]] = np.flatnonzero(known)
        if (differs := known & (column.values != column.values[chosen[codes]])).any():
            raise InputError(
                f"{name!r} differs between the rows of {str(index[codes[differs.argmax()]])!r}. A "
                "covariate describes an item, so it must be the same in all of its rows."
            )
        columns[name] = column.take(chosen)
    return Table(columns, index)
