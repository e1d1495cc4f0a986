"""Spreadsheets: xlsx, xlsm, xlsb, xls and ods."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from tallies.errors import InputError, listing, unknown
from tallies.io.tables.grid import Grid, Layout, Record, gather
from tallies.io.tables.header import HEAD_ROWS, folded, names_held
from tallies.io.tables.numbers import possible_marks
from tallies.io.tables.request import Request

MAX_SHEET_CELLS = 50_000_000


def read_workbook(data: bytes, request: Request) -> Grid:
    """The cells of the sheet that was asked for, or of the only one that holds the table."""
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), request)
    except CalamineError:
        raise InputError(
            "This is not a workbook that can be opened: it is damaged, protected by a password, "
            "too large, or some other archive. Save the table again as xlsx or CSV."
        ) from None
    rows = sheet.to_python(skip_empty_area=False)
    _fill_merged_labels(sheet, rows)
    records = _records(rows, request.decimal or ".")
    return gather(Layout.find(records, request), records, "row")


def _choose_sheet(book: CalamineWorkbook, request: Request) -> CalamineSheet:
    if request.sheet is not None:
        for name in book.sheet_names:
            if folded(name) == folded(request.sheet):
                return _load(book, name)
        raise unknown("sheet", request.sheet, book.sheet_names)

    def promise(sheet: CalamineSheet) -> tuple[int, bool, bool]:
        head = islice(_records(sheet.to_python(nrows=HEAD_ROWS), "."), HEAD_ROWS)
        held = max((names_held(row, request.roles) for _, row in head), default=0)
        return held, sheet.height > 1, sheet.width > 1

    visible = [each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheets = [_load(book, each.name) for each in visible]
    scores = list(map(promise, sheets))
    best = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == max(scores)]
    if not any(sheet.height for sheet in best):
        raise InputError("The workbook is empty.")
    if len(best) > 1:
        names = listing(sheet.name for sheet in best)
        raise InputError(f"The table could be on any of the sheets {names}; name one with --sheet.")
    return best[0]


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows, columns = (last + 1 for last in sheet.end or (0, 0))
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"Sheet {name!r} reaches to row {rows:,} and column {columns:,}; the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Clear any stray cell out there, or save it as CSV."
        )
    return sheet


def _fill_merged_labels(sheet: CalamineSheet, rows: list[list[Any]]) -> None:
    """A label in a cell that is merged over several rows belongs to each of them."""
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if top < len(rows) and left < len(rows[top]) and isinstance(rows[top][left], str):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]


def _records(rows: list[list[Any]], mark: str) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        if row.count("") == len(row):
            continue
        cells = [_spell(value, mark) if isinstance(value, float) else str(value) for value in row]
        if "".join(cells).strip():
            yield number, cells


def _spell(value: float, mark: str) -> str:
    """Write a number so that it cannot be taken for another, as 1.234 can."""
    if value.is_integer():
        return str(int(value))
    text = repr(value).replace(".", mark)
    return text + "0" if text[-4:-3] == mark and len(possible_marks(text)) > 1 else text
