"""Times as whole numbers of steps. Numbers and dates step by their own spacing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.arrays import Floats, Integers, without_rounding_error
from tallies.errors import InputError
from tallies.formula.dates import holds_dates
from tallies.formula.expressions import Expression, States
from tallies.tables.table import Table
from tallies.tables.times import Instants, Times, times_of
from tallies.text import plural

DAY = 86_400_000_000  # microseconds
LENGTHS = {"week": 7 * DAY, "day": DAY, "hour": DAY // 24, "minute": 60_000_000, "second": 10**6}
MONTH = 2_629_746 * 10**6  # the calendar's average
FURTHEST = 2**30  # steps from the first time
RHYTHM = 8  # times, fewer of which could lie near even steps by chance


class Clock(NamedTuple):
    """Where the steps fall.

    Attributes:
        unit: "number"; "month"; or microseconds on the "local" clock, for whole days and other
            steps that keep to it when summer time begins, or else on the "universal" one.
        first, step: In that unit.
        day: For months, the day that times fall on, from 0, or the month's last if it is shorter.
        hour: For months, the microseconds into that day.
        slack: The microseconds by which a time may miss its step, as when a holiday moves it.
    """

    unit: str
    first: int
    step: int
    day: int = 0
    hour: int = 0
    slack: int = 0

    @classmethod
    def of(cls, time: Expression, table: Table, states: States) -> Clock:
        if not holds_dates(time, table):
            numbers = np.unique(_whole(time, table, states))
            _refuse_packed_dates(time, numbers)
            return cls("number", *_spacing(numbers))
        local, universal = times = times_of(table, time.title)
        months, into = _months(local)
        monthly = cls("month", *_spacing(months), int((into // DAY).max()), int(into[0] % DAY))
        if (monthly.times((months - monthly.first) // monthly.step) == local).all():
            return monthly
        wall = cls("local", *_spacing(local.astype(np.int64)))
        elapsed = cls("universal", *_spacing(universal.astype(np.int64)))
        exact = wall if wall.step > elapsed.step or not wall.step % DAY else elapsed
        return next(_rhythms(times, exact.step), exact)

    @property
    def length(self) -> int:
        """Of a step, on average, in microseconds or as a number."""
        return self.step * (MONTH if self.unit == "month" else 1)

    @property
    def interval(self) -> str:
        """A step in words, such as "day" or "3 months"."""
        count = self.step
        if self.unit == "number":
            return "step" if count == 1 else f"{count:,}"
        if self.unit == "month":
            count, name = (count, "month") if count % 12 else (count // 12, "year")
        else:
            name = next((name for name in LENGTHS if not count % LENGTHS[name]), "microsecond")
            count //= LENGTHS.get(name, 1)
        return name if count == 1 else plural(count, name)

    def steps(self, time: Expression, table: Table, states: States) -> Integers:
        """Each row's number of steps from the first time."""
        steps: Integers
        if self.unit == "number":
            counts, off = np.divmod(_whole(time, table, states) - self.first, self.step)
            steps = counts.clip(-FURTHEST, FURTHEST).astype(np.int64)
        else:
            local, universal = times_of(table, time.title)
            steps, off = self.nearest(universal if self.unit == "universal" else local)
        for wrong, rule in (
            (np.abs(steps) >= FURTHEST, f"for up to {FURTHEST:,} steps"),
            (off != 0, "and has no value between its steps. Round the times to them"),
        ):
            table.refuse(
                wrong,
                lambda row: time.describe(table, row, np.nan),
                f"the series moves on every {self.interval} from {self.label(0)}, {rule}",
            )
        return steps

    def nearest(self, times: Instants) -> tuple[Integers, NDArray[Any]]:
        """Each time's nearest step, and whether it is too far from that."""
        since = (times - self.times(np.zeros(1, np.int64))).astype(np.int64)
        steps = (since + self.length // 2) // self.length
        return steps, np.abs((times - self.times(steps)).astype(np.int64)) > self.slack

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
    rule = "a series needs whole numbers or dates. Count in smaller units, or use s()"
    time.refuse(table, values != np.floor(values), values, rule)
    return values


def _refuse_packed_dates(time: Expression, numbers: Floats) -> None:
    """From 202312 to 202401 is one month, not 89 steps."""
    for form, digits in ("%Y%m", 2), ("%Y%m%d", 4):
        if numbers[0] < 1800 * 10**digits or numbers[-1] >= 2200 * 10**digits:
            continue
        dates = pd.to_datetime(numbers.astype(np.int64).astype(str), format=form, errors="coerce")
        if dates.notna().all() and np.ptp(numbers // 100):
            raise InputError(
                f"{time.title!r} holds dates as numbers, such as {numbers[0]:.0f}, which are not "
                f"evenly spaced. Write them as {dates[0]:%Y-%m-%d}, or use "
                f"pd.to_datetime(..., format={form!r})."
            )


def _rhythms(times: Times, finest: int) -> Iterator[Clock]:
    """Clocks of about the usual gap, on which each time is within a quarter step of its own."""
    local, universal = map(np.unique, times)
    if len(universal) < RHYTHM:
        return
    usual = np.median(np.diff(universal.astype(np.int64)))
    for length in MONTH, *LENGTHS.values():
        count = round(usual / length)
        if (step := count * length) <= finest:
            continue
        unit, own = ("universal", universal) if step % DAY and length < DAY else ("local", local)
        ticks = own.astype(np.int64)
        months, into = _months(own)
        phases = into if length == MONTH else ticks % step
        _, first, counts = np.unique(phases, return_index=True, return_counts=True)
        at = first[counts.argmax()]  # a time on the commonest day and hour
        clock = (
            Clock("month", int(months[at]), count, *divmod(int(into[at]), DAY), slack=step // 4)
            if length == MONTH
            else Clock(unit, int(ticks[at]), step, slack=step // 4)
        )
        steps, off = clock.nearest(own)
        if not off.any() and np.diff(steps).all():
            yield clock._replace(first=clock.first + int(steps[0]) * clock.step)


def _months(times: Instants) -> tuple[Integers, Integers]:
    """Each time's month, and its microseconds into that."""
    months = times.astype("datetime64[M]")
    return months.astype(np.int64), (times - months).astype(np.int64)


def _spacing(ticks: NDArray[Any]) -> tuple[int, int]:
    first = ticks.min()
    since = (ticks - first).clip(max=2**62).astype(np.int64)
    return int(first), int(np.gcd.reduce(since)) or 1
