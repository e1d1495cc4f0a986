"""Spreadsheets: xlsx, xlsm, xlsb, xls and ods."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import XML
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported
from xlsxwriter.utility import xl_cell_to_rowcol

from tallies.errors import InputError, listing, unknown
from tallies.io.tables.grid import HEAD_ROWS, UNCALCULATED, FileGrid
from tallies.io.tables.header import names_held
from tallies.io.tables.request import Request
from tallies.text import folded

MAX_SHEET_CELLS = 50_000_000
_NO_RESULT = re.compile(rb'<c r="(\w+)"[^>]*><f\b[^<]*(?:</f>)?<v(?: ?/>|>0?</v>)')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(data: bytes, request: Request) -> FileGrid:
    """The cells of the sheet that was asked for, or of the only one that holds the table."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        known = [x for x in book.sheets_metadata if x.typ == calamine.SheetTypeEnum.WorkSheet]
        sheet = _choose_sheet(book, known, request)
    except calamine.CalamineError:
        causes = "it is damaged, protected by a password, too large, or some other archive"
        fix = "Save the table again as xlsx or CSV"
        raise InputError(f"This is not a workbook that can be opened: {causes}. {fix}.") from None
    rows = sheet.to_python(skip_empty_area=False)
    for top, left in _uncalculated(data, [each.name for each in known].index(sheet.name)):
        if top < len(rows) and left < len(rows[top]):
            rows[top][left] = UNCALCULATED
    for (top, left), (bottom, _) in _merged(data, sheet):  # it belongs to each of its rows
        for row in (row for row in rows[top + 1 : bottom + 1] if left < len(row)):
            row[left] = rows[top][left]
    columns = [[_spell(x, request.decimal or ".") for x in xs] for xs in zip(*rows, strict=True)]
    table = pa.table(columns, names=list(map(str, range(len(columns)))))
    index = pd.RangeIndex(1, len(rows) + 1, name="row")
    return FileGrid(table, index, np.full(len(rows), len(columns)), request)


def _choose_sheet(book: CalamineWorkbook, known: list[Any], request: Request) -> CalamineSheet:
    if request.sheet is not None:
        for each in (each for each in known if folded(each.name) == folded(request.sheet)):
            return _load(book, each.name)
        raise unknown("sheet", request.sheet, (each.name for each in known))

    def promise(sheet: CalamineSheet) -> tuple[int, bool, bool]:
        head = ([_spell(value, ".") for value in row] for row in sheet.to_python(nrows=HEAD_ROWS))
        held = max((names_held(row, request.roles) for row in head), default=0)
        return held, sheet.height > 1, sheet.width > 1

    sheets = [_load(book, x.name) for x in known if x.visible == calamine.SheetVisibleEnum.Visible]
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
        found = f"Sheet {name!r} reaches to row {rows:,} and column {columns:,}; the limit is"
        raise InputError(f"{found} {MAX_SHEET_CELLS:,} cells. Clear stray cells, or save as CSV.")
    return sheet


def _uncalculated(data: bytes, sheet: int) -> Iterator[tuple[int, int]]:
    """Where openpyxl or XlsxWriter left a formula for a spreadsheet to work out on opening."""
    with suppress(KeyError, BadZipFile), ZipFile(io.BytesIO(data)) as parts:  # or it is no xlsx
        if b'fullCalcOnLoad="1"' in parts.read("xl/workbook.xml"):
            for cell in _NO_RESULT.findall(parts.read(f"xl/worksheets/sheet{sheet + 1}.xml")):
                yield xl_cell_to_rowcol(cell.decode())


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
    return text + "0" if text[-4:-3] == mark and 1 <= abs(value) < 1000 else text
