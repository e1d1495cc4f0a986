"""`read_table`: choose the reader that a file's content calls for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import pandas as pd
import pyarrow as pa

from tallies.errors import InputError
from tallies.io.tables.delimited import read_delimited
from tallies.io.tables.layout import find_table
from tallies.io.tables.request import Request
from tallies.io.tables.source import PARQUET_MAGIC, STANDARD_INPUT, is_parquet, read_bytes
from tallies.io.tables.totals import without_totals
from tallies.io.tables.values import to_frame
lazy from tallies.io.tables.parquet import ParquetTable
lazy from tallies.io.tables.workbook import read_workbook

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
    date_order: str | None = None,
    missing: Iterable[str] | None = None,
    only_missing: Iterable[str] | None = None,
    skip: Iterable[int] | None = None,
    keep: Iterable[int] | None = None,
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
        date_order: `"dmy"` or `"mdy"`, where dates such as 01/02/2024 do not show it.
        missing: What stands for a missing value, besides an empty cell, `NA`, `NaN` and the like.
        only_missing: The same, in place of `NA` and the like.
        skip: The numbers of lines to leave out.
        keep: The numbers of lines that are data, whatever they look like.

    Returns:
        A frame indexed by each row's line in the file, or its row in the sheet, so that later
        messages lead to the right place. `.attrs["notes"]` says what was passed over, and
        `.attrs["percentages"]`, if there are any, names the columns that were written with %.

    Raises:
        InputError: If the file cannot be read, or could be misread.
    """
    text = {"sheet": sheet, "encoding": encoding, "separator": separator, "decimal": decimal}
    values = {"date_order": date_order, "missing": missing, "only_missing": only_missing}
    request = Request(columns, keep_others, **text, **values, skip=skip, keep=keep)
    with _naming(name := os.fspath(path)):
        data = None if is_parquet(name) else read_bytes(name)
        if data is None or (data.startswith(PARQUET_MAGIC) and data.endswith(PARQUET_MAGIC)):
            return ParquetTable(data or name, request).read()
        reader = read_workbook if data.startswith(WORKBOOK_MAGIC) else read_delimited
        return to_frame(without_totals(find_table(reader(data, request))))


def read_in_parts(path: str, columns: Any, *, always: bool, **how: Any) -> Any | None:
    """Parquet that is large, or `always` any, as a Dask frame and its notes; or else None."""
    with _naming(path):
        if not is_parquet(path) or not find_spec("dask"):
            return None
        table = ParquetTable(path, Request(columns, **how))
        large = table.cells > (0 if always else CELLS_READ_AT_ONCE)
        return (table.read_in_parts(), table.notes) if large else None


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {name!r}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name!r}: {error.strerror or error}.") from None
    except (InputError, pa.ArrowException) as error:
        shown = "Standard input" if name == STANDARD_INPUT else name
        raise InputError(f"{shown}: {error}") from None
