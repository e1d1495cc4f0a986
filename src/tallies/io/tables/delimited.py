"""Text whose cells are separated by a mark, or by spaces."""

import io
import re
from collections.abc import Collection
from itertools import islice
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tallies.arrays import Integers
from tallies.errors import InputError
from tallies.io.tables.cells import is_number
from tallies.io.tables.grid import HEAD_ROWS, FileGrid
from tallies.io.tables.header import names_held
from tallies.io.tables.request import Request
from tallies.io.tables.source import as_utf8

SEPARATORS = "\t;,|"  # in order of preference: a comma is also common inside a name
MAX_COLUMNS, MAX_PADDING = 50_000, 200_000_000
_PIECES = re.compile(f'[{SEPARATORS}"]')
_NOT_PROSE = re.compile(r"[\t;|]\S|,\S")
_QUOTED = rb'"(?:[^"]++|"")*+"'
_WORD = re.compile(r'"(?:[^"]++|"")*+"|[^ \n]+')
_PADDING = re.compile(rb"(%b)|(?<![^ \n]) +| +(?=\n)" % _QUOTED)
_AS_SHAPE = re.sub(rb"[^ \n]", b"x", bytes(range(256)))
_CONTINUATIONS = bytes(range(0x80, 0xC0))  # in UTF-8, the bytes that start no character


def read_delimited(data: bytes, request: Request) -> FileGrid:
    """Split a text file into cells."""
    data = as_utf8(data, request.encoding)
    head = enumerate(islice(io.BytesIO(data), HEAD_ROWS), 1)
    texts = [line.decode() for number, line in head if number not in request.skip] or [""]
    separator, start = _separator(texts, request)
    rows = _unquoted("".join(texts[start:])).removesuffix("\n").split("\n")
    widths = [row.count(separator) + 1 for row in rows]
    named = _has_quoted_row_names(texts, separator, widths)
    shapes: list[bytes] = []
    if separator == " " and (len(set(widths[named:])) > 1 or "  " in texts[start]):  # lined up
        named |= _has_indented_header(texts)
        shapes, data = _shapes(data), _PADDING.sub(rb"\1", data)
        widths = [len(_WORD.findall(text)) for text in texts[start:]]
    if named and not start and 1 not in request.skip:  # an empty heading for the row names
        data = separator.encode() + data
    usual = min(median_low(widths), MAX_COLUMNS)
    if not (mark := separator.encode()).isascii():  # the parser takes one byte
        data, mark = data.replace(mark, b"\x1f"), b"\x1f"
    if mark != b" " and b'"' in data and b' "' in data:  # the parser wants a quote to come first
        data = re.sub(rb"(?<![^%b\n]) *(%b)" % (re.escape(mark), _QUOTED), rb"\1", data)
    table, others = _split(data, mark.decode(), usual)
    odd = np.zeros(len(table) + len(others), bool)
    odd[[row.number - 1 for row in others]] = True
    lengths, heights = np.full(len(odd), usual), np.ones(len(odd), int)
    lengths[odd] = [row.actual_columns for row in others]
    if b'"' in data and data.count(b"\n") > len(odd):
        heights[odd] += np.array([row.text.count("\n") for row in others], int)
        heights[~odd] += sum(np.asarray(pc.count_substring(each, "\n")) for each in table.columns)
    lines = np.cumsum(heights) - heights + 1
    if b'"' in data:
        _check_quotes(data, mark, lines, heights)
    if others:
        width = max(usual, int(lengths.max()))
        if width > MAX_COLUMNS or width * len(odd) - lengths.sum() > MAX_PADDING:
            raise InputError(f"Line {lines[lengths.argmax()]} has {width:,} cells: too many.")
        padded = (row.text.encode() + mark * (width - row.actual_columns) + b"\n" for row in others)
        for position in range(usual, width):
            table = table.append_column(str(position), pa.repeat("", len(table)))
        table = pa.concat_tables([table, _split(b"".join(padded), mark.decode(), width)[0]])
        table = table.take(np.where(odd, (~odd).sum() + np.cumsum(odd), np.cumsum(~odd)) - 1)
    return FileGrid(table, pd.Index(lines, name="line"), lengths, request, separator, shapes)


def _split(data: bytes, mark: str, width: int) -> tuple[pa.Table, list[Any]]:
    """The rows that have `width` cells, and the parser's account of the others."""
    names, others = list(map(str, range(width))), list[Any]()
    aside: Any = others.append
    layout = csv.ReadOptions(use_threads=False, block_size=1 << 30, column_names=names)
    syntax = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False, delimiter=mark)
    syntax.invalid_row_handler = lambda row: aside(row) or "skip"
    types = csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, "string"))
    return csv.read_csv(pa.BufferReader(data), layout, syntax, types), others


