"""The table among what surrounds it: titles, headings, units, blank rows and footnotes."""

import re
from dataclasses import replace

import numpy as np

from tallies.errors import InputError
from tallies.io.tables.cells import is_number
from tallies.io.tables.grid import HEAD_ROWS, FileGrid, passed_over
from tallies.io.tables.header import choose_columns, find_header, signs_of_wording, survey_header
from tallies.text import plural

_MARKED = re.compile(r"(?i)# |\*+[^*]|[†©]|```|(data )?(sources?|notes?|quelle|fuente)( ?\d+)? ?:")
_REMARK = re.compile(r": |( \S+){4}")
_UNIT = re.compile(
    r"(?i)[(\[]\D.*[)\]]|(per|in) .+|[^\W\d]+/\w+|[%#$€£¥₹]|°[CF]?|[kcmµμn]?[gmls]|[nh]|min|usd|eur"
    r"|gbp|(count|number|unit|percent|year|yr|month|week|day|hour|minute|second|person)s?"
)


def find_table(grid: FileGrid) -> FileGrid:
    """The rows of data, and the names of the columns to read."""
    request = grid.request
    for line in np.setdiff1d(request.skip + request.keep, grid.index, assume_unique=True):
        raise InputError(f"There is no row on {grid.index.name} {line} to skip or to keep.")
    grid = grid.without(np.isin(grid.index, request.skip), "left out as asked")
    blank = grid.holding(dict.fromkeys(range(grid.table.num_columns), ""))
    if blank.all():
        raise InputError("The file is empty.")
    filled = np.flatnonzero(~blank)[:HEAD_ROWS]
    head = grid[grid.at(filled)].rows()
    found = find_header(head, request.roles)
    rows, header, wording = survey_header(head, found) or (range(found, found + 1), head[found], ())
    lines, width = grid.index, int(grid.lengths[filled[rows]].max())
    grid = replace(grid, names=choose_columns(header[:width], request, wording[:width]))
    if min(request.keep, default=np.inf) <= (top := lines[filled[rows[0]]]):
        raise InputError(f"The header is on line {top}; only rows below it can be kept.")
    first, *below = head[rows.stop :] or [header]
    shapes = [[(bool(x), is_number(x)) for x in row] for row in (*head[: rows.start], first)]
    alike = [int(filled[at]) for at in range(rows.start) if shapes[at] == shapes[-1]]
    grid.doubt(grid.at(alike if any(map(is_number, first)) else []), "a title above the header")
    guessed = not request.roles and not any(is_number(x) for row in head[found:] for x in row)
    if guessed and rows.start and not blank[filled[rows.start] - 1] and all(head[0][:2]):
        raise InputError(f"Line {top} or one above may be the header. Name columns, or use skip.")
    if len(rows) == 1 and signs_of_wording(header, first, below):
        grid.doubt(grid.at([int(filled[rows.stop])]), "more of the header")

    grid = grid.without(grid.at(filled[rows[1:]]), "more of the header")
    grid = grid.without(grid.at(filled[: rows.start]), "above the header")
    grid = grid[grid.index > top]
    for cells in (dict(enumerate(head[at])) for at in rows):
        again = grid.holding(cells)
        if len(cells) == 1 and not any(is_number(row[0]) for row in below):
            grid.doubt(again, "the header again")  # a column `smoker` may hold `smoker`
        if again.any() and not all(grid.holding({at: cells[at]})[~again].any() for at in cells):
            grid = grid.without(again, "the header again")
    if grid.table.num_columns > 1 and len(grid):  # in a lone column, a blank is a missing value
        grid = grid[~np.isin(grid.index, gaps := lines[blank & (lines > top)])]
        grid = _without_footnotes(grid, gaps[gaps > grid.index.min()].to_numpy())
        if len(inside := gaps[(gaps < grid.index.max()) | (gaps[-1:] == lines[-1]).any()]):
            grid = replace(grid, notes=(*grid.notes, passed_over(inside, "blank")))
    if not len(grid):
        raise InputError("There are no rows under the header.")
    _check_lengths(grid, width)
    if grid.shapes:
        _check_alignment(grid, top)
    unused = (at for at in grid.names if not header[at] and grid.holding({at: ""}).all())
    names = {at: grid.names[at] for at in sorted(grid.names.keys() - unused)}
    return _without_row_of_units(replace(grid, names=names))


