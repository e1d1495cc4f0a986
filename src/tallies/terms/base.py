"""What a kind of term provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats, Integers
from tallies.formula.algebra import Term as PlainTerm
from tallies.formula.dates import holds_dates
from tallies.formula.expressions import Expression, States
from tallies.formula.matching import number_groups
from tallies.formula.term_calls import Use
from tallies.tables.table import Table
from tallies.tables.times import times_of
from tallies.terms.parameters import Hyperparameter, Sd
from tallies.terms.structures import Independent, Structure

type State = Mapping[str, Any]
"""What a term has learned, as numbers, text and lists of them. It is saved as JSON."""

type Normals = Callable[..., Floats]
"""A standard normal for each draw. The same whole numbers as arguments give the same ones."""


class Training(NamedTuple):
    """What a term learns from: merged rows with their weights, and `fit`'s `neighbours`."""

    table: Table
    weights: Floats
    neighbours: Any = None


class Term(ABC):
    """Values with a joint prior, which a matrix adds to a linear predictor.

    A formula's call gives the arguments of `__init__`: the first as an expression, `by` too, and
    the others as they are written. A `ValueError` there becomes an error in the formula.

    Attributes:
        name: As in its parameters' names, such as `s(x)`.
        text: The whole call.
        predictor: The part of the formulas that it stands in.
        loadings: Its weight in each linear predictor that it enters.
        state: What `learn` returned.
        use: What the subject's column must hold.
        role: How answers treat that column, if not as an ordinary predictor.
        figure: How the term is drawn.
        guide: How to read its parameters.
        needs_map: Whether it reads `neighbours`.
        is_noise: Whether its values may be all but independent, and so pass for the outcome's own
            noise. Its first hyperparameter is then their sd.
    """

    name: str
    text: str
    predictor = "mean"
    by: Expression | None = None
    state: State
    states: States
    loadings: Mapping[str, float]
    use: Use = "either"
    role: Literal["time", "index"] | None = None
    figure: Literal["curve", "noise", "steps", "ranks"] = "curve"
    needs_map = is_noise = False
    guide = ""

    def __init__(self, subject: Expression) -> None:
        self.subject = subject

    def learn(self, data: Training) -> State:
        """Sentences under the key "notes" are shown with the fit."""
        return {}

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of values."""

    @abstractmethod
    def place(self, table: Table) -> tuple[Integers, Floats]:
        """Each row's cell, and its columns as (column, row).

        The values lie cell after cell, `width` in each. A row gets its columns times its cell's
        values. A cell beyond the last is left to `unseen`.
        """

    @property
    def width(self) -> int:
        """The number of values in each cell."""
        return 1

    def hyperparameters(self) -> Sequence[Hyperparameter]:
        return [Sd(f"sd({self.name})")]

    def structure(self) -> Structure:
        """The values' prior, given the hyperparameters."""
        return Independent()

    def unseen(self, cells: Integers, values: Floats, hyper: Floats, normals: Normals) -> Floats:
        """Draws for distinct cells beyond the last, (draw, cell), given those of the others."""
        raise NotImplementedError

    def reads(self) -> Sequence[tuple[Expression, Use]]:
        by: list[tuple[Expression, Use]] = [(self.by, "label")] if self.by else []
        return [(self.subject, self.use), *by]

    def plain_terms(self, present: Collection[PlainTerm]) -> Sequence[PlainTerm]:
        """Ordinary terms that it needs beside it, given those that its predictor has."""
        return ()

    def owns(self, column: str) -> bool:
        """Whether an ordinary column is part of the term's curve."""
        return False

    def cells(self) -> Iterator[tuple[NDArray[Any], slice]] | None:
        """For figures, each series' points and its values there. None leaves that to the rows."""
        return iter([(np.array(self.levels), slice(None))]) if self.levels else None

    def positions(self, table: Table) -> NDArray[Any]:
        """Where each row lies along a figure's axis."""
        if holds_dates(self.subject, table):
            return times_of(table, self.subject.title).local
        return self.subject.numbers(table, self.states)

    def knowing(self, state: State, states: States) -> Self:
        """The term with what it has learned, and what the formula's transforms have."""
        term = copy(self)
        term.state, term.states = state, states
        return term

    def entering(self, prefix: str, loadings: Mapping[str, float]) -> Self:
        """One of the independent copies that a family with several such predictors takes."""
        term = copy(self)
        term.name, term.loadings = prefix + self.name, loadings
        return term

    @property
    def names(self) -> list[str]:
        """The columns that it reads."""
        return list(dict.fromkeys(name for each, _ in self.reads() for name in each.names))

    @property
    def parameter_names(self) -> list[str]:
        return [name for each in self.hyperparameters() for name in each.names]

    @property
    def levels(self) -> tuple[str, ...]:
        """The subject's labels in the order that the term gives them, if it has any."""
        return tuple(self.state.get("levels", ()))

    @property
    def series(self) -> tuple[str, ...]:
        """The labels of `by`; without it, one blank."""
        return tuple(self.state.get("series", [""]))

    def series_in(self, data: Training) -> list[str]:
        return self.by.column(data.table, self.states).seen() if self.by else [""]

    def series_of(self, table: Table, known: Sequence[str]) -> Integers:
        """Each row's position among the labels of `by`. New ones are numbered on from those."""
        if not self.by:
            return np.zeros(len(table), np.intp)
        return number_groups(self.by, self.by.column(table, self.states), known, table)


def indexed(cells: Integers) -> tuple[Integers, Floats]:
    """`Term.place` for rows that each get one value."""
    return cells, np.ones((1, len(cells)))
