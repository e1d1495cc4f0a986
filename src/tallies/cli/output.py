"""A command's answer as a table to read, as CSV or as JSON."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import click
lazy from matplotlib.figure import Figure

from tallies.cli.command import STANDARD_STREAM
from tallies.cli.table import Columns, OutputTable, as_text
from tallies.errors import InputError
from tallies.io.atomic import atomic_write
from tallies.text import bullets, harmless
lazy from tallies.cli.workbook import write_workbook

type Draw = Callable[[], Figure]  # an alias, so that defining `Answer` loads no matplotlib

FORMATS = ("table", "csv", "json")
_NOT_WRITTEN = (".xlsm", ".xls", ".ods", ".parquet", ".tsv", ".gz", ".html", ".pdf", ".png")
_FORMULA = re.compile(r"(?![+-]?[\d.,]+(?:[eE][+-]?\d+)?\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")


@dataclass(frozen=True)
class Answer:
    """One result in each of its forms. Only the form that is asked for is worked out.

    Attributes:
        text: The sections to read.
        table: The rows for CSV and workbooks.
        document: The fields for JSON, in which an `OutputTable` becomes a list of rows.
        notes: What a reader must know. They are in the text already; JSON gets them as a field,
            and CSV has no place for them, so they go to standard error.
        figure: Draws it, for a command that has --plot.
    """

    text: Callable[[], Iterable[str | OutputTable]]
    table: Callable[[], OutputTable]
    document: Callable[[], Mapping[str, Any]]
    notes: Sequence[str] = ()
    figure: Draw | None = None

    @classmethod
    def of(
        cls,
        heading: str,
        table: OutputTable,
        document: Callable[[], Mapping[str, Any]],
        notes: Sequence[str] = (),
        figure: Draw | None = None,
    ) -> Answer:
        """A table between its heading and its notes."""
        text = heading, table, bullets("Notes", notes)
        return cls(lambda: text, lambda: table, document, notes, figure)


@dataclass(frozen=True)
class Output:
    """Where an answer and its figure go, and in which format. No path means standard output."""

    format: str
    path: str | None
    plot: str | None = None

    @classmethod
    def choose(cls, format: str | None, path: str | None, plot: str | None = None) -> Output:
        suffix = Path(path or "").suffix.lower()
        if suffix in _NOT_WRITTEN:
            raise InputError(f"--output writes .csv, .json, .xlsx or text, but not {suffix}.")
        if suffix == ".xlsx":
            if format is not None:
                raise InputError(f"--format {format} cannot be written to an .xlsx file.")
            return cls("xlsx", path, plot)
        if path is None and sys.stdout is None:
            raise InputError("Standard output is closed; name a file with --output.")
        implied = suffix[1:] if suffix[1:] in FORMATS else "table"
        return cls(format or implied, None if path == STANDARD_STREAM else path, plot)

    def write(self, answer: Answer) -> None:
        if self.plot and answer.figure:
            with atomic_write(self.plot) as file:
                answer.figure().savefig(file, format=Path(self.plot).suffix[1:].lower(), dpi=150)
        on_file = [note for note in file_notes() if note not in answer.notes]
        notes = [*on_file, *answer.notes]
        if self.format == "xlsx":
            with atomic_write(self.path or "") as file:
                write_workbook(file, answer.table(), notes)
            return
        if self.format == "json":
            pieces = _json({**answer.document(), "notes": notes})
        elif self.format == "csv":
            pieces = _csv(answer.table())
            for note in notes:
                click.echo(harmless(f"Note: {note}"), err=True)
        else:
            pieces = _text(chain(answer.text(), [bullets("Notes on the file", on_file)]))
        if self.path is None:
            self._print(pieces)
        else:
            with atomic_write(self.path) as file:
                file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)

    def _print(self, pieces: Iterable[str]) -> None:
        watched = sys.stdout.isatty()
        encoding = sys.stdout.encoding if watched else "utf-8"
        for piece in map(harmless, pieces) if watched else pieces:
            sys.stdout.buffer.write(piece.encode(encoding, "backslashreplace"))
        sys.stdout.buffer.flush()


def file_notes() -> list[str]:
    """The running command's notes on what it has read, which no answer may leave out."""
    context = click.get_current_context(silent=True)
    return [] if context is None else context.meta.setdefault("tallies.notes", [])


def _text(sections: Iterable[str | OutputTable]) -> Iterator[str]:
    for position, section in enumerate(filter(None, sections)):
        yield "\n" if position else ""
        if isinstance(section, str):
            yield harmless(section) + "\n"
        else:
            yield from (as_text(part) + "\n" for part in section.parts)


def _csv(table: OutputTable) -> Iterator[str]:
    for position, part in enumerate(table.parts):
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        if position == 0:
            writer.writerow(_inert(list(part)))
        writer.writerows(zip(*map(_inert, part.values()), strict=True))
        yield buffer.getvalue()


def _inert(cells: list[Any]) -> list[Any]:
    """Cells that a spreadsheet will show, and not run as formulas."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    safe = {text: f"'{text}" for text in filter(_FORMULA.match, texts)}
    safe |= {text: safe.get(text, text).replace("\r", "\n") for text in texts if "\r" in text}
    return list(map(safe.get, cells, cells, strict=False)) if safe else cells


def _json(document: Mapping[str, Any]) -> Iterator[str]:
    """A field after the other, with each row of a table on a line of its own."""
    for position, (key, value) in enumerate(document.items()):
        yield f"{',' if position else '{'}\n  {json.dumps(key)}: "
        if isinstance(value, OutputTable):
            yield "["
            for number, part in enumerate(value.parts):
                yield "," * bool(number) + ",".join(_json_rows(part))
            yield "\n  ]"
        else:
            yield json.dumps(_strict(value), default=str, indent=2).replace("\n", "\n  ")
    yield "\n}\n"


def _json_rows(part: Columns) -> Iterator[str]:
    """Encoding a column at a time is several times faster than a row at a time."""
    fields = []
    for name, values in part.items():
        key = f"{json.dumps(name)}: "
        lines = json.dumps(_strict(values), default=str, separators=("\n", ":"))[1:-1].splitlines()
        fields.append([key + line for line in lines])
    return (f"\n    {{{', '.join(row)}}}" for row in zip(*fields, strict=True))


def _strict(value: Any) -> Any:
    """Plain data in which null stands for what JSON has no number for."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    return _strict(value.tolist()) if hasattr(value, "tolist") else value
