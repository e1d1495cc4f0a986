"""A series' data, its fitted mean and its forecast, time by time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.answers.intervals import band, thinned
from tallies.answers.linear import in_own_groups
from tallies.answers.observations import representatives
from tallies.answers.predict.forecast import future_rows
from tallies.answers.predict.periods import time_of
from tallies.answers.predict.prediction import needed_columns
from tallies.answers.quantity import Asked, Quantity, leading, level_chances
from tallies.answers.words import Measure
from tallies.arrays import BLOCK_CELLS, Floats, spans
from tallies.design import Rows, Table
from tallies.errors import InputError, unknown
from tallies.formula.expressions import named
from tallies.regression.record import Fitted
from tallies.terms.clock import Clock

DRAWS, MOST_SERIES = 500, 9
SHARE_AHEAD = 0.2  # of the time that was fitted, by default


class Period(NamedTuple):
    """Times, and the median and 95% interval of the average over each one's rows.

    A chance has its mean in place of its median.
    """

    times: NDArray[Any]
    band: Floats


class History(NamedTuple):
    """One series. `outcomes` bound single future outcomes, where those can be simulated."""

    label: str
    measure: Measure
    is_average: bool
    observed: Floats | None
    fitted: Period
    ahead: Period | None
    outcomes: Period | None


def has_history(fit: Fitted) -> bool:
    """Whether the model has a time, and its outcome has one average to draw along it."""
    return len(_drawn(fit)) == 1 and time_of(fit) is not None


def _drawn(fit: Fitted) -> Sequence[Quantity]:
    first = leading(fit, Asked())
    return level_chances(fit) if first.levels else [first]


def histories(fit: Fitted, by: str | None, steps: int | None) -> Iterator[History]:
    """Those of the first few values of `by`, or of all rows together.

    Without `steps`, a model that needs more than the time to go on has no forecast.
    """
    design, time, needed = fit.design, time_of(fit), needed_columns(fit)
    if time is None:
        future_rows(fit, 1, needed)  # which says what is lacking
    if by is not None and by not in design.recipe.variables:
        raise unknown("variable of the model", by, design.recipe.variables)
    table, when = design.table.take(representatives(design)), named(str(time))
    clock, quantities = Clock.of(when, table, {}), _drawn(fit)
    try:
        wanted = int(SHARE_AHEAD * len(np.unique(clock.steps(when, table, {})))) + 1
        frame = future_rows(fit, wanted if steps is None else steps, needed)
    except InputError:
        if steps is not None:
            raise
        frame = None
    ahead = None if frame is None else Table.read(frame, needed)

    def part(whole: Table, label: str) -> tuple[Table, Any]:
        codes, labels = whole.labels(by) if by else (np.zeros(len(whole), int), ("",))
        members = np.flatnonzero(np.array(labels)[codes] == label)
        return whole.take(members), members

    def stretch(quantity: Quantity, rows: Rows, own: Table, simulated: bool = False) -> Period:
        numbers, place = np.unique(clock.steps(when, own, {}), return_inverse=True)
        return Period(clock.times(numbers), _by_time(fit, quantity, rows, place, simulated))

    labels = np.array(table.labels(by)[1])[np.unique(table.labels(by)[0])] if by else [""]
    is_plain = not design.recipe.levels
    for label, quantity in product(labels[: max(MOST_SERIES // len(quantities), 1)], quantities):
        own, members = part(table, label)
        rows, future, outcomes = design.rows[members], None, None
        if ahead is not None and (by is None or by in ahead.names):
            later = part(ahead, label)[0]
            new = design.recipe.apply(later).rows
            future = stretch(quantity, new, later)
            counted = is_plain and not design.recipe.model.trials and not fit.family.support.bounded
            if counted and len(new) == len(future.times):
                outcomes = stretch(quantity, new, later, simulated=True)
        fitted, sizes = stretch(quantity, rows, own), rows.weights * rows.trials
        observed = quantity.observed(rows) if design.recipe.support.observed else None
        if observed is not None:
            sums = pd.DataFrame({"y": observed * sizes, "n": sizes})
            sums = sums.groupby(clock.steps(when, own, {})).sum()
            observed = (sums["y"] / sums["n"]).to_numpy()
        is_average = bool(rows.weights.sum() > len(fitted.times))
        yield History(str(label), quantity.measure, is_average, observed, fitted, future, outcomes)


def _by_time(fit: Fitted, quantity: Quantity, rows: Rows, place: Any, simulated: bool) -> Floats:
    parameters, rng = thinned(fit.parameters, DRAWS), np.random.default_rng(0)
    weights = rows.weights * rows.trials
    rows = replace(rows, weights=weights / np.bincount(place, weights)[place])
    sums = np.zeros((place.max() + 1, len(parameters)))
    for span in spans(len(rows), 8 * BLOCK_CELLS // len(parameters)):
        block = rows[span]
        linear = in_own_groups(parameters, block, 0)
        values = (
            fit.family.simulate(linear, block.trials, rng)
            if simulated
            else quantity.on(block).mean(linear)
        )
        np.add.at(sums, place[span], (values * block.weights).T)
    found = band(sums)
    if quantity.measure.bounded:
        found[0] = sums.mean(axis=1)
    return found
