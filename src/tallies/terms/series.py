"""What terms in time share: a value for every step of every series, and draws beyond them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats, Integers
from tallies.errors import InputError
from tallies.formula import limits
from tallies.formula.expressions import Expression
from tallies.tables.table import Table
from tallies.terms.base import Normals, State, Term, Training, indexed
from tallies.terms.clock import FURTHEST, Clock


class Series(Term):
    """A reversible Markov process. Each series has a value at every step of its own span."""

    role = "time"

    def __init__(self, subject: Expression, *, by: Expression | None = None) -> None:
        self.subject, self.by = subject, by

    @abstractmethod
    def transition(self, hyper: Floats, steps: int) -> tuple[Floats, Floats]:
        """The multiple of a value that is left so many steps later, and the sd of what is added."""

    @abstractmethod
    def new_series(self, hyper: Floats, normals: Normals) -> Floats:
        """The first values of a series that the fit never saw, (draw, step)."""

    def learn(self, data: Training) -> State:
        labels, clock = self.series_in(data), Clock.of(self.subject, data.table, self.states)
        if clock.unit == "number":  # the parameters are per unit, whichever times have rows
            clock = clock._replace(step=1)
        series = self.series_of(data.table, labels)
        steps = clock.steps(self.subject, data.table, self.states)
        first, last = np.full(len(labels), FURTHEST), np.zeros(len(labels), int)
        np.minimum.at(first, series, steps)
        np.maximum.at(last, series, steps)
        lengths = last - first + 1
        if lengths.max() < 2:
            raise InputError(f"{self.text} needs a series with two times or more. Leave it out.")
        if lengths.sum() > limits.STEPS:
            raise InputError(
                f"{self.text} would have {lengths.sum():,} steps, one every {clock.interval} with "
                f"the gaps; the limit is {limits.STEPS:,}. Count time in larger units, such as "
                f"days, or use s({self.subject.text})."
            )
        spans = {"first": first.tolist(), "lengths": lengths.tolist()}
        seen = len(np.unique(series.astype(np.int64) * FURTHEST + steps))
        gap = (lengths - 1).sum() / max(seen - len(labels), 1)  # the mean, between times with rows
        moves = f"{self.text} moves on every {clock.interval} from {clock.label(0)}."
        near = "Times that are a little off those steps count as the nearest."
        notes = [f"{moves} {near}"] if clock.slack else []
        return {"series": labels, "clock": list(clock), "gap": float(gap), "notes": notes, **spans}

    @cached_property
    def clock(self) -> Clock:
        return Clock(*self.state["clock"])

    @cached_property
    def first(self) -> Integers:
        return np.array(self.state["first"], np.int64)

    @cached_property
    def lengths(self) -> Integers:
        return np.array(self.state["lengths"], np.int64)

    @property
    def size(self) -> int:
        return int(self.lengths.sum())

    def place(self, table: Table) -> tuple[Integers, Floats]:
        series = self.series_of(table, self.series)
        steps = self.clock.steps(self.subject, table, self.states)
        known = series.clip(max=len(self.series) - 1)
        into, lengths = steps - self.first[known], self.lengths[known]
        seen = (series == known) & (into >= 0) & (into < lengths)
        beyond = self.size + (2 * series.astype(np.int64) + 1) * FURTHEST + steps
        return indexed(np.where(seen, np.cumsum(self.lengths)[known] - lengths + into, beyond))

    def cells(self) -> Iterator[tuple[NDArray[Any], slice]]:
        for first, length, end in zip(
            self.first, self.lengths, np.cumsum(self.lengths), strict=True
        ):
            yield self.clock.times(first + np.arange(length)), slice(end - length, end)

    def unseen(self, cells: Integers, values: Floats, hyper: Floats, normals: Normals) -> Floats:
        series, steps = np.divmod(cells - self.size, 2 * FURTHEST)
        drawn, ends = np.empty((len(values), len(cells))), np.cumsum(self.lengths)
        for one in np.unique(series).tolist():
            if one < len(ends):
                first, known = self.first[one], values[:, ends[one] - self.lengths[one] : ends[one]]
            else:
                first, known = 0, self.new_series(hyper, partial(normals, one, 0))
            before = self._path(known[:, 0], hyper, partial(normals, one, 1))
            after = self._path(known[:, -1], hyper, partial(normals, one, 2))
            for at in np.flatnonzero(series == one):
                into = int(steps[at] - FURTHEST - first)
                past = into - known.shape[1] + 1
                drawn[:, at] = (
                    before(-into) if into < 0 else after(past) if past > 0 else known[:, into]
                )
        return drawn

    def _path(self, start: Floats, hyper: Floats, normals: Normals) -> Callable[[int], Floats]:
        """The process any number of steps on from a value, without the steps between.

        It jumps to 1, 2, 4, ... and then fills in by halves, each midpoint given its two ends. So a
        step has the same draws whichever others are asked for, and a far one costs little.
        """

        @cache
        def at(step: int) -> Floats:
            if not step:
                return start
            half = step & -step
            if half == step:
                carry, sd = self.transition(hyper, step - step // 2)
                return carry * at(step // 2) + sd * normals(step)
            carry, sd = self.transition(hyper, half)
            share = 1 / (1 + carry**2)
            ends = at(step - half) + at(step + half)
            return share * carry * ends + sd * np.sqrt(share) * normals(step)

        return at
