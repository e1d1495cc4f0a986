"""Times as whole numbers of steps. Numbers step by 1, and dates by their own spacing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats, Integers, without_rounding_error
from tallies.formula.expressions import BareColumn, Expression, States
from tallies.tables.table import Table
from tallies.tables.times import Instants, holds_numbers, times_of
from tallies.text import plural

DAY = 86_400_000_000  # microseconds
LENGTHS = {"week": 7 * DAY, "day": DAY, "hour": DAY // 24, "minute": 60_000_000, "second": 10**6}
FURTHEST = 2**30  # steps from the first time


class Clock(NamedTuple):
    """Where the steps fall.

    Attributes:
        unit: "number"; "month"; or microseconds on the "local" clock, for whole days and other
            steps that keep to it when summer time begins, or else on the "universal" one.
        first, step: In that unit.
        day: For months, the day that times fall on, from 0, or the month's last if it is shorter.
        hour: For months, the microseconds into that day.
    """

    unit: str
    first: int
    step: int
    day: int = 0
    hour: int = 0

    @classmethod
    def of(cls, time: Expression, table: Table, states: States) -> Clock:
        if not isinstance(time, BareColumn) or holds_numbers(table, time.name):
            return cls("number", int(_whole(time, table, states).min()), 1)
        local, universal = times_of(table, time.name)
        months, into = _months(local)
        monthly = cls("month", *_spacing(months), int((into // DAY).max()), int(into[0] % DAY))
        if (monthly.times((months - monthly.first) // monthly.step) == local).all():
            return monthly
        wall = cls("local", *_spacing(local.astype(np.int64)))
        elapsed = cls("universal", *_spacing(universal.astype(np.int64)))
        return wall if wall.step > elapsed.step or not wall.step % DAY else elapsed

    @property
    def interval(self) -> str:
        """A step in words, such as "day" or "3 months"."""
        count, name = self.step, "step"
        if self.unit == "month":
            count, name = (count, "month") if count % 12 else (count // 12, "year")
        elif self.unit != "number":
            name = next((name for name in LENGTHS if not count % LENGTHS[name]), "microsecond")
            count //= LENGTHS.get(name, 1)
        return name if count == 1 else plural(count, name)

    def steps(self, time: Expression, table: Table, states: States) -> Integers:
        """Each row's number of steps from the first time."""
        steps: Integers
        if self.unit == "number":
            counts = _whole(time, table, states)
            steps, off = (counts - self.first).clip(-FURTHEST, FURTHEST).astype(np.int64), False
        else:
            local, universal = times_of(table, time.title)
            times = universal if self.unit == "universal" else local
            ticks = _months(times)[0] if self.unit == "month" else times.astype(np.int64)
            steps = (ticks - self.first) // self.step
            off = self.times(steps) != times
        table.refuse(
            off | (np.abs(steps) >= FURTHEST),
            lambda row: time.describe(table, row, np.nan),
            f"the series moves on every {self.interval} from {self.label(0)}, for up to "
            f"{FURTHEST:,} steps. Round the times to such steps",
        )
        return steps

    def times(self, steps: Integers) -> NDArray[Any]:
        """The inverse of `steps`."""
        ticks = self.first + self.step * steps.astype(np.int64)
        if self.unit != "month":
            return ticks if self.unit == "number" else ticks.astype("datetime64[us]")
        start, end = ((ticks + n).astype("datetime64[M]").astype("datetime64[D]") for n in (0, 1))
        day = np.minimum(start + np.timedelta64(self.day, "D"), end - np.timedelta64(1, "D"))
        return day + np.timedelta64(self.hour, "us")

    def label(self, step: int) -> str:
        (time,) = self.times(np.array([step]))
        return str(time if self.unit == "number" else np.datetime_as_string(time, "auto"))


def _whole(time: Expression, table: Table, states: States) -> Floats:
    values = without_rounding_error(time.numbers(table, states))
    table.refuse(
        values != np.floor(values),
        lambda row: time.describe(table, row, values[row]),
        "a series needs whole numbers or dates. Count in smaller units, or use s()",
    )
    return values


def _months(times: Instants) -> tuple[Integers, Integers]:
    """Each time's month, and its microseconds into that."""
    months = times.astype("datetime64[M]")
    return months.astype(np.int64), (times - months).astype(np.int64)


def _spacing(ticks: Integers) -> tuple[int, int]:
    first = int(ticks.min())
    return first, int(np.gcd.reduce(ticks - first)) or 1
