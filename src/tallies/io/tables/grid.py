"""The cells under a header, as text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tallies.arrays import Booleans, Floats, Integers
from tallies.errors import InputError
from tallies.io.tables.header import HEAD_ROWS, Row, choose_columns, find_header, tidy
from tallies.io.tables.numbers import is_number, parse_all, proven_mark
from tallies.io.tables.request import Request
from tallies.text import plural

MAX_CELLS = 200_000_000
CAPTION_COLUMNS = 3
_REMARK = re.compile(r"^(# |\*|```)|: |( \S+){4}")

Record = tuple[int, Row]
"""A row that is not blank, after its number in the file."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of text. Each distinct text is held, and interpreted, once."""

    codes: Integers
    texts: list[str]

    @classmethod
    def of(cls, values: ArrayLike) -> "Cells":
        codes, texts = pd.factorize(np.asarray(values, dtype=object))
        return cls(codes, list(map(tidy, texts.tolist())))

    @cached_property
    def readings(self) -> dict[str, Floats]:
        """The value of each text under each decimal mark; NaN for what is no number."""
        return parse_all(self.texts)

    @cached_property
    def joined(self) -> str:
        """All the texts, so that one search can rule something out of a million of them."""
        return "\n".join(self.texts)

    def where(self, test: Callable[[str], object]) -> Booleans:
        """Which of the distinct texts pass a test."""
        return np.fromiter(map(test, self.texts), bool, len(self.texts))

    def __getitem__(self, rows: Booleans) -> "Cells":
        codes, kept = pd.factorize(self.codes[rows])
        return Cells(codes, [self.texts[code] for code in kept])


@dataclass(frozen=True)
class Layout:
    """What the first rows of a table show.

    Attributes:
        header: The header's cells.
        names: The columns to read, by position.
        sample: The first rows under the header.
    """

    header: Row
    names: Mapping[int, str]
    sample: Sequence[Record]

    @classmethod
    def find(cls, records: Iterator[Record], request: Request) -> "Layout":
        """Take the first rows off `records`, and find the header among them."""
        head = list(islice(records, HEAD_ROWS))
        position = find_header([row for _, row in head], request.roles)
        header, sample = head[position][1], head[position + 1 :]
        names = choose_columns(header, request)
        if not sample:
            raise InputError("There are no rows under the header.")
        return cls(header, names, sample)

    @cached_property
    def positions(self) -> list[int]:
        """The columns to read, and those in which a row of totals may have its caption."""
        first = self.sample[0][1][: len(self.header)]
        words = [position for position, cell in enumerate(first) if not is_number(cell)]
        return sorted({0, *words[:CAPTION_COLUMNS], *self.names})

    @cached_property
    def marks(self) -> dict[int, str]:
        """The decimal mark of each column whose first rows prove one."""
        texts: dict[int, list[str]] = {}
        for _, row in self.sample:
            for position, cell in enumerate(row):
                if any(map(str.isdecimal, cell)):
                    texts.setdefault(position, []).append(cell.strip())
        return {position: mark for position in texts if (mark := proven_mark(texts[position]))}


@dataclass(frozen=True, eq=False)
class Grid:
    """A table's cells, by the position of their column.

    Attributes:
        layout: The header and the columns to read.
        index: Each row's number in the file, named "line" or "row".
        cells: The columns of text.
        measured: Columns of decimal numbers that were converted as they were read.
        separator: What separates the cells of a text file.
    """

    layout: Layout
    index: pd.Index
    cells: Mapping[int, Cells]
    measured: Mapping[int, Floats] = field(default_factory=dict)
    separator: str | None = None

    def place(self, row: int) -> str:
        return f"{self.index.name} {self.index[row]}"

    def __getitem__(self, rows: Booleans) -> "Grid":
        return replace(
            self,
            index=self.index[rows],
            cells={position: cells[rows] for position, cells in self.cells.items()},
            measured={position: values[rows] for position, values in self.measured.items()},
        )


def gather(layout: Layout, rest: Iterable[Record], unit: str) -> Grid:
    """The grid of a table's rows, without footnotes and repeats of the header."""
    records = [record for record in chain(layout.sample, rest) if record[1] != layout.header]
    del records[_footnotes_start(records, layout.header) :]
    if not records:
        raise InputError("There are no rows under the header.")
    if len(records) * len(layout.positions) > MAX_CELLS:
        raise InputError(f"The table has more than {MAX_CELLS:,} cells; name the columns to read.")
    _check_lengths(records, len(layout.header))
    cells = {
        position: Cells.of([row[position] if position < len(row) else "" for _, row in records])
        for position in layout.positions
    }
    return Grid(layout, pd.Index([number for number, _ in records], name=unit), cells)


def _footnotes_start(records: Sequence[Record], header: Row) -> int:
    """Footnotes are lone cells at the end, which follow a blank row or read like a remark."""
    start = len(records)
    if sum(map(bool, header)) > 1:
        for position in range(len(records) - 1, 0, -1):
            number, row = records[position]
            filled = [cell for cell in row if cell.strip()]
            if len(filled) > 1 or is_number(filled[0]):
                break
            if number > records[position - 1][0] + 1 or _REMARK.search(filled[0]):
                start = position
    return start


def _check_lengths(records: Sequence[Record], width: int) -> None:
    """Refuse rows whose cells may have slipped into other columns.

    Some programs leave out, or add, empty cells at the end of a row, but then in many rows.
    """
    lengths = Counter(len(row) for _, row in records)
    if set(lengths) == {width}:
        return
    short = sum(count for length, count in lengths.items() if length < width)
    omits_ends = short > max(1, len(records) / 10)
    last_is_filled = all(row[-1].strip() for _, row in records if len(row) == width)
    for number, row in records:
        if len(row) < width and not omits_ends:
            fix = "Give every column a cell, even an empty one, or delete the line."
        elif len(row) > width and (
            "".join(row[width:]).strip()
            or not (last_is_filled or 2 * lengths[len(row)] > len(records))
        ):
            fix = "Put quotes around a value that holds the separator, or name the extra column."
        else:
            continue
        cells = plural(len(row), "cell")
        raise InputError(f"Line {number} has {cells}, but the header has {width}. {fix}")
