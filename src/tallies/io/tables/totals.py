"""Rows that add up other rows, and so must not be counted with them."""

import re
from functools import partial

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.errors import InputError
from tallies.io.tables.grid import Cells, Grid
from tallies.io.tables.request import Request

_STEMS = ("tota", "sum", "somme", "gesamt", "overall", "合計", "合计", "总计", "합계", "итого")
_CAPTION = re.compile(rf"\b(sub|ins)?({'|'.join(_STEMS)})(ls?|les?|al|ux|me|a|summe|ergebnis)?\b")
_VAGUE_CAPTION = re.compile(r"$|all\b", re.IGNORECASE)
# Without a caption, a sum of fewer or smaller counts than these is too often a coincidence.
FEWEST_TERMS, FEWEST_TERMS_ALONE = 3, 8
SMALLEST_TOTAL = 20
LARGEST = 2**53


def without_totals(grid: Grid, request: Request) -> Grid:
    """Drop the rows that are called totals and add up. Refuse those that only may be totals."""
    numeric = [*grid.measured.values()] + [
        _amounts(grid.cells[position])
        for position, name in grid.layout.names.items()
        if position in grid.cells and request.may_be_numbers(name)
    ]
    called = _called_totals(grid)
    if 0 < 2 * called.sum() < len(called):
        columns = _telling(numeric, called)
        adding_up = [_are_running_totals(counts, called) for counts in columns]
        if adding_up and all(adding_up):
            return grid[~called]
        if any(adding_up) or _resemble_totals(columns, called):
            raise _doubt(grid, int(called.argmax()))
    columns = _telling(numeric, np.arange(len(called)) == len(called) - 1)
    vague = any(_VAGUE_CAPTION.match(cells.texts[cells.codes[-1]]) for cells in grid.cells.values())
    terms = FEWEST_TERMS if vague or len(columns) > 1 else FEWEST_TERMS_ALONE
    if columns and all(_ends_in_its_sum(counts, terms) for counts in columns):
        raise _doubt(grid, -1)
    return grid


def _called_totals(grid: Grid) -> Booleans:
    called = np.zeros(len(grid.index), bool)
    for cells in grid.cells.values():
        if any(map(cells.joined.lower().__contains__, _STEMS)):
            called |= cells.where(lambda text: _CAPTION.search(text.lower()))[cells.codes]
    return called


def _amounts(cells: Cells) -> Floats:
    """Each row's number under either decimal mark. As a count, 1.234 is over a thousand."""
    return np.fmax(*cells.readings.values())[cells.codes]


def _telling(numeric: list[Floats], rows: Booleans) -> list[Floats]:
    """The columns of counts, or else all, that have numbers in `rows`; with zeros in their gaps.

    Other columns are as likely to be averaged as to be summed.
    """
    filled = [
        np.where(abs(values) < LARGEST, values, 0)
        for values in numeric
        if np.all(abs(values[rows]) < LARGEST)
    ]
    return [values for values in filled if np.all(values == np.rint(values))] or filled


def _are_running_totals(counts: Floats, called: Booleans) -> bool:
    """Whether each called row is the sum of the block above it, or of the whole column."""
    running = np.cumsum(np.where(called, 0, counts))
    blocks = np.diff(running[called], prepend=0)
    equal = partial(np.isclose, counts[called], rtol=1e-11, atol=0)
    return bool(np.all(equal(blocks) | equal(running[-1])))


def _resemble_totals(columns: list[Floats], called: Booleans) -> bool:
    """Whether the called rows add up to the others, or are a stale total in the last row."""
    only_last = called[-1] and called.sum() == 1
    if only_last and any(counts[-1] > 2 * counts[:-1].max() > 0 for counts in columns):
        return True
    sums = [(counts[called].sum(), counts[~called].sum()) for counts in columns]
    return bool(sums) and all(
        rest >= SMALLEST_TOTAL and total in (rest, 2 * rest) for total, rest in sums
    )


def _ends_in_its_sum(counts: Floats, terms: int) -> bool:
    above = counts[:-1]
    enough = int(np.count_nonzero(above)) >= terms
    return enough and counts[-1] == above.sum() >= SMALLEST_TOTAL


def _doubt(grid: Grid, row: int) -> InputError:
    return InputError(
        f"{grid.place(row).capitalize()} looks like a row of totals, which would count the other "
        "rows twice. Delete it; or, if it is data, move it up and do not call it a total."
    )
