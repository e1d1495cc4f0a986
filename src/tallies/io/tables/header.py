"""Which rows are the header, of which survey tools write several; and where the columns are."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise

from tallies.errors import InputError, listing, unknown
from tallies.io.tables.cells import is_number, tidy
from tallies.io.tables.grid import Row
from tallies.io.tables.request import Request
from tallies.text import folded

_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_NO_ITEM = ("", "Response", "Open-Ended Response")
_QUESTION = re.compile(r"\S+ \S+ .*\?( - .*)?", re.DOTALL)
# "Question - Item" in Qualtrics, "Question [Item]" in Google Forms, "Code. Question" in LimeSurvey.
_PARTS = re.compile(r"(.+) - (.+)|(.+) \[(.+)\]|(\S+)\. (.+)")


def names_held(row: Row, names: Collection[str]) -> int:
    cells = set(map(folded, row))
    return sum(folded(name) in cells for name in names)


def find_header(head: Sequence[Row], names: Collection[str]) -> int:
    """The fullest row that holds most of `names`; or else the first that spans the table."""
    scores = [(names_held(row, names), sum(map(bool, row))) for row in head if names]
    if names and max(scores)[0]:
        return scores.index(max(scores))
    filled = [{at for at, cell in enumerate(row) if cell} for row in head]
    counts = Counter(at for row in filled for at in row)
    usual = {at for at, count in counts.items() if 2 * count >= max(counts.values())}
    spans = [len(row & (usual - {0} or usual)) for row in filled]  # row names have no heading
    header = next(at for at, span in enumerate(spans) if 2 * span > max(spans))
    for below in range(header + 1, len(head)):
        if spans[below] > spans[header]:
            if any(map(is_number, head[below])):
                break
            header = below
    if all(is_number(cell) for cell in head[header] if cell):
        raise InputError("The table starts with numbers. Add a first row that names the columns.")
    return header


def survey_header(head: Sequence[Row], found: int) -> tuple[range, Row, Row] | None:
    """The rows of a header of several, its names and its wording. `found` is a likely header."""
    for at, (above, row) in enumerate(pairwise(head), 1):
        if all(map(_IMPORT_ID.match, filter(None, row))):  # Qualtrics: codes, wording and these
            return range(first := max(at - 2, 0), at + 1), head[first], above
        if re.match("Respondent ?ID,Collector ?ID", ",".join(above)) and not any(row[:2]):
            return range(at - 1, at + 1), _joined(above, row), ()  # SurveyMonkey
    if len(head) > 3 and (start := _index_width(*head[:4])):
        return range(3), [*head[2][:start], *_joined(head[0][start:], head[1][start:])], ()
    for at in range(max(found, 1), min(found + 2, len(head))):
        above, row, *below = head[at - 1 :]
        if signs_of_wording(above, row, below) > 1 and above.count("") <= row.count(""):
            return range(at - 1, at + 1), above, row
    return None


def _joined(above: Row, items: Row) -> Row:
    filled: Iterable[str] = accumulate(above, lambda left, cell: cell or left)
    return [x if y in _NO_ITEM else f"{x} - {y}" for x, y in zip(filled, items, strict=True)]


def _index_width(top: Row, sub: Row, index: Row, first: Row) -> int:
    """How many names pandas wrote in a third row, if these rows are its two levels of columns."""
    width, words = sum(map(bool, index)), not any(map(is_number, sub))
    if not (any(map(is_number, first[width:])) and all((*index[:width], top[width], sub[width]))):
        return 0
    used = [at for at in range(width, len(sub)) if sub[at]]
    crossed = all(len({row[at] for at in used} - {""}) < len(used) for row in (top, sub))
    return width * (crossed and words if top[0] else crossed or (words and not all(sub[:width])))


def signs_of_wording(header: Row, row: Row, below: Sequence[Row]) -> int:
    """How many cells are a heading again, or a question, unlike all the cells under them."""
    if any(map(is_number, row)) or row == header:
        return 0
    signs = 0
    for at, cell in enumerate(row):
        echoes = (folded(header[at]).replace(" ", ""), "responseid")
        if cell and (folded(cell).replace(" ", "") in echoes or cell in _NO_ITEM):
            signs += all(other[at] != cell for other in below)
        elif _QUESTION.fullmatch(cell):
            signs += not any("?" in other[at] for other in below)
    coded = [at for at, name in enumerate(header) if re.match(r"Q\d", name)]  # as Qualtrics has
    new = [" " in row[at] and all(other[at] != row[at] for other in below) for at in coded]
    return signs or int(len(new) > 1 and all(new))


def choose_columns(header: Row, request: Request, wording: Row = ()) -> dict[int, str]:
    """The name of each column to read, by position, in the file's order."""
    cells, roles = [tidy(cell) for cell in header], request.roles
    chosen = {_position(cells, wording or cells, name, roles): name for name in roles}
    if len(chosen) < len(roles):
        raise InputError(f"Two of {listing(roles)} name the same column; use one spelling.")
    counts = Counter(cells)
    for at, cell in enumerate(cells if request.reads_all else ()):
        if cell and counts[cell] > 1 and not roles:
            _position(cells, cells, cell, ())  # refuses it
        numbered = f"{cell} (column {at + 1})".strip()
        chosen.setdefault(at, cell if cell and counts[cell] == 1 else numbered)
    return dict(sorted(chosen.items()))


def _position(cells: Row, wording: Row, name: str, names: Collection[str]) -> int:
    """Where `name` stands: as it is spelt, in another case or spacing, or as a question."""
    key, free = folded(name), [at for at, cell in enumerate(cells) if cell not in names]
    matches = (
        [at for at, cell in enumerate(cells) if cell == tidy(name)]
        or [at for at in free if folded(cells[at]) == key]
        or [at for at in free if folded(wording[at]) == key]
        or [at for at in free if (m := _PARTS.fullmatch(folded(wording[at]))) and key in m.groups()]
    )
    if not matches:
        raise unknown("column", name, dict.fromkeys(filter(None, (*cells, *wording))))
    if len(matches) > 1:
        twice = f"{name!r} twice, in columns {matches[0] + 1} and {matches[1] + 1}"
        raise InputError(f"The header has {twice}. Rename one, or give its heading in full.")
    return matches[0]
