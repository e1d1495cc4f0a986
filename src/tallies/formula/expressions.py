"""The arithmetic that a formula may ask for, as trees that evaluate themselves on a table."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Booleans, Floats
from tallies.formula import limits
from tallies.formula.transforms import State, Transform
from tallies.tables.column import Column
from tallies.tables.table import Table
from tallies.text import in_full

type States = Mapping[str, State]


@dataclass(frozen=True)
class Expression:
    """A value for each row. Expressions are equal when their text is."""

    text: str
    operands: tuple[Expression, ...] = field(compare=False)

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        """Floats or booleans, which need not be finite."""
        raise NotImplementedError

    def column(self, table: Table, states: States) -> Column:
        """The values, to be used as labels."""
        values = self.evaluate(table, states)
        return Column(values if values.dtype == bool else self.finite(values, table))

    def numbers(self, table: Table, states: States) -> Floats:
        """The values as finite floats."""
        return self.finite(self.evaluate(table, states).astype(float, copy=False), table)

    def walk(self) -> Iterator[Expression]:
        """Every part, each after its own parts."""
        for operand in self.operands:
            yield from operand.walk()
        yield self

    @property
    def names(self) -> list[str]:
        """The columns that it reads."""
        return list(
            dict.fromkeys(part.name for part in self.walk() if isinstance(part, BareColumn))
        )

    @property
    def title(self) -> str:
        """A column's own name, or else the text."""
        return self.name if isinstance(self, BareColumn) else self.text

    def describe(self, table: Table, row: int, value: float) -> str:
        """Its value in one row, and the values behind it, for a message."""
        sources = ", ".join(f"{name!r} is {table.show(name, row)}" for name in self.names)
        if isinstance(self, BareColumn):
            return sources
        return f"{self.text} is {in_full(value)}" + (f" ({sources})" if sources else "")

    def refuse(self, table: Table, bad: Booleans, values: Floats, rule: str) -> None:
        """`Table.refuse`, where what was found is one of its `values`."""
        table.refuse(bad, lambda row: self.describe(table, row, values[row]), rule)

    def finite(self, values: Floats, table: Table) -> Floats:
        """The values, unless a row has one that is not finite."""
        top = limits.MAGNITUDE
        if values.size and not -top <= values.min() <= values.max() <= top:
            largest = np.abs(np.atleast_2d(values)).max(axis=0)
            shown = values if values.ndim == 1 else largest
            rule = (
                f"it must be a finite number within ±{top:g}. Correct the value, make it "
                "missing to leave the row out, or change the formula"
            )
            self.refuse(table, ~(largest <= top), shown, rule)
        return values


@dataclass(frozen=True, eq=False)
class BareColumn(Expression):
    name: str

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        return table.numbers(self.name)

    def column(self, table: Table, states: States) -> Column:
        return table.columns[self.name]


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    value: float

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        return np.broadcast_to(self.value, len(table))


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    function: Callable[..., NDArray[Any]]

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        operands = [
            each.evaluate(table, states).astype(float, copy=False) for each in self.operands
        ]
        with np.errstate(all="ignore"):
            values = self.function(*operands)
        if values.dtype == bool:  # a comparison with NaN would pass for False
            for operand, numbers in zip(self.operands, operands, strict=True):
                operand.finite(np.where(np.isinf(numbers), 0, numbers), table)
        return values


@dataclass(frozen=True, eq=False)
class IsAmong(Expression):
    """Whether a value is among some labels."""

    labels: frozenset[str]

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        codes, labels = self.operands[0].column(table, states).coded
        return np.array([label in self.labels for label in labels], bool)[codes]


@dataclass(frozen=True, eq=False)
class Transformed(Expression):
    transform: Transform

    def evaluate(self, table: Table, states: States) -> NDArray[Any]:
        x = self.operands[0].numbers(table, states)
        with np.errstate(all="ignore"):
            return self.transform.apply(x, states[self.text])


def quoted(name: str) -> str:
    """A column's name as a formula would spell it."""
    return name if name.replace(".", "_").isidentifier() else f"`{name}`"


def named(name: str) -> BareColumn:
    return BareColumn(quoted(name), (), name)
