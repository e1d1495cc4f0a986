"""s(x): a cubic spline whose curvature is penalised.

The straight line is an ordinary coefficient. What bends is a sum of columns that are orthogonal
to that line, with independent normal weights, whose sum of squares is the integral of the squared
second derivative (Wood, Generalized Additive Models, 2017, sections 5.3 and 5.8). The columns are
scaled so that the weights' sd is the typical distance of the curve from its line.
"""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats, Integers
from tallies.errors import InputError, listing
from tallies.formula import limits
from tallies.formula.algebra import Term as PlainTerm
from tallies.formula.calls import Factor
from tallies.formula.contrasts import ContrastScheme
from tallies.formula.dates import YEAR, holds_dates, measured
from tallies.formula.expressions import Expression
from tallies.formula.transforms import is_number, require
from tallies.tables.summaries import Histogram
from tallies.tables.table import Table
from tallies.tables.times import times_of
from tallies.terms.base import State, Term, Training

KNOTS = 30
FEWER_KNOTS = 10  # for each of so many curves that `KNOTS` would be slow
ROOM = 300  # the weights of all curves together, up to which each has `KNOTS`
SAMPLED = 5_000  # values of x from which the columns' scale is learned
DAY = np.timedelta64(1, "D")


class Smooth(Term):
    guide = "A curve is a line with its slope, and bends whose typical size is its sd."

    def __init__(
        self,
        subject: Expression,
        *,
        by: Expression | None = None,
        k: int | None = None,
        period: float | None = None,
    ) -> None:
        top = limits.SPLINE_COLUMNS
        require(k is None or (isinstance(k, int) and 3 <= k <= top), f"k must be from 3 to {top}")
        require(period is None or (is_number(period) and period > 0), "period must be above 0")
        self.subject, self.by, self.k, self.period = subject, by, k, period

    def plain_terms(self, present: Collection[PlainTerm]) -> Sequence[PlainTerm]:
        """The line; and with `by`, each curve's own line and level."""
        slope = Factor(f"slope(s({self.subject.text}))", measured(self.subject))
        own = [term[0] for term in present if len(term) == 1 and not term[0].contrast]
        slope = next((each for each in own if each.expression == self.subject), slope)
        if not self.by:
            return [] if self.period else [(slope,)]
        by = Factor(f"C({self.by.text})", self.by, ContrastScheme())
        has_level = any(len(term) == 1 and term[0].expression == self.by for term in present)
        return ([] if has_level else [(by,)]) + ([] if self.period else [(by, slope)])

    def owns(self, column: str) -> bool:
        """The line, unless the curve repeats; and with `by`, each curve's level."""
        subject = self.subject
        lines = [] if self.period else [f"slope(s({subject.text}))", subject.text, subject.title]
        if not self.by:
            return column in lines
        by = "|".join(map(re.escape, [f"C({self.by.text})", self.by.text, self.by.title]))
        level = rf"(?:{by})(?:\[(?:(?!\]:).)*\])?"
        slopes = "".join(f"|{level}:{x}|{x}:{level}|{x}" for x in map(re.escape, lines))
        return bool(re.fullmatch(level + slopes, column))

    def learn(self, data: Training) -> State:
        series, table = self.series_in(data), data.table
        dated = holds_dates(self.subject, table)
        x = self._x(table, dated)
        distinct = np.unique(x % self.period if self.period else x)
        if len(distinct) < 3:
            raise InputError(
                f"{self.text} needs 3 distinct values or more, and there are {len(distinct)}. "
                f"Use {self.subject.text} as an ordinary predictor."
            )
        count = min(self.k or np.clip(ROOM // len(series), FEWER_KNOTS, KNOTS), len(distinct))
        if count * len(series) > limits.COLUMNS:
            raise InputError(
                f"{self.text} would have {len(series):,} curves of {count} columns; the limit is "
                f"{limits.COLUMNS:,} columns. Lower k, or fit one curve and a group term."
            )
        knots = np.quantile(distinct, np.linspace(0, 1, count))
        step = -(-len(x) // SAMPLED)
        some = Histogram.of(np.append(x[::step], knots), np.append(data.weights[::step], 0 * knots))
        x, shares = some.values, (some.weights + 1e-3) / (some.weights + 1e-3).sum()
        columns, line = self._raw(x, knots), self._line(x, knots)
        root = np.sqrt(shares)
        explained = np.linalg.lstsq((line * root).T, (columns * root).T)[0].T
        scale = np.sqrt(np.square(columns - explained @ line).sum(axis=0) @ shares)
        numbers = {"knots": knots.tolist(), "line": explained.tolist(), "scale": float(scale)}
        return {"series": series, "dated": dated, **numbers}

    @property
    def width(self) -> int:
        return len(self.state["line"])

    @property
    def size(self) -> int:
        return self.width * len(self.series)

    def place(self, table: Table) -> tuple[Integers, Floats]:
        series = self.series_of(table, self.series)
        if by := self.by:
            table.refuse(
                series >= len(self.series),
                lambda row: by.describe(table, row, np.nan),
                f"{self.name} has curves only for {listing(self.series)}",
            )
        x, knots = self._x(table, self.state["dated"]), np.array(self.state["knots"], float)
        columns = self._raw(x, knots) - np.array(self.state["line"]) @ self._line(x, knots)
        return series, columns / self.state["scale"]

    def positions(self, table: Table) -> NDArray[Any]:
        """A curve that repeats is shown for its first period."""
        along = super().positions(table)
        if not self.period:
            return along
        period: Any = self.period
        if self.state["dated"]:
            period = np.timedelta64(round(period * (DAY / np.timedelta64(1, "us"))), "us")
        return along.min() + (along - along.min()) % period

    def _x(self, table: Table, dated: bool) -> Floats:
        """Dates count in days, which is then the unit of `period`."""
        if not dated:
            return self.subject.numbers(table, self.states)
        times_of(table, self.subject.title)
        return measured(self.subject).numbers(table, self.states) * (YEAR / DAY)

    def _raw(self, x: Floats, knots: Floats) -> Floats:
        if self.period:
            return _waves(2 * np.pi * (x / self.period % 1), len(knots) // 2)
        return _bends(_unit(x, knots), _unit(knots, knots))

    def _line(self, x: Floats, knots: Floats) -> Floats:
        """The shapes that have no curvature."""
        return np.ones((1, len(x))) if self.period else np.array([np.ones(len(x)), _unit(x, knots)])


def _unit(x: Floats, knots: Floats) -> Floats:
    return (x - knots[0]) / (knots[-1] - knots[0])


def _waves(angle: Floats, count: int) -> Floats:
    """Sines and cosines with the same integral of the squared second derivative."""
    turns = np.arange(1, count + 1)[:, None]
    return np.vstack([np.sin(turns * angle) / turns**2, np.cos(turns * angle) / turns**2])


def _bends(x: Floats, knots: Floats) -> Floats:
    """Natural cubic splines whose second derivatives are orthonormal. They go on as lines."""
    gaps = np.diff(knots)
    overlap = np.diag(gaps[:-1] + gaps[1:]) / 3 + np.diag(gaps[1:-1], -1) / 6
    second = np.pad(np.linalg.inv(np.linalg.cholesky(overlap)), ((0, 0), (1, 1)))
    left, right = second[:, :-1], second[:, 1:]
    summed = partial(np.cumulative_sum, axis=1, include_initial=True)
    slope = summed(gaps * (left + right) / 2)
    value = summed(gaps * slope[:, :-1] + gaps**2 * (left / 3 + right / 6))
    third = np.pad((right - left) / gaps, ((0, 0), (0, 1)))
    x = np.maximum(x, 0)  # all are zero up to the first knot
    at = np.searchsorted(knots, x, side="right") - 1
    past = x - knots[at]
    columns = third.take(at, axis=1) * (past / 6)
    for derivative in (second / 2, slope):
        columns += derivative.take(at, axis=1)
        columns *= past
    return columns + value.take(at, axis=1)
