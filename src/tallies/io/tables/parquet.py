"""Parquet: one file, or a folder of them."""

from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem
lazy import dask.dataframe as dd

from tallies.errors import InputError, listing
from tallies.io.tables.grid import passed_over
from tallies.io.tables.header import choose_columns
from tallies.io.tables.request import Request
from tallies.io.tables.source import is_parquet

PART_CELLS, ENDINGS = 4_000_000, (".parquet", ".parq", ".pq")
_dataset = partial(ds.dataset, format="parquet", filesystem=LocalFileSystem())  # never a URL
LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


class ParquetTable:
    """Parquet files that together hold one table. No row is read until it is asked for."""

    def __init__(self, source: str | bytes, request: Request) -> None:
        self.request, self.notes = request, list[str]()
        if isinstance(source, bytes):
            self.files = [ds.ParquetFileFormat().make_fragment(pa.py_buffer(source))]
            self.schema = pa.schema(map(_plain, self.files[0].physical_schema))
        else:
            self.schema = (dataset := self._open(Path(source).resolve())).schema
            self.files = list(dataset.get_fragments())
        chosen = choose_columns(self.schema.names, request)
        self.names = {self.schema.names[at]: name for at, name in chosen.items()}
        self.cells = (rows := sum(file.metadata.num_rows for file in self.files)) * len(chosen)
        if skip := sorted(set(request.skip)):
            if skip[0] < 1 or skip[-1] > rows:
                raise InputError(f"The rows to skip must lie from 1 to {rows:,}.")
            self.notes.append(passed_over(pd.Index(skip, name="row"), "left out as asked"))

    def _open(self, path: Path) -> ds.Dataset:
        """Folders named like `year=2024`, under `path`, add the columns that are not stored."""
        found = files_in(path) if path.is_dir() else [path]
        for place in {parent for file in found for parent in file.parents if path.is_dir()}:
            for kind in (kind for log, kind in LOGS.items() if any(place.glob(log))):
                why = "whose files also hold rows that its log has deleted. Export it as Parquet"
                raise InputError(f"{place.name!r} is a table of {kind}, {why}.")
        stores = {file: file.suffix.lower() in ENDINGS or is_parquet(str(file)) for file in found}
        if not (parts := [file.as_posix() for file in found if stores[file]]):
            raise InputError("This is a folder with no Parquet files in it; give a file's name.")
        if others := [file.name for file in found if not stores[file]]:
            self.notes.append(f"Passed over {listing(others)}: not Parquet.")
        schemas = [pa.schema(map(_plain, _dataset(part).schema)) for part in parts]
        stored = pa.unify_schemas(schemas, promote_options="permissive")
        folders = (part for file in found for part in file.relative_to(path).parts[:-1])
        pairs = [folder.split("=", 1) for folder in dict.fromkeys(folders) if "=" in folder]
        added = dict.fromkeys(key for key, _ in pairs if key not in stored.names)
        keys = pa.schema({key: _type_of([v for k, v in pairs if k == key]) for key in added})
        hive = {"partitioning": ds.HivePartitioning(keys), "partition_base_dir": path.as_posix()}
        return _dataset(parts, schema=pa.unify_schemas([stored, keys]), **hive)

    def read(self) -> pd.DataFrame:
        """The whole table, with its rows numbered from 1."""
        frame = _read_part((self.files, 0), self.schema, self.names, self.request)
        frame.attrs["notes"] = self.notes
        return frame

    def read_in_parts(self) -> Any:
        """The table as a Dask frame, each part of which is a run of a file's row groups."""
        parts, before = [], 0
        for file in self.files:
            sizes = np.array([group.num_rows for group in file.row_groups], int)
            part_of = (np.cumsum(sizes) - sizes) * len(self.names) // PART_CELLS
            for groups in (list(run) for _, run in groupby(range(len(sizes)), part_of.item)):
                parts.append(([file.subset(row_group_ids=groups)], before))
                before += int(sizes[groups].sum())
        how = (self.schema, self.names, self.request)
        empty = _read_part(([], 0), *how)
        return dd.from_map(_read_part, parts, args=how, meta=empty, enforce_metadata=False)


def _read_part(part: Any, schema: pa.Schema, names: dict[str, str], request: Request) -> Any:
    files, before = part  # and how many rows come before them
    dataset = ds.FileSystemDataset(files, schema, ds.ParquetFileFormat())
    table = dataset.to_table(columns=list(names)).rename_columns(list(names.values()))
    frame = table.to_pandas(date_as_object=False)
    frame.index = pd.RangeIndex(before + 1, before + 1 + len(frame), name="row")
    for name, column in zip(frame, table.columns, strict=True):
        if column.null_count and pa.types.is_integer(column.type):  # floats would round long ids
            frame[name] = pd.array(column.to_pandas(integer_object_nulls=True).to_numpy())
        if request.declared_missing and request.role(name) != "verbatim":
            spelt = frame[name].astype(str).str.removesuffix(".0")
            frame[name] = frame[name].mask(spelt.isin(request.declared_missing))
    return frame[~frame.index.isin(request.skip)] if request.skip else frame


def files_in(folder: Path) -> list[Path]:
    """The files under a folder, without the hidden and bookkeeping ones that writers leave."""
    return list(map(Path, _dataset(folder.resolve().as_posix(), schema=pa.schema([])).files))


def _plain(field: pa.Field) -> pa.Field:
    """With the type in which it is read: labels as text, and decimals as floats."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    kind = pa.large_string() if kind in (pa.binary(), pa.large_binary(), pa.string()) else kind
    return pa.field(field.name, pa.float64() if pa.types.is_decimal(kind) else kind)


def _type_of(values: list[str]) -> pa.DataType:
    """The narrowest type that Arrow reads a partition's values as. A code such as 007 is text."""
    known = [value for value in values if value != "__HIVE_DEFAULT_PARTITION__"]
    codes = any(value[:1] == "0" and value[1:2].isdecimal() for value in known)
    for kind in () if codes else (pa.int64(), pa.float64(), pa.date32()):
        with suppress(pa.ArrowInvalid):
            return pa.array(known, "string").cast(kind).type
    return pa.string()
