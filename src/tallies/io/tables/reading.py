"""`read_table`: choose the reader that a file's content calls for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from tallies.errors import InputError
from tallies.io.tables.delimited import read_delimited
from tallies.io.tables.request import Request
from tallies.io.tables.source import STANDARD_INPUT, read_bytes
from tallies.io.tables.totals import without_totals
from tallies.io.tables.units import without_row_of_units
from tallies.io.tables.values import missing_numbers, to_frame

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
CELLS_READ_AT_ONCE = 20_000_000


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Iterable[str] | Mapping[str, str] | None = None,
    keep_others: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read a table from CSV, TSV, a workbook or Parquet, which may be packed with gzip.

    Titles, blank rows, footnotes and rows of totals are passed over. What could be read in two
    ways, such as a column of `1,234` and `987`, is an error that names the line and the fix.

    Args:
        path: A file, a folder of Parquet files, or `"-"` for standard input. It is never taken
            as a pattern or a URL, and the content decides the format.
        columns: The columns to read; by default, all. The header is then the row that holds
            them, in any letter case, and other columns cannot cause an error. A mapping also says
            what each holds: `"number"`, `"label"` or `"either"`.
        keep_others: Keep the columns that `columns` leaves out too, as the text that they hold.
        sheet: A workbook's sheet; by default, the one that holds the table.
        encoding: The encoding of text that is not Unicode or Windows-1252.
        separator: What separates cells, if not a comma, semicolon, tab or bar.
        decimal: The decimal mark, `"."` or `","`, where the numbers do not show it.
        missing: What stands for a missing value besides an empty cell, in place of `NA`, `N/A`,
            `NaN` and the like.

    Returns:
        A frame indexed by each row's line in the file, or its row in the sheet, so that later
        messages lead to the right place.

    Raises:
        InputError: If the file cannot be read, or could be misread.
    """
    spellings = None if missing is None else frozenset(_as_list(missing))
    request = Request(_roles(columns), keep_others, sheet, encoding, separator, decimal, spellings)
    name = os.fspath(path)
    with _naming(name):
        return _read(name, request)


def read_in_parts(
    path: str, columns: Mapping[str, str], *, keep_others: bool = False, always: bool = False
) -> Any | None:
    """Parquet that is too large to read at once, or `always` any Parquet, as a Dask frame.

    Gives None for other files, and where Dask is not installed.
    """
    with _naming(path):
        if not _is_parquet(path) or not find_spec("dask"):
            return None
        from tallies.io.tables.parquet import ParquetTable

        table = ParquetTable.open(Path(path), Request(columns, keep_others))
        return (
            table.read_in_parts() if table.cells > (0 if always else CELLS_READ_AT_ONCE) else None
        )


def _read(name: str, request: Request) -> pd.DataFrame:
    if _is_parquet(name):
        from tallies.io.tables.parquet import ParquetTable

        return ParquetTable.open(Path(name), request).read()
    data = read_bytes(name)
    if data.startswith(PARQUET_MAGIC) and data.endswith(PARQUET_MAGIC):
        from tallies.io.tables.parquet import read_parquet_bytes

        return read_parquet_bytes(data, request)
    if data.startswith(WORKBOOK_MAGIC):
        from tallies.io.tables.workbook import read_workbook

        grid = read_workbook(data, request)
    else:
        grid = read_delimited(data, request)
    grid = without_row_of_units(grid, missing_numbers(request))
    return to_frame(without_totals(grid, request), request)


def _is_parquet(name: str) -> bool:
    """Whether `name` is Parquet that can be read where it lies."""
    path = Path(name)
    if name == STANDARD_INPUT or not path.is_file():
        return name not in ("", STANDARD_INPUT) and path.is_dir()
    with path.open("rb") as file:
        start = file.read(len(PARQUET_MAGIC) + 1)
    return start.startswith(PARQUET_MAGIC) and not start.decode("latin-1").isprintable()


def _roles(columns: Iterable[str] | Mapping[str, str] | None) -> dict[str, str]:
    if isinstance(columns, Mapping):
        return dict(columns)
    return dict.fromkeys(_as_list(() if columns is None else columns), "either")


def _as_list(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(map(str, texts))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong."""
    shown = "Standard input" if name == STANDARD_INPUT else name
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {name!r}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name!r}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{shown}: {error}") from None
