"""Whether 1,234 is about one or about a thousand."""

from itertools import compress

import numpy as np

from tallies.arrays import Booleans
from tallies.errors import InputError
from tallies.io.tables.grid import Cells, Grid
from tallies.io.tables.numbers import MARKS


def decimal_mark(cells: Cells, numeric: Booleans, name: str, grid: Grid, given: str | None) -> str:
    """The decimal mark of the column `name`, whose texts are numbers where `numeric`.

    Raises:
        InputError: If no mark fits all its numbers, or both do and nothing tells them apart.
    """

    def example(among: Booleans) -> str:
        row = int(among[cells.codes].argmax())
        return f"{cells.texts[cells.codes[row]]!r} on {grid.place(row)}"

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
    unclear = list(compress(cells.texts, doubtful))
    clear = list(compress(cells.texts, numeric & ~doubtful))
    if len(fitting) == 1:
        # Beside 2,5 a lone 1.234 may be a slip, but beside 1.234,5 it is a thousand.
        if _marks_in(unclear) <= _marks_in(clear):
            return fitting[0]
    elif mark := _mark_of_table(unclear, clear, grid):
        return mark
    raise InputError(
        f"Column {name!r} has {example(doubtful)}, where the mark may stand for thousands or for "
        "decimals. Say which is the decimal mark, with --decimal . or --decimal ,"
    )


def _mark_of_table(unclear: list[str], whole: list[str], grid: Grid) -> str | None:
    """The mark for a column such as 1.234 and 987, from what the rest of the table shows."""
    written, elsewhere = _marks_in(unclear), set(grid.layout.marks.values())
    if written == {","}:
        return elsewhere.pop() if len(elsewhere) == 1 else None
    # What writes 987 with no decimals would write 12.5, not 12.500.
    like_thousands = bool(whole) and any(text.endswith("0") for text in unclear)
    usual = elsewhere == {"."} or not (elsewhere or like_thousands or grid.separator == ";")
    return "." if written == {"."} and usual else None


def _marks_in(texts: list[str]) -> set[str]:
    return {mark for mark in MARKS if any(mark in text for text in texts)}
