"""The arrays that a likelihood sees, and what their columns mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.design.matrices import Indexed, Matrix, dense, in_single, some_rows
from tallies.terms.matrices import TermRows


class LevelTerm(NamedTuple):
    """The contrasts of a factor, or of an interaction with one.

    Attributes:
        distances: (level or cell, column): turns their standardised coefficients into each level's
            distance from the levels' mean, which is the same whatever the reference and coding.
    """

    columns: list[int]
    distances: Floats


@dataclass(frozen=True, eq=False)
class Columns:
    """The coefficients of one linear predictor, or of one group term.

    Matrices hold standardised columns: products of centred and scaled variables, which span the
    same space as the columns that the formula names.

    Attributes:
        names: The formula's column names. "Intercept" comes first where there is one, and its
            standardised column is all ones; every other column is then centred.
        to_user: Turns coefficients of the standardised columns into the user's units, as
            `to_user @ coefficients`.
        levels: The terms that compare three levels or more.
    """

    names: tuple[str, ...]
    to_user: Floats
    levels: tuple[LevelTerm, ...] = ()

    @property
    def has_intercept(self) -> bool:
        """A group term's names may start with a level or a predictor, as `hurdle:Intercept`."""
        return bool(self.names) and self.names[0].rpartition(":")[2] == "Intercept"


@dataclass(frozen=True, eq=False)
class GroupTerm:
    """Effects that vary by one grouping factor and may be correlated with each other.

    `(1 + x | g)` is one term of two columns. `(1 + x || g)` is two terms of one column, and
    `(1 | a/b)` is the terms `a` and `a:b`.

    Attributes:
        loadings: The weight with which the effects enter each linear predictor that they enter.
    """

    factor: str
    labels: tuple[str, ...]
    columns: Columns
    loadings: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked rows, as float arrays with the row on the last axis.

    Attributes:
        outcome: Successes, counts, or each rating's position from 0. Zeros in new data. Counts
            in categories alone have a further axis, and are (row, level).
        trials: Ones where the formula names none.
        weights: How many observations each row stands for.
        offset: Added to the linear predictor of the mean; None where there is none.
        compact: Standardised columns of each linear predictor, dense or indexed.
        groups: One entry per group term, whose cells are its groups.
        extras: Any further arrays that the support reads from the training data.
        conditions: Those that it reads from new data too, such as the bounds of `trunc()`.
        terms: One entry per other term with a prior of its own.
    """

    outcome: Floats
    trials: Floats
    weights: Floats
    offset: Floats | None
    compact: Mapping[str, Matrix]
    groups: tuple[TermRows, ...]
    extras: Mapping[str, Floats] = frozendict()
    conditions: Mapping[str, Floats] = frozendict()
    terms: tuple[TermRows, ...] = ()

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        """The number of columns in all the matrices."""
        return sum(map(len, self.compact.values()))

    def matrix(self, predictor: str = "mean") -> Floats:
        """A predictor's columns written out in full, (column, row)."""
        return dense(self.compact[predictor])

    def known(self) -> list[Any]:
        """Every array over the rows but the outcome, trials, weights and standardised columns."""
        arrays = [array for each in self.extras.values() for array in np.atleast_2d(each)]
        arrays += [*self.conditions.values(), *([] if self.offset is None else [self.offset])]
        for term in (*self.groups, *self.terms):
            arrays += [term.index, *term.matrix]
        return arrays

    @cached_property
    def narrow(self) -> dict[str, Matrix]:
        """As `compact`. One row will do for a further predictor that is the same in all of them."""
        varying = {"mean"}.union(*(term.loadings for term in (*self.groups, *self.terms)))
        narrow = dict(self.compact)
        for name, matrix in narrow.items():
            is_lone = name not in varying and len(matrix) == 1
            if is_lone and not isinstance(matrix, Indexed) and (matrix == 1).all():
                narrow[name] = matrix[:, :1]
        return narrow

    def in_single(self) -> Rows:
        """With the arrays that every likelihood reads in single precision."""
        return replace(
            self,
            outcome=in_single(self.outcome),
            trials=in_single(self.trials),
            weights=in_single(self.weights),
            compact={name: in_single(matrix) for name, matrix in self.compact.items()},
            groups=tuple(replace(each, matrix=in_single(each.matrix)) for each in self.groups),
        )

    def __getitem__(self, rows: slice | Integers) -> Rows:
        def pick(array: Any) -> Any:
            return some_rows(array, rows)

        def picked(terms: tuple[TermRows, ...]) -> tuple[TermRows, ...]:
            return tuple(TermRows(pick(x.index), pick(x.matrix), x.loadings, x.term) for x in terms)

        return Rows(
            self.outcome[rows],
            pick(self.trials),
            pick(self.weights),
            None if self.offset is None else pick(self.offset),
            {name: pick(matrix) for name, matrix in self.compact.items()},
            picked(self.groups),
            {name: pick(array) for name, array in self.extras.items()},
            {name: pick(array) for name, array in self.conditions.items()},
            picked(self.terms),
        )
