"""Rows of text, and the record of those that were passed over."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tallies.arrays import Booleans, Integers
from tallies.errors import InputError
from tallies.io.tables.cells import SPACES, Cells, tidy
from tallies.io.tables.request import Request

HEAD_ROWS, LISTED_SPANS = 200, 20
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula whose result was never stored
type Row = Sequence[str]


@dataclass(frozen=True, eq=False)
class FileGrid:
    """A file's cells, in a rectangle."""

    table: pa.Table
    index: pd.Index  # each row's number in the file, named "line" or "row"
    lengths: Integers  # how many cells each row had before it was padded
    request: Request
    separator: str | None = None
    shapes: Sequence[bytes] = ()  # where each line has words, if runs of spaces were taken as one
    names: Mapping[int, str] = field(default_factory=dict)  # the columns to read, by position
    notes: tuple[str, ...] = ()
    _cells: dict[int, Cells] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: Booleans) -> FileGrid:
        at = np.flatnonzero(rows)
        unbroken = len(at) and at[-1] - at[0] < len(at)
        table = self.table.slice(at[0], len(at)) if unbroken else self.table.filter(rows)
        return replace(self, table=table, index=self.index[rows], lengths=self.lengths[rows])

    def cells(self, position: int) -> Cells:
        known = self._cells.get(position)
        return known or self._cells.setdefault(position, Cells.of(self.table[position]))

    def rows(self, start: int = 0, count: int = HEAD_ROWS) -> list[Row]:
        columns = (map(tidy, each.to_pylist()) for each in self.table.slice(start, count).columns)
        return list(zip(*columns, strict=True))

    def holding(self, cells: Mapping[int, str]) -> Booleans:
        """Which rows have these texts at these positions."""
        found = np.ones(len(self), bool)
        for position, text in cells.items():
            if found.any():
                column = self.table[position] if found.all() else self.table[position].filter(found)
                found[found] = np.asarray(pc.equal(pc.utf8_trim(column, SPACES), text))
        return found

    def at(self, positions: Iterable[int]) -> Booleans:
        return np.bincount(np.fromiter(positions, int) % len(self), minlength=len(self)) > 0

    @cached_property
    def kept(self) -> Booleans:
        """The rows that the caller says are data."""
        return np.isin(self.index, self.request.keep)

    def without(self, rows: Booleans, what: str) -> FileGrid:
        """Pass over some rows, with a note. It quotes no cell, as it goes into reports."""
        if not (rows := rows & ~self.kept).any():
            return self
        return replace(self[~rows], notes=(*self.notes, passed_over(self.index[rows], what)))

    def doubt(self, rows: Booleans, what: str) -> None:
        """Refuse rows that may be data, and may be something else."""
        if (rows := rows & ~self.kept).any():
            lines, first = ",".join(_spans(self.index[rows])), int(rows.argmax())
            found = f"{self.index.name.title()} {self.index[first]} looks like {what}"
            text = shorten(", ".join(filter(None, self.rows(first, 1)[0])), 60)
            fix = f"Give --skip {lines} to drop such rows, or --keep {lines} to use them"
            raise InputError(f"{found}, but may be data: {text!r}. {fix}.")

    def example(self, cells: Cells, texts: Booleans) -> str:
        """The first cell that has one of some texts, and its place."""
        row = int(texts[cells.codes].argmax())
        return f"{cells.texts[cells.codes[row]].as_py()!r} on {self.index.name} {self.index[row]}"


def passed_over(lines: pd.Index, what: str) -> str:
    spans = _spans(lines)
    listed = ",".join(spans[:LISTED_SPANS]) + " and more" * (len(spans) > LISTED_SPANS)
    return f"Passed over {lines.name}{'s' * (len(lines) > 1)} {listed}: {what}."


def _spans(lines: pd.Index) -> list[str]:
    """Rising numbers as `--skip` takes them, such as 2 and 7-9."""
    runs = np.split(lines.to_numpy(), np.flatnonzero(np.diff(lines) > 1) + 1)
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs]
