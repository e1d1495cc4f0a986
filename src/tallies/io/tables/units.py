"""Units, written beside each number or in a row under the header."""

import re

import numpy as np
import pyarrow.compute as pc

from tallies.arrays import Booleans
from tallies.errors import InputError
from tallies.io.tables.cells import Cells
from tallies.io.tables.grid import Grid
from tallies.io.tables.numbers import is_number

MOST_LEVELS_WITH_A_UNIT = 8
_DECORATED = r"([-−]?)([$€£¥₹]?) ?([-−]?\d[\d.,' ]*?) ?([%$€£¥₹]|[A-Za-zµμ°][\w/]{0,7})?"
_UNIT = re.compile(
    r"(?i)[(\[]\D.*[)\]]|(per|in) .+|[^\W\d]+/\w+|[%#$€£¥₹]|°[CF]?|[kcmµμn]?[gmls]|[nh]|min|usd|eur"
    r"|gbp|(count|number|unit|percent|year|yr|month|week|day|hour|minute|second|person)s?"
)


def without_row_of_units(grid: Grid) -> Grid:
    """Pass over a first row that has only units, above columns of numbers."""
    (first, *below), missing = grid.head, grid.request.missing_numbers | {"-"}
    if len(first) < 2 or not below or any(map(is_number, first)):
        return grid
    words, labels = list[str](), list[str]()
    for at, cell in enumerate(first):
        if cell not in missing:
            kinds = [is_number(text) for text in {row[at] for row in below} - missing]
            (words if 2 * sum(kinds) > len(kinds) else labels).append(cell)
    if words and all(map(_UNIT.fullmatch, words + labels)):
        return grid.without(grid.at([0]), "units")
    plain = not re.search(r"\d", "".join(words))  # 5+ and <5 are values, for the model to judge
    if any(map(_UNIT.fullmatch, words)) or (plain and len(words) > bool(labels)):
        grid.doubt(grid.at([0]), "units or more of the header")
    return grid


def without_symbol(cells: Cells, missing: Booleans, name: str) -> tuple[Cells, int]:
    """Take off a currency or percent sign that every value has. Also gives what to divide by.

    Raises:
        InputError: If the column holds many numbers with some other unit.
    """
    if not np.isnan(cells.amounts).all() or not cells.matching(_DECORATED)[~missing].all():
        return cells, 1
    bare = Cells(cells.codes, pc.replace_substring_regex(cells.texts, f"^{_DECORATED}$", r"\1\3"))
    present = cells.texts.filter(~missing)
    symbols = pc.replace_substring_regex(present, f"^{_DECORATED}$", r"\2\4").unique().to_pylist()
    if len(symbols) != 1 or np.isnan(bare.amounts[~missing]).any():
        return cells, 1
    if len(symbol := symbols[0]) == 1 and not symbol.isalpha():
        return bare, 100 if symbol == "%" else 1
    if len(present.unique()) > MOST_LEVELS_WITH_A_UNIT:
        raise InputError(
            f"Column {name!r} holds numbers with a unit, such as {present[0].as_py()!r}. Remove "
            f"{symbol!r} from its cells; or, to use them as labels, write C(...) around its name."
        )
    return cells, 1
