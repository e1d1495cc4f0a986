"""Spreadsheets: xlsx, xlsm, xlsb, xls and ods."""

import io
import re
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import XML
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from tallies.errors import InputError, listing, unknown
from tallies.io.tables.grid import HEAD_ROWS, Grid
from tallies.io.tables.header import names_held
from tallies.io.tables.request import Request
from tallies.text import folded

MAX_SHEET_CELLS = 50_000_000
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}.\d{3}")


def read_workbook(data: bytes, request: Request) -> Grid:
    """The cells of the sheet that was asked for, or of the only one that holds the table."""
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), request)
    except calamine.CalamineError:
        raise InputError(
            "This is not a workbook that can be opened: it is damaged, protected by a password, "
            "too large, or some other archive. Save the table again as xlsx or CSV."
        ) from None
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in _merged(data, sheet):  # it belongs to each of its rows
        for row in (row for row in rows[top + 1 : bottom + 1] if left < len(row)):
            row[left] = rows[top][left]
    columns = [[_spell(x, request.decimal or ".") for x in xs] for xs in zip(*rows, strict=True)]
    table = pa.table(columns, names=list(map(str, range(len(columns)))))
    index = pd.RangeIndex(1, len(rows) + 1, name="row")
    return Grid(table, index, np.full(len(rows), len(columns)), request)


def _choose_sheet(book: CalamineWorkbook, request: Request) -> CalamineSheet:
    known = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    if request.sheet is not None:
        for each in (each for each in known if folded(each.name) == folded(request.sheet)):
            return _load(book, each.name)
        raise unknown("sheet", request.sheet, (each.name for each in known))

    def promise(sheet: CalamineSheet) -> tuple[int, bool, bool]:
        head = ([_spell(value, ".") for value in row] for row in sheet.to_python(nrows=HEAD_ROWS))
        held = max((names_held(row, request.roles) for row in head), default=0)
        return held, sheet.height > 1, sheet.width > 1

    visible = calamine.SheetVisibleEnum.Visible
    sheets = [_load(book, each.name) for each in known if each.visible == visible]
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


def _merged(data: bytes, sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The corners of the merged cells, which calamine does not give for ods."""
    with suppress(MergedCellsNotSupported):
        return sheet.merged_cell_ranges
    content, ranges, top = ZipFile(io.BytesIO(data)).read("content.xml"), [], 0
    tables = XML(content).iter(f"{_ODS}table") if b"rows-spanned" in content else ()
    for table in (each for each in tables if each.get(f"{_ODS}name") == sheet.name):
        for row in table.iter(f"{_ODS}table-row"):
            left = 0
            for cell in row:
                if height := cell.get(f"{_ODS}number-rows-spanned"):
                    ranges.append(((top, left), (top + int(height) - 1, left)))
                left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))
    return ranges


def _spell(value: Any, mark: str) -> str:
    """Write a number so that it cannot be taken for another, as 1.234 can."""
    if not isinstance(value, float):
        return str(value)
    text = str(int(value)) if value.is_integer() else repr(value).replace(".", mark)
    return text + "0" if text[-4:-3] == mark and _LIKE_THOUSANDS.fullmatch(text) else text
