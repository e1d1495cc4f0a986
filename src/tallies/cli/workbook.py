"""A table as an Excel workbook, in which labels stay text and are never formulas."""

import datetime
import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlsxwriter import Workbook

from tallies.cli.table import OutputTable
from tallies.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_LETTERS = 1_048_576, 16_384, 32_767
EXACT = 10**15  # Excel keeps 15 digits
FIRST_YEAR = 1901  # its calendar starts in 1900, and has a day too many there
WIDTHS = (11, 50)


def write_workbook(file: BinaryIO, table: OutputTable, notes: Sequence[str]) -> None:
    """Write the sheet Results, and the sheet Notes if there are any."""
    with TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with Workbook(file, options) as book:
            _write_sheet(book, "Results", table)
            if notes:
                _write_sheet(book, "Notes", OutputTable([{"note": list(notes)}]))


def _write_sheet(book: Workbook, name: str, table: OutputTable) -> None:
    sheet, row = book.add_worksheet(name), 0
    bold = book.add_format({"bold": True})
    day, time = (book.add_format({"num_format": f"yyyy-mm-dd{end}"}) for end in ("", " hh:mm:ss"))

    def write(row: int, values: Iterable[Any], style: Any = None) -> None:
        for column, value in enumerate(values):
            if value is None or value != value:
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif _is_exact_number(value):
                sheet.write_number(row, column, value)
            elif _is_plain_date(value):
                timed = isinstance(value, datetime.datetime)
                sheet.write_datetime(row, column, value, time if timed else day)
            else:
                _check(len(text := str(value)), MAX_LETTERS, "characters in a cell")
                sheet.write_string(row, column, text, style)

    for part in table.parts:
        if not row:
            _check(len(part), MAX_COLUMNS, "columns")
            for column, (heading, values) in enumerate(part.items()):
                texts = [heading, *(each for each in values[:100] if not isinstance(each, float))]
                longest = max(len(str(each)) for each in texts) + 2
                sheet.set_column(column, column, min(max(longest, WIDTHS[0]), WIDTHS[1]))
            sheet.freeze_panes(1, 0)
            write(0, part, bold)
            row = 1
        _check(row + len(next(iter(part.values()), ())), MAX_ROWS, "rows")
        for cells in zip(*part.values(), strict=True):
            write(row, cells)
            row += 1


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, Integral):
        return abs(int(value)) < EXACT
    return isinstance(value, float) and math.isfinite(value)


def _is_plain_date(value: Any) -> bool:
    dated = isinstance(value, datetime.date) and value.year >= FIRST_YEAR
    return dated and getattr(value, "tzinfo", None) is None


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"A sheet holds up to {limit:,} {what}. Write this result as .csv.")