def _without_row_of_units(grid: FileGrid) -> FileGrid:
    """Pass over a first row that has only units, above columns of numbers."""
    (first, *below), missing = grid.rows(), grid.request.missing_numbers
    if len(first) < 2 or not below or any(map(is_number, first)):
        return grid
    words, labels = list[str](), list[str]()
    for at in (at for at, cell in enumerate(first) if cell not in missing):
        kinds = [is_number(text) for text in {row[at] for row in below} - missing]
        (words if 2 * sum(kinds) > len(kinds) else labels).append(first[at])
    if words and all(cell == "-" or _UNIT.fullmatch(cell) for cell in words + labels):
        return grid.without(grid.at([0]), "units")
    plain = not re.search(r"\d", "".join(words))  # 5+ and <5 are values, for the model to judge
    if any(map(_UNIT.fullmatch, words)) or (plain and len(words) > bool(labels)):
        grid.doubt(grid.at([0]), "units or more of the header")
    return grid


def _without_footnotes(grid: FileGrid, gaps: np.ndarray) -> FileGrid:
    """A row of words at the end is a footnote on two signs, and is in doubt on one."""
    run: list[tuple[int, list[str]]] = []
    numeric = any(map(is_number, (cell for row in grid.rows() for cell in row)))
    for at in range(len(grid) - 1, max(len(grid) - HEAD_ROWS, 0), -1):
        row = grid.rows(at, 1)[0]
        cells = list(filter(None, row))
        words = (len(cells) == 1 or numeric) and not any(map(is_number, cells))
        if grid.kept[at] or not (words or _MARKED.match(cells[0])):
            break
        if grid.holding({row.index(cells[0]): cells[0]}).sum() > 1:  # it is one of the labels
            break
        run.insert(0, (at, cells))
    for at, cells in run:
        gap = len(gaps) > 0 and grid.index[at] - 1 in gaps and gaps[0] > grid.index[run[0][0] - 1]
        short, marked = grid.lengths[at] < grid.lengths[: run[0][0]].min(), _MARKED.match(cells[0])
        remark, lone = marked or _REMARK.search(cells[0]), len(cells) == 1 and (gap or marked)
        if sum(map(bool, (gap, short, remark, lone))) > 1:
            return grid.without(np.arange(len(grid)) >= at, "notes under the table")
        if gap or marked or (remark and len(cells) == 1):
            grid.doubt(grid.at([at]), "a footnote")
    return grid


def _check_lengths(grid: FileGrid, width: int) -> None:
    """Refuse rows whose cells may have slipped, unless many rows drop or add empty last cells."""
    short, long = grid.lengths < width, grid.lengths > width
    short &= ~grid.kept & (grid.separator == " " or short.sum() <= max(1, len(grid) / 10))
    if long.any():
        usual = 2 * np.bincount(grid.lengths)[grid.lengths] > len(grid)
        ends_full = not (grid.holding({width - 1: ""}) & (grid.lengths == width)).any()
        nothing_more = grid.holding(dict.fromkeys(range(width, grid.table.num_columns), ""))
        long &= ~(nothing_more & (usual | (ends_full and grid.separator != " ") | grid.kept))
    if len(grid) > 1 and (long & (grid.lengths == width + 1)).all():
        raise InputError(
            f"Every row has {width + 1} cells, but the header has {width}. If the first cells are "
            "row names, as R writes them, start the header with a name for them. Otherwise name "
            "the extra column, or put quotes around values that hold the separator."
        )
    for row in np.flatnonzero(short | long)[:1]:
        found = f"Line {grid.index[row]} has {plural(grid.lengths[row], 'cell')}, but the header"
        fix = "Put quotes around a value that holds the separator, name the extra column"
        fix = fix if long[row] else "Give every column a cell, even an empty one"
        raise InputError(f"{found} has {width}. {fix}, or give --skip {grid.index[row]}.")


def _check_alignment(grid: FileGrid, header: int) -> None:
    """Where spaces pad the cells, a value of two words and a blank cell make up for each other.

    So a count of the words proves nothing, and each must stand under its heading.
    """
    heading, lines = grid.shapes[header - 1], grid.index[~grid.kept].tolist()
    shapes = dict.fromkeys(grid.shapes[line - 1] for line in lines)
    between = (re.split(b"x+", shape) for shape in (heading, *shapes))
    spacings = {(first, gap, last) for first, *gaps, last in between for gap in gaps}
    if len(spacings) == 1:  # evenly spaced, and so not padded
        return
    headings = [word.span() for word in re.finditer(b"x+", heading)]
    for shape in sorted(shapes, key=lambda x: x.count(b" ") == heading.count(b" ")):  # odd first
        words = reversed(list(re.finditer(b"x+", shape)))  # a row's name has no heading
        pairs = zip(words, reversed(headings), strict=False)
        if not all(word.start() < end and start < word.end() for word, (start, end) in pairs):
            line = next(line for line in lines if grid.shapes[line - 1] == shape)
            raise InputError(
                f"Spaces separate the cells, but the words on line {line} do not stand under their "
                "headings, so a value may hold a space, or a cell be blank. Put quotes around such "
                f"a value and NA in such a cell; or give --keep {lines[0]}-{lines[-1]} if those "
                "lines are all data, with a word in each cell."
            )
