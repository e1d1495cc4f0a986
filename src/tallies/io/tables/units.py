"""Units, written beside each number or in a row under the header."""

import re
from collections.abc import Collection

import numpy as np

from tallies.arrays import Booleans
from tallies.errors import InputError
from tallies.io.tables.grid import Cells, Grid
from tallies.io.tables.numbers import is_number

MOST_LEVELS_WITH_A_UNIT = 8
_DECORATED = re.compile(r"([-−]?)([$€£¥₹]?) ?([-−]?\d[\d.,' ]*?) ?([%$€£¥₹]|[^\W\d][\w/]{0,7})?")


def without_row_of_units(grid: Grid, missing: Collection[str]) -> Grid:
    """Drop a first row that has only words, and has them only above columns of numbers."""
    (number, first), *below = grid.layout.sample
    words = [position for position, cell in enumerate(first) if cell.strip() not in missing]
    if len(first) < 2 or not words or len(grid.index) < 3 or any(map(is_number, first)):
        return grid
    for position in words:
        cells = {row[position].strip() for _, row in below if position < len(row)}
        kinds = [is_number(cell) for cell in cells.difference(missing)]
        if 2 * sum(kinds) <= len(kinds):
            return grid
    return grid[grid.index != number]


def without_symbol(cells: Cells, missing: Booleans, name: str) -> tuple[Cells, int]:
    """Take off a currency or percent sign that every value has. Also gives what to divide by.

    Raises:
        InputError: If the column holds many numbers with some other unit.
    """
    texts, symbols = list(cells.texts), set()
    for code in np.flatnonzero(~missing):
        parts = _DECORATED.fullmatch(texts[code])
        if not parts or not (parts[2] or parts[4]) or not is_number(parts[1] + parts[3]):
            return cells, 1
        texts[code] = parts[1] + parts[3]
        symbols.add(parts[2] + (parts[4] or ""))
    if len(symbols) != 1:
        return cells, 1
    if len(symbol := symbols.pop()) == 1 and not symbol.isalpha():
        return Cells(cells.codes, texts), 100 if symbol == "%" else 1
    if np.count_nonzero(~missing) > MOST_LEVELS_WITH_A_UNIT:
        raise InputError(
            f"Column {name!r} holds numbers with a unit, such as {cells.texts[code]!r}. Remove "
            f"{symbol!r} from its cells; or, to use them as labels, write C(...) around its name."
        )
    return cells, 1
