"""The raw columns that a model uses, and errors that name their rows."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Booleans, Floats, Integers
from tallies.errors import InputError
from tallies.tables.column import NUMBER, Column
from tallies.tables.inputs import find_columns, read_column, read_columns
from tallies.text import in_full

TRUTH = {"false": 0.0, "true": 1.0}


class RowError(InputError):
    """Some rows hold values that cannot be used. `rows` marks them."""

    rows: Booleans


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length.

    Attributes:
        input_index: The index of the table that the user gave.
        origin: Each row's position in that table; None where the rows are all of its rows.
        weights: For the merged rows of a Dask frame, how many observations each stands for.
        is_sample: Whether these are only a random sample of such rows.
    """

    columns: Mapping[str, Column]
    input_index: pd.Index
    origin: Integers | None = None
    weights: Floats | None = None
    is_sample: bool = False

    @classmethod
    def read(cls, data: Any, names: Collection[str]) -> Table:
        """Take the named columns from a pandas, polars or Arrow table, a dict or a `Table`."""
        if not isinstance(data, Table):
            return cls(*read_columns(data, names))
        find_columns(names, data.names)
        return replace(data, columns={name: data.columns[name] for name in names})

    def __len__(self) -> int:
        return len(self.input_index if self.origin is None else self.origin)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    @property
    def index(self) -> pd.Index:
        return self.input_index if self.origin is None else self.input_index[self.origin]

    def take(self, rows: slice | Integers) -> Table:
        if self.origin is not None:
            origin = self.origin[rows]
        else:
            origin = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, columns=columns, origin=np.asarray(origin), weights=weights)

    def detach(self, rows: Integers) -> Table:
        """Some rows, without anything that grows with the others, to be sent elsewhere."""
        taken = self.take(rows)
        columns = {name: column.trimmed() for name, column in taken.columns.items()}
        return replace(taken, columns=columns, input_index=taken.index, origin=None)

    def replace(self, name: str, values: Any) -> Table:
        """This table with one column set to a value, or to a value for each row."""
        column = read_column(name, values, len(self))
        return replace(self, columns={**self.columns, name: column})

    def incomplete(self) -> Booleans:
        """Which rows lack a value."""
        lacking = np.zeros(len(self), bool)
        for column in self.columns.values():
            if column.missing is not None:
                lacking |= column.missing
        return lacking

    def complete(self) -> Table:
        """The rows that lack no value."""
        return self.take(np.flatnonzero(~self.incomplete()))

    def labels(self, name: str) -> tuple[Integers, tuple[str, ...]]:
        """Each row's position among a column's labels (-1 if missing), and the labels."""
        return self.columns[name].coded

    def numbers(self, name: str) -> Floats:
        """A column as floats, NaN where missing. Text must spell numbers."""
        column = self.columns[name]
        if column.kind == "number":
            values = column.values.astype(float, copy=False)
            return values if column.missing is None else np.where(column.missing, np.nan, values)
        spelt = [
            float(label) if NUMBER.fullmatch(label) else TRUTH.get(label.casefold(), np.nan)
            for label in column.labels
        ]
        values = np.array([*spelt, np.nan])[column.values]
        rule = "it must be a number. Correct the value, or make it missing to leave the row out"
        self.refuse_values(name, np.isnan(values) & (column.values >= 0), rule)
        return values

    def show(self, name: str, row: int) -> str:
        """One value, for a message."""
        column = self.columns[name]
        value = column.values[row]
        return in_full(value) if column.kind == "number" else repr(column.labels[value])

    def refuse_values(self, name: str, bad: Booleans, rule: str) -> None:
        """`refuse`, where what was found is the value in one column."""
        self.refuse(bad, lambda row: f"{name!r} is {self.show(name, row)}", rule)

    def refuse(self, bad: Booleans, found: Callable[[int], str], rule: str) -> None:
        """Raise "<found> in row 7, but <rule>." for the earliest of the `bad` rows, if any."""
        if not bad.any():
            return
        rows = np.flatnonzero(bad)
        origin = rows if self.origin is None else self.origin[rows]
        index, position = self.input_index, int(origin.min())
        label = index[position : position + 1].tolist()[0]
        place = f"line {label}" if index.name == "line" else f"row {label!r}"
        error = RowError(f"{found(int(rows[origin.argmin()]))} in {place}, but {rule}.")
        error.rows = bad
        raise error
