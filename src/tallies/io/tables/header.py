"""Which row is the header, and which of its cells are the columns asked for."""

from collections import Counter
from collections.abc import Collection, Sequence

from tallies.errors import InputError, listing, unknown
from tallies.io.tables.cells import tidy
from tallies.io.tables.grid import Row
from tallies.io.tables.numbers import is_number
from tallies.io.tables.request import Request
from tallies.io.tables.surveys import short_names
from tallies.text import folded


def names_held(row: Row, names: Collection[str]) -> int:
    cells = set(map(folded, row))
    return sum(folded(name) in cells for name in names)


def find_header(head: Sequence[Row], names: Collection[str]) -> int:
    """The position of the header among the first rows that are not blank.

    It is the row that holds most of `names`. A title may hold one too, so the fullest row wins.
    """
    scores = [(names_held(row, names), len(_filled(row))) for row in head if names]
    if names and max(scores)[0]:
        return scores.index(max(scores))
    header = _first_full_row(head)
    if all(is_number(cell) for cell in head[header] if cell):
        raise InputError(
            f"The table starts with numbers ({listing(head[header])}). Add a first row that "
            "names the columns."
        )
    return header


def choose_columns(header: Row, request: Request, wording: Row = ()) -> dict[int, str]:
    """The name of each column to read, by position, in the file's order."""
    cells = [tidy(cell) for cell in header]
    chosen = {
        _position(cells, wording or cells, name, request.roles): name for name in request.roles
    }
    if len(chosen) < len(request.roles):
        raise InputError(f"Two of {listing(request.roles)} name the same column; use one spelling.")
    if not request.reads_all:
        return dict(sorted(chosen.items()))
    counts = Counter(cells)
    for position, cell in enumerate(cells):
        if cell and counts[cell] > 1 and not request.roles:
            raise _repeated(cell, [each for each, other in enumerate(cells) if other == cell])
        distinct = cell and counts[cell] == 1
        chosen.setdefault(position, cell if distinct else f"{cell} (column {position + 1})".strip())
    return dict(sorted(chosen.items()))


def _position(cells: Row, wording: Row, name: str, names: Collection[str]) -> int:
    """Where `name` stands: as it is spelt, in another case or spacing, or as a question."""
    key, free = folded(name), [at for at, cell in enumerate(cells) if cell not in names]
    matches = (
        [at for at, cell in enumerate(cells) if cell == tidy(name)]
        or [at for at in free if folded(cells[at]) == key]
        or [at for at in free if folded(wording[at]) == key]
        or [at for at in free if key in short_names(folded(wording[at]))]
    )
    if not matches:
        raise unknown("column", name, dict.fromkeys(filter(None, (*cells, *wording))))
    if len(matches) > 1:
        raise _repeated(name, matches)
    return matches[0]


def _repeated(name: str, positions: Sequence[int]) -> InputError:
    return InputError(
        f"The header has {name!r} twice, in columns {positions[0] + 1} and {positions[1] + 1}. "
        "Rename one of them."
    )


def _first_full_row(head: Sequence[Row]) -> int:
    """The first row that spans the table, below any titles and names of groups of columns."""
    filled = [_filled(row) for row in head]
    counts = Counter(position for row in filled for position in row)
    usual = {position for position, count in counts.items() if 2 * count >= max(counts.values())}
    usual = usual - {0} or usual  # row names have no heading
    spans = [len(row & usual) for row in filled]
    header = next(position for position, span in enumerate(spans) if 2 * span > max(spans))
    for below in range(header + 1, len(head)):
        if spans[below] > spans[header]:
            if any(map(is_number, head[below])):
                break
            header = below
    return header


def _filled(row: Row) -> set[int]:
    return {position for position, cell in enumerate(row) if cell}
