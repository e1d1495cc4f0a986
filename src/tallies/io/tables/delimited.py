"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from tallies.errors import InputError
from tallies.io.tables.bulk import read_in_bulk
from tallies.io.tables.grid import Grid, Layout, Record, gather
from tallies.io.tables.header import HEAD_ROWS, names_held
from tallies.io.tables.request import Request
from tallies.io.tables.source import decode

SEPARATORS = "\t;,|"  # in order of preference: a comma is also common inside a name
BULK_BYTES = 200_000
_PIECES = re.compile(f'[{SEPARATORS}"]')
_NOT_PROSE = re.compile(r"[\t;|]\S|,\S")


def read_delimited(data: bytes, request: Request) -> Grid:
    """Split a text file into cells."""
    data = decode(data, request.encoding).encode(errors="replace")
    separator = request.separator or _separator(data, request.roles)
    records = _records(data, separator)
    layout = Layout.find(records, request)
    grid = read_in_bulk(data, separator, layout, request) if len(data) > BULK_BYTES else None
    return replace(grid or gather(layout, records, "line"), separator=separator)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")


def _separator(data: bytes, names: Collection[str]) -> str:
    """The separator in the header's line, where decimal commas and titles cannot mislead."""
    pieces = [piece for name in names for piece in _PIECES.split(name)]

    def likeness(line: str) -> tuple[int, bool, bool]:
        held = names_held(_PIECES.split(line), pieces)
        return held, bool(_NOT_PROSE.search(line)), bool(_PIECES.search(line))

    header = max(islice(_lines(data), HEAD_ROWS), key=likeness, default="")
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff(header[:2000].strip(), SEPARATORS).delimiter
    except csv.Error:  # there is one column, whose commas are then part of its values
        return "\t"


def _records(data: bytes, separator: str) -> Iterator[Record]:
    split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader = split(_lines(data))
    all_lines = cache(lambda: list(_lines(data)))
    line = 1
    try:
        for row in reader:
            if reader.line_num > line:  # a line break in a cell, or a stray quote?
                next(split(all_lines()[line - 1 : reader.line_num], strict=True))
                if any(_lies_between_ditto_marks(cell, separator) for cell in row):
                    raise csv.Error
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'A quote (") on line {line} is not closed, and swallows the lines below. Close it '
            "or remove it."
        ) from None


def _lies_between_ditto_marks(cell: str, separator: str) -> bool:
    ends = (separator, "\n")
    return "\n" in cell and separator in cell and cell.startswith(ends) and cell.endswith(ends)
