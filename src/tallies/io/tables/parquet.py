"""Parquet: one file, or a folder of them."""

import glob
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from tallies.arrays import spans
from tallies.errors import InputError
from tallies.io.tables.header import choose_columns
from tallies.io.tables.request import Request

PART_CELLS = 4_000_000


@dataclass(frozen=True)
class ParquetTable:
    """Parquet files that together hold one table.

    Attributes:
        files: The number of rows in each file, by its absolute path.
        columns: The name to give each column that is read, by DuckDB's name for it.
        partitioned: Whether folders named like `year=2024` add columns.
    """

    files: dict[str, int]
    columns: dict[str, str]
    partitioned: bool

    @classmethod
    def open(cls, path: Path, request: Request) -> "ParquetTable":
        """Read only what the files say about themselves."""
        partitioned = path.is_dir()
        paths = [str(file.absolute()) for file in (files_in(path) if partitioned else [path])]
        with _connection() as connection:
            header = _scan(connection, paths, partitioned).columns
            spelt = _as_spelt(connection, paths[0], header)
            files = {file: len(_scan(connection, [file], partitioned)) for file in paths}
        names = choose_columns(spelt, request)
        return cls(files, {header[position]: name for position, name in names.items()}, partitioned)

    @property
    def cells(self) -> int:
        return sum(self.files.values()) * len(self.columns)

    def read(self) -> pd.DataFrame:
        """The whole table, with its rows numbered from 1."""
        with _connection() as connection:
            return self._fetch(_scan(connection, list(self.files), self.partitioned), 0)

    def read_in_parts(self) -> Any:
        """The table as a Dask frame, of which no row is read until it is needed."""
        import dask.dataframe as dd

        parts, before = [], 0
        for file, rows in self.files.items():
            size = PART_CELLS // len(self.columns)
            parts += [(file, span.start, span.stop, before) for span in spans(rows, size)]
            before += rows
        empty = self._read_part((next(iter(self.files)), 0, 0, 0))
        return dd.from_map(self._read_part, parts, meta=empty, enforce_metadata=False)

    def _read_part(self, part: tuple[str, int, int, int]) -> pd.DataFrame:
        file, start, stop, before = part
        with _connection() as connection:
            rows = _scan(connection, [file], self.partitioned, numbered=True)
            inside = f"file_row_number >= {start} AND file_row_number < {stop}"
            return self._fetch(rows.filter(inside), before + start)

    def _fetch(self, rows: duckdb.DuckDBPyRelation, before: int) -> pd.DataFrame:
        quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in self.columns)
        frame = rows.project(quoted).df()
        frame.columns = list(self.columns.values())
        frame.index = pd.RangeIndex(before + 1, before + 1 + len(frame), name="row")
        return frame


def read_parquet_bytes(data: bytes, request: Request) -> pd.DataFrame:
    """Read Parquet that came through a pipe or out of a gzip file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        path.write_bytes(data)
        return ParquetTable.open(path, request).read()


def files_in(folder: Path) -> list[Path]:
    """The data files, without the hidden and bookkeeping ones that writers leave beside them."""
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".parquet", ".parq", ".pq")
        and file.is_file()
        and not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    )
    if not files:
        raise InputError("This is a folder with no Parquet files in it; give the name of a file.")
    return files


def _as_spelt(connection: duckdb.DuckDBPyConnection, file: str, header: list[str]) -> list[str]:
    """The file's own names. DuckDB ignores letter case, and calls N beside n `N_1`."""
    query = "SELECT name, num_children FROM parquet_schema(?)"
    names, nested = [], 0
    for name, children in connection.execute(query, [glob.escape(file)]).fetchall()[1:]:
        if not nested:
            names.append(name)
        nested = max(nested - 1, 0) + (children or 0)
    own = [
        name if known.startswith(name) else known
        for name, known in zip(names, header, strict=False)
    ]
    return own + header[len(own) :]


def _scan(
    connection: duckdb.DuckDBPyConnection,
    files: list[str],
    partitioned: bool,
    numbered: bool = False,
) -> duckdb.DuckDBPyRelation:
    literal = [glob.escape(file) for file in files]  # DuckDB would expand * ? and [
    return connection.read_parquet(
        literal, hive_partitioning=partitioned, union_by_name=True, file_row_number=numbered
    )


@contextmanager
def _connection() -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The Parquet data cannot be read: {reason}") from None
