"""Tables of plain values, which need no pandas to be written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

lazy import pandas as pd

from tallies.text import aligned

PART_ROWS = 50_000
_NUMBER = re.compile(r"[-+.,\de]*|-?inf")

Columns = dict[str, list[Any]]
"""Numbers, text, dates and truths by column. None is a missing value."""


@dataclass(frozen=True)
class OutputTable:
    """Rows in parts, so that a long table is written without being held whole. Read it once."""

    parts: Iterable[Columns]

    @classmethod
    def of_rows(cls, rows: Iterable[dict[str, Any]]) -> OutputTable:
        listed = list(rows)
        names = dict.fromkeys(name for row in listed for name in row)
        return cls([{name: [row.get(name) for row in listed] for name in names}])

    @classmethod
    def of_frames(cls, frames: Iterable[pd.DataFrame]) -> OutputTable:
        """The frames' columns, one frame under the other. Their index is left out."""
        return cls(
            _columns(frame.iloc[start : start + PART_ROWS])
            for frame in frames
            for start in range(0, max(len(frame), 1), PART_ROWS)
        )


def rows_of(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of a small frame, each starting with its index."""
    columns = _columns(frame.reset_index())
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def beside(data: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The input's columns and then the results', row by row. The results keep their names."""
    taken = set(data) | set(results)
    renamed = {}
    for name in set(data) & set(results):
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] += " (input)"
    frames = [data.rename(columns=renamed), results]
    return pd.concat([frame.reset_index(drop=True) for frame in frames], axis=1)


def as_text(part: Columns) -> str:
    """A table to read, with numbers to the right and labels to the left."""
    columns = [[name, *_cells(values)] for name, values in part.items()]
    sides = "".join(">" if all(map(_NUMBER.fullmatch, each[1:100])) else "<" for each in columns)
    return aligned(zip(*columns, strict=True), sides)


def _cells(values: list[Any]) -> list[str]:
    """A column's numbers share their decimals, enough for three digits of a typical one."""
    sizes = sorted(abs(value) for value in values[:1000] if isinstance(value, float) and value)
    whole = all(value.is_integer() for value in values if isinstance(value, float))
    exponent = int(f"{sizes[len(sizes) // 2]:e}".partition("e")[2] or 0) if sizes else 0
    decimals = 0 if whole else max(3 - exponent, 0)
    smallest = 10.0 ** (1 - decimals) if decimals else 0

    def number(value: float) -> str:
        fits = decimals < 9 and (smallest <= abs(value) < 1e15 or not value)
        return f"{value:.{decimals}f}" if fits else f"{value:.3g}"

    return [
        number(value) if isinstance(value, float) else "" if value is None else str(value)
        for value in values
    ]


def _columns(frame: pd.DataFrame) -> Columns:
    return {str(name): _plain(column) for name, column in frame.items()}


def _plain(column: pd.Series) -> list[Any]:
    if column.dtype.kind == "M" and column.dt.normalize().equals(column):
        return column.dt.date.where(column.notna(), None).tolist()
    values = column.astype(object).where(column.notna(), None).tolist()
    if column.dtype != object:
        return values
    # Parquet can hold lists and the like, which one cell can only show as text.
    return [
        value if isinstance(value, str | float | int | None) else str(value) for value in values
    ]