def _separator(lines: list[str], request: Request) -> tuple[str, int]:
    """Of the separators in the header, the one that the rows agree with; and the header's place."""
    pieces = [piece for name in request.roles for piece in _PIECES.split(name)]

    def likeness(line: str) -> tuple[int, bool, bool]:
        held = names_held(_PIECES.split(line), pieces)
        return held, bool(_NOT_PROSE.search(line)), bool(_PIECES.search(line))

    start = lines.index(max(lines, key=likeness))
    header, *below = _unquoted("".join(lines[start:])).split("\n")

    def agreement(mark: str) -> tuple[int, int, int]:
        held = names_held(lines[start].replace('"', "").split(mark), request.roles)
        counts = [line.count(mark) for line in below]
        return held, counts.count(header.count(mark)), sum(map(bool, counts))

    found = [mark for mark in SEPARATORS if mark in header] or ["\t"]  # or there is one column
    mark = request.separator or max(found, key=agreement)
    lacking = agreement(mark)[0] < len(request.roles) if request.roles else mark not in header
    if lacking and not request.separator and (at := _spaced(lines, request.roles)) is not None:
        return " ", at
    return mark, start


def _spaced(lines: list[str], names: Collection[str]) -> int | None:
    """The place of a header over rows of as many words, if those words are the cells."""
    rows = [_WORD.findall(line) for line in lines]
    size = median_low(map(len, rows[1:] or rows))
    for at, row in enumerate(rows):
        if size < 2 or len(row) not in (size, size - 1):
            continue
        if names_held([word.strip('"') for word in row], names) < len(names):
            continue
        if _PIECES.search(_unquoted(lines[at])):
            return None
        below = [each for each in rows[at + 1 :] if len(each) == size]
        numeric = any(all(map(is_number, column)) for column in zip(*below, strict=True))
        in_quotes = len(row) > 1 and all(word[0] == '"' for word in row)
        if len(names) > 1 or (names and numeric) or in_quotes:  # one column cannot have two names
            return at
        if numeric:
            raise InputError(
                "Spaces may separate its cells, or it may have one column. Give --separator ' ', "
                "or name the columns to read."
            )
        return None
    return None


def _shapes(data: bytes) -> list[bytes]:
    """Each line with an x for every character of a word, or of a value in quotes."""
    joined = re.sub(_QUOTED, lambda quoted: quoted[0].replace(b" ", b"x"), data)
    return joined.translate(_AS_SHAPE, _CONTINUATIONS).split(b"\n")


def _unquoted(text: str) -> str:
    return re.sub('"[^"]*"', "", text)


def _has_quoted_row_names(lines: list[str], mark: str, widths: list[int]) -> bool:
    """As R writes them, with no heading."""
    one_more = set(widths[1:]) == {widths[0] + 1}
    is_empty = all(line.endswith(mark + "\n") for line in lines[1:])
    return one_more and not is_empty and all(line[0] == '"' for line in lines)


def _has_indented_header(lines: list[str]) -> bool:
    """Whether each row has a number of its own, which ends before the first heading starts."""
    words = list(filter(None, map(_WORD.search, lines)))
    numbers = {x[0] for x in words[1:] if x[0].isdecimal() and x.end() < words[0].start()}
    return len(numbers) == len(words) - 1 > 0


def _check_quotes(data: bytes, mark: bytes, lines: Integers, heights: Integers) -> None:
    """Whether the rows of several lines, and the last, hold line breaks or a stray quote."""
    ends = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)
    mark = re.escape(mark)
    between_ditto_marks = rb'"(?:%b[^"]*\n(?:[^"]*%b)?|\n[^"]*%b)"' % (mark, mark, mark)
    cell = rb'(?:(?!%b)%b *|(?!")[^%b\n]*+)' % (between_ditto_marks, _QUOTED, mark)
    row = re.compile(rb"(?:%b%b)*+%b\n" % (cell, mark, cell))
    for line, height in (*np.c_[lines, heights][heights > 1], (lines[-1], len(ends) - lines[-1])):
        text = data[ends[line - 1] : ends[min(line + height, len(ends)) - 1]]
        if (height > 1 or text.count(b'"') % 2) and not row.fullmatch(text):
            raise InputError(f'A quote (") on line {line} is not closed. Close it or remove it.')
