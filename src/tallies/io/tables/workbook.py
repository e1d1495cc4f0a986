"""Spreadsheets: xlsx, xlsm, xlsb, xls and ods."""

import io
import re
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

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
    except CalamineError:
        raise InputError(
            "This is not a workbook that can be opened: it is damaged, protected by a password, "
            "too large, or some other archive. Save the table again as xlsx or CSV."
        ) from None
    rows = sheet.to_python(skip_empty_area=False)
    if not rows:
        raise InputError("The sheet is empty.")
    _fill_merged_cells(data, sheet, rows)
    mark = request.decimal or "."
    columns = [[_spell(value, mark) for value in column] for column in zip(*rows, strict=True)]
    table = pa.table(columns, names=list(map(str, range(len(columns)))))
    index = pd.RangeIndex(1, len(rows) + 1, name="row")
    return Grid(table, index, np.full(len(rows), len(columns)), request)


def _choose_sheet(book: CalamineWorkbook, request: Request) -> CalamineSheet:
    known = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if request.sheet is not None:
        for each in known:
            if folded(each.name) == folded(request.sheet):
                return _load(book, each.name)
        raise unknown("sheet", request.sheet, (each.name for each in known))

    def promise(sheet: CalamineSheet) -> tuple[int, bool, bool]:
        head = ([_spell(value, ".") for value in row] for row in sheet.to_python(nrows=HEAD_ROWS))
        held = max((names_held(row, request.roles) for row in head), default=0)
        return held, sheet.height > 1, sheet.width > 1

    sheets = [_load(book, each.name) for each in known if each.visible == SheetVisibleEnum.Visible]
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


def _fill_merged_cells(data: bytes, sheet: CalamineSheet, rows: list[list[Any]]) -> None:
    """What a cell holds that is merged over several rows belongs to each of them."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        ranges = _merged_in_ods(data, sheet.name)
    for (top, left), (bottom, _) in ranges:
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _merged_in_ods(data: bytes, name: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The merged ranges, which calamine does not give for this format."""
    ranges, sheet, top = [], None, 0
    content = io.BytesIO(ZipFile(io.BytesIO(data)).read("content.xml"))
    for event, tag in iterparse(content, ("start", "end")):
        if event == "start" and tag.tag == f"{_ODS}table":
            sheet, top = tag.get(f"{_ODS}name"), 0
        elif event == "end" and tag.tag == f"{_ODS}table-row":
            left = 0
            for cell in tag if sheet == name else ():
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    ranges.append(((top, left), (top + height - 1, left)))
                left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(tag.get(f"{_ODS}number-rows-repeated", 1))
            tag.clear()
    return ranges


def _spell(value: Any, mark: str) -> str:
    """Write a number so that it cannot be taken for another, as 1.234 can."""
    if not isinstance(value, float):
        return str(value)
    text = str(int(value)) if value.is_integer() else repr(value).replace(".", mark)
    return text + "0" if text[-4:-3] == mark and _LIKE_THOUSANDS.fullmatch(text) else text
