"""The functions of dates: weekday(), month(), hour() and years()."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats, Integers
from tallies.formula.expressions import BareColumn, Expression, States
from tallies.formula.transforms import State, Summarise
from tallies.tables.column import Column
from tallies.tables.table import Table
from tallies.tables.times import Instants, holds_numbers, times_of

YEAR = np.timedelta64(31_556_952, "s")  # the calendar's average
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


class Cycle(NamedTuple):
    """Labels in calendar order, each time's place among them, and the first one's number."""

    labels: tuple[str, ...]
    place: Callable[[Instants], Integers]
    first: int


def weekdays(times: Instants) -> Integers:
    return (times.astype("datetime64[D]").astype(np.int64) + 3) % 7  # 1970 began on a Thursday


def _months(times: Instants) -> Integers:
    return times.astype("datetime64[M]").astype(np.int64) % 12


def _hours(times: Instants) -> Integers:
    return times.astype("datetime64[h]").astype(np.int64) % 24


CYCLES = {
    "hour": Cycle(tuple(map(str, range(24))), _hours, 0),
    "month": Cycle(MONTHS, _months, 1),
    "weekday": Cycle(WEEKDAYS, weekdays, 1),
}


@dataclass(frozen=True, eq=False)
class OfDates(Expression):
    """A function whose one operand is a column of dates."""


@dataclass(frozen=True, eq=False)
class Calendar(OfDates):
    """Labels in calendar order; in arithmetic, their numbers."""

    cycle: Cycle

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        return self.column(table, states).values + float(self.cycle.first)

    def column(self, table: Table, states: States) -> Column:
        places = self.cycle.place(times_of(table, self.names[0]).local)
        return Column.of_labels(places, self.cycle.labels, "ordered")


@dataclass(frozen=True, eq=False)
class Epoch(OfDates):
    """Years since 1970. With `or_numbers`, a column of numbers is taken as it is."""

    or_numbers: bool = False

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        (name,) = self.names
        if self.or_numbers and holds_numbers(table, name):
            return table.numbers(name)
        return (times_of(table, name).local - np.datetime64(0, "s")) / YEAR


def measured(expression: Expression) -> Expression:
    """An expression as numbers, where dates count in years."""
    if not isinstance(expression, BareColumn):
        return expression
    return Epoch(f"measured({expression.text})", (expression,), True)


@dataclass(frozen=True)
class SinceFirst:
    """x less its smallest value in the training data."""

    fields = ()

    def learn(self, summarise: Summarise) -> State:
        return {"first": [min(summarise(lambda x, weights: float(x.min())))]}

    def apply(self, x: Floats, state: State) -> Floats:
        return x - state["first"][0]
