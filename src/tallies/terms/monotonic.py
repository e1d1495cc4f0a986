"""mo(x): an ordered predictor whose effect only rises or only falls (Bürkner, Charpentier 2020)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.errors import InputError, listing
from tallies.formula import limits
from tallies.formula.expressions import Expression
from tallies.formula.matching import encode
from tallies.formula.transforms import require
from tallies.tables.column import are_numbers, label_of
from tallies.tables.table import Table
from tallies.terms.base import State, Term, Training, indexed
from tallies.terms.parameters import Coefficient, Hyperparameter, Shares
from tallies.terms.structures import Explicit, Structure


class Monotonic(Term):
    """The lowest level adds 0, and each step up adds its share of the whole effect."""

    use = "label"
    figure = "steps"
    guide = "mo is the effect from the lowest level to the highest, which the steps share."

    def __init__(self, subject: Expression, *, levels: Any = None) -> None:
        require(isinstance(levels, list | tuple | None), "levels must be a list")
        self.subject, self._declared = subject, [label_of(each) for each in levels or ()]
        require(len(set(self._declared)) == len(self._declared), "its levels must all differ")

    def learn(self, data: Training) -> State:
        column = self.subject.column(data.table, self.states)
        seen = column.seen()
        levels = self._declared or list(column.labels if column.kind == "ordered" else seen)
        if not self._declared and column.kind != "ordered":
            if not are_numbers(seen):
                raise InputError(
                    f"{self.text} needs the order of {listing(seen)}. List them from lowest to "
                    f"highest, as in mo({self.subject.text}, levels=['low', 'medium', 'high'])."
                )
            levels.sort(key=float)
        if len(seen) < 2 or len(levels) > limits.MONOTONIC_LEVELS:
            raise InputError(
                f"{self.text} takes from 2 to {limits.MONOTONIC_LEVELS} levels, and has "
                f"{len(levels) if len(seen) > 1 else 1:,}. For a measurement, use s()."
            )
        return {"levels": levels}

    @property
    def size(self) -> int:
        return len(self.levels)

    def place(self, table: Table) -> tuple[Integers, Floats]:
        column = self.subject.column(table, self.states)
        return indexed(encode(self.subject.title, column, self.levels, table))

    def hyperparameters(self) -> Sequence[Hyperparameter]:
        whole = Coefficient(
            self.name, "coefficients" if self.predictor == "mean" else self.predictor
        )
        steps = [f"share({self.name})[{low}|{high}]" for low, high in pairwise(self.levels)]
        return [whole, Shares(steps)] if len(steps) > 1 else [whole]

    def structure(self) -> Structure:
        return Explicit(_effects)


def _effects(hyper: Floats) -> Floats:
    reached = np.cumsum(hyper[:, 1:-1], axis=1)
    ends = np.ones((len(hyper), 1))
    return hyper[:, :1] * np.hstack([0 * ends, reached, ends])
