"""The functions of dates: weekday(), month(), hour() and years()."""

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
    """Labels in calendar order, NumPy's unit for one, 1970's first place, and the first number."""

    labels: tuple[str, ...]
    unit: str
    at_epoch: int
    first: int

    def place(self, times: Instants) -> Integers:
        steps = times.astype(f"datetime64[{self.unit}]").astype(np.int64)
        return (steps + self.at_epoch) % len(self.labels)


CYCLES = {
    "hour": Cycle(tuple(map(str, range(24))), "h", at_epoch=0, first=0),
    "month": Cycle(MONTHS, "M", at_epoch=0, first=1),
    "weekday": Cycle(WEEKDAYS, "D", at_epoch=WEEKDAYS.index("Thursday"), first=1),
}


@dataclass(frozen=True, eq=False)
class OfDates(Expression):
    """A function whose one operand is a column of dates."""


@dataclass(frozen=True, eq=False)
class Calendar(OfDates):
    """Labels in calendar order; in arithmetic, their numbers.

    A column that is named by its text sets them, whatever the dates are.
    """

    cycle: Cycle

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        return self.column(table, states).values + float(self.cycle.first)

    def column(self, table: Table, states: States) -> Column:
        if self.text in table.columns:
            codes, labels = table.labels(self.text)
            places = np.array([self.cycle.labels.index(each) for each in labels], int)[codes]
        else:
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


def settable_names(expression: Expression) -> list[str]:
    """The columns that it reads, and any calendar of theirs, such as weekday(day)."""
    calendars = (part.text for part in expression.walk() if isinstance(part, Calendar))
    return [*expression.names, *calendars]


def holds_dates(expression: Expression, table: Table) -> bool:
    """Whether it is a column that holds no numbers, and so must be read as dates."""
    return isinstance(expression, BareColumn) and not holds_numbers(table, expression.name)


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
