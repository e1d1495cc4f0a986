"""Large, regular text files, for which pandas' parser is several times faster than `gather`."""

import io
import re

import numpy as np
import pandas as pd

from tallies.io.tables.grid import Cells, Grid, Layout
from tallies.io.tables.header import tidy
from tallies.io.tables.request import Request
from tallies.io.tables.values import missing_numbers


def read_in_bulk(data: bytes, separator: str, layout: Layout, request: Request) -> Grid | None:
    """The grid of a file that has one full row of data on every line; None for any other."""
    (first, row), width = layout.sample[0], len(layout.header)
    if not separator.isascii() or len(row) != width:
        return None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    body = data.split(b"\n", first - 1)[-1].rstrip(b"\n")
    lines = body.count(b"\n") + 1
    last = body[body.rfind(b"\n") + 1 :].split(separator.encode())
    if sum(map(bool, last)) < min(2, width):  # perhaps a footnote
        return None
    # The parser refuses long rows but pads short ones, so the separators have to add up.
    if re.sub(rb'"[^"]*"', b"", body).count(separator.encode()) != lines * (width - 1):
        return None
    decimal, measured = _measured(layout, request)
    try:
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            header=None,
            dtype=dict.fromkeys(range(width), "S1")  # the cheapest way to have every cell counted
            | dict.fromkeys(layout.positions, "object")
            | dict.fromkeys(measured, "float64"),
            na_values={position: missing_numbers(request) for position in measured},
            keep_default_na=False,
            decimal=decimal,
            skipinitialspace=True,
        )
    except ValueError:
        return None
    if len(frame) != lines:
        return None
    grid = Grid(
        layout,
        pd.RangeIndex(first, first + lines, name="line"),
        {each: Cells.of(frame[each]) for each in layout.positions if each not in measured},
        {each: frame[each].to_numpy() for each in measured},
    )
    return None if _may_have_blank_rows(grid) or _may_repeat_header(grid) else grid


def _measured(layout: Layout, request: Request) -> tuple[str, list[int]]:
    """A decimal mark, and the columns of numbers whose first rows prove that they use it."""
    marks = {
        position: mark
        for position, mark in layout.marks.items()
        if position in layout.names
        and request.may_be_numbers(layout.names[position])
        and request.decimal in (None, mark)
    }
    decimal = max(marks.values(), default=".")
    return decimal, [position for position, mark in marks.items() if mark == decimal]


def _may_have_blank_rows(grid: Grid) -> bool:
    filled = [cells.where(bool)[cells.codes] for cells in grid.cells.values()]
    filled += [~np.isnan(values) for values in grid.measured.values()]
    return not np.any(filled, axis=0).all()


def _may_repeat_header(grid: Grid) -> bool:
    header = grid.layout.header
    return not grid.measured and all(
        tidy(header[position]) in cells.texts for position, cells in grid.cells.items()
    )
