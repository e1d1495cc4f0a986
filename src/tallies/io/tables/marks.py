"""The marks in and around numbers: whether 1,234 is about one or a thousand; 12% and $5."""

import numpy as np
import pyarrow.compute as pc

from tallies.arrays import Booleans
from tallies.errors import InputError
from tallies.io.tables.cells import MARKS, Cells
from tallies.io.tables.grid import HEAD_ROWS, FileGrid

MOST_LEVELS_WITH_A_UNIT = 8
_DECORATED = r"([-−]?)([$€£¥₹]?) ?([-−]?\d[\d.,' ]*?) ?([%$€£¥₹]|[A-Za-zµμ°][\w/]{0,7})?"


def decimal_mark(cells: Cells, numeric: Booleans, name: str, grid: FileGrid) -> str:
    """The decimal mark of the column `name`, whose texts are numbers where `numeric`."""
    given = grid.request.decimal
    unfit = {mark: numeric & np.isnan(cells.readings[mark]) for mark in MARKS}
    fitting = [mark for mark in MARKS if not unfit[mark].any()]
    if not fitting or (given and given not in fitting):
        found = " and ".join(grid.example(cells, unfit[mark]) for mark in given or MARKS)
        cause = f"is no number with {given!r} as the decimal mark" if given else "mix decimal marks"
        raise InputError(f"Column {name!r} has {found}, which {cause}. Write its numbers one way.")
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
    elif written == {","} and len(elsewhere := _proven_marks(grid)) == 1:
        return elsewhere.pop()
    elif written == {"."}:
        # What writes 987 with no decimals would write 12.5, not 12.500.
        like_thousands = clear.any() and cells.matching(".*0")[doubtful].any()
        elsewhere = _proven_marks(grid)
        if elsewhere == {"."} or not (elsewhere or like_thousands or grid.separator == ";"):
            return "."
    found = f"Column {name!r} has {grid.example(cells, doubtful)}, where the mark may stand for"
    raise InputError(f"{found} thousands or decimals. Give --decimal . or --decimal ,")


def _proven_marks(grid: FileGrid) -> set[str]:
    """The marks of the columns whose first rows are numbers under just one."""
    heads = map(Cells.of, grid.table.slice(0, HEAD_ROWS).columns)
    columns = ((cells.readings, cells.matching(r".*\d.*")) for cells in heads)
    fitting = ([x for x in MARKS if not np.isnan(read[x][rows]).any()] for read, rows in columns)
    return {marks[0] for marks in fitting if len(marks) == 1}


def without_symbol(grid: FileGrid, at: int) -> tuple[Cells, int]:
    """Take off a currency or percent sign that every value has. Also gives what to divide by."""
    missing = (cells := grid.cells(at)).among(grid.request.missing_numbers)
    if not np.isnan(cells.amounts).all() or not cells.matching(_DECORATED)[~missing].all():
        return cells, 1
    bare = Cells(cells.codes, pc.replace_substring_regex(cells.texts, f"^{_DECORATED}$", r"\1\3"))
    present = cells.texts.filter(~missing)
    symbols = pc.replace_substring_regex(present, f"^{_DECORATED}$", r"\2\4").unique().to_pylist()
    symbol = symbols[0] if len(symbols) == 1 and not np.isnan(bare.amounts[~missing]).any() else ""
    if len(symbol) == 1 and not symbol.isalpha():
        return bare, 100 if symbol == "%" else 1
    if symbol and len(present.unique()) > MOST_LEVELS_WITH_A_UNIT:
        found = f"Column {grid.names[at]!r} has a unit, as in {present[0].as_py()!r}"
        raise InputError(f"{found}. Remove {symbol!r}; or, for labels, put its name in C(...).")
    return cells, 1
