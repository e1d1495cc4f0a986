"""Whether 1,234 is about one or about a thousand."""

from functools import partial

import numpy as np

from tallies.arrays import Booleans
from tallies.errors import InputError
from tallies.io.tables.cells import Cells
from tallies.io.tables.grid import HEAD_ROWS, Grid
from tallies.io.tables.numbers import MARKS


def decimal_mark(cells: Cells, numeric: Booleans, name: str, grid: Grid) -> str:
    """The decimal mark of the column `name`, whose texts are numbers where `numeric`.

    Raises:
        InputError: If no mark fits all its numbers, or both do and nothing tells them apart.
    """
    given, example = grid.request.decimal, partial(grid.example, cells)
    unfit = {mark: numeric & np.isnan(cells.readings[mark]) for mark in MARKS}
    fitting = [mark for mark in MARKS if not unfit[mark].any()]
    if given and given not in fitting:
        raise InputError(
            f"Column {name!r} has {example(unfit[given])}, which is no number with {given!r} as "
            "the decimal mark."
        )
    if not fitting:
        raise InputError(
            f"Column {name!r} mixes decimal commas ({example(unfit['.'])}) with decimal points "
            f"({example(unfit[','])}). Write all its numbers one way."
        )
    doubtful = numeric & (cells.readings["."] != cells.readings[","]) & ~unfit["."] & ~unfit[","]
    if given or not doubtful.any():
        return given or fitting[0]
    having = {mark: cells.matching(f".*[{mark}].*") for mark in MARKS}
    written = {mark for mark in MARKS if having[mark][doubtful].any()}
    clear = numeric & ~doubtful
    if len(fitting) == 1:
        # Beside 2,5 a lone 1.234 may be a slip, but beside 1.234,5 it is a thousand.
        if all(having[mark][clear].any() for mark in written):
            return fitting[0]
    elif written == {","}:
        if len(elsewhere := _proven_marks(grid)) == 1:
            return elsewhere.pop()
    elif written == {"."}:
        # What writes 987 with no decimals would write 12.5, not 12.500.
        like_thousands = clear.any() and cells.matching(".*0")[doubtful].any()
        elsewhere = _proven_marks(grid)
        if elsewhere == {"."} or not (elsewhere or like_thousands or grid.separator == ";"):
            return "."
    raise InputError(
        f"Column {name!r} has {example(doubtful)}, where the mark may stand for thousands or for "
        "decimals. Say which is the decimal mark, with --decimal . or --decimal ,"
    )


def _proven_marks(grid: Grid) -> set[str]:
    """The marks of the columns whose first rows are numbers under just one."""
    proven = set()
    for cells in map(Cells.of, grid.table.slice(0, HEAD_ROWS).columns):
        digits = cells.matching(r".*\d.*")
        fitting = {mark for mark in MARKS if not np.isnan(cells.readings[mark][digits]).any()}
        proven |= fitting if len(fitting) == 1 else set()
    return proven
