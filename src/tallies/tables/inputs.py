"""Columns from the user's table: pandas, Dask, a dict of columns, or whatever narwhals can read."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy import pyarrow as pa

from tallies.errors import InputError, unknown
from tallies.tables.column import SHORT, Column, Kind

SHARED_FROM = 100_000
NUMERIC_OBJECTS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float"}


def read_columns(data: Any, names: Collection[str]) -> tuple[dict[str, Column], pd.Index]:
    """The named columns of a table, and its index."""
    if is_dask(data):
        data = select(data, names).compute()
    if isinstance(data, pd.DataFrame):
        keys = find_columns(names, data.columns.tolist())
        return {name: _from_pandas(name, data[keys[name]]) for name in names}, data.index
    if isinstance(data, Mapping):
        return _read_mapping(data, names)
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            f"The data are a {type(data).__name__}. Give a pandas, polars or Arrow table, or a "
            "dict of columns; tl.read_table(path) reads a file."
        )
    available = frame.collect_schema().names()
    find_columns(names, available)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.select(list(names) or available[:1]).collect()
    columns = {name: _from_narwhals(name, frame.get_column(name)) for name in names}
    return columns, pd.RangeIndex(len(frame))


def column_names(data: Any) -> list[str]:
    """The names that a table has once; none for what is not a table."""
    if isinstance(data, pd.DataFrame | Mapping) or is_dask(data):
        names = list(map(str, data if isinstance(data, Mapping) else data.columns))
    else:
        frame = nw.from_native(data, pass_through=True)
        known = isinstance(frame, nw.DataFrame | nw.LazyFrame)
        names = frame.collect_schema().names() if known else []
    return [name for name, count in Counter(names).items() if count == 1]


def notes_on(data: Any) -> tuple[str, ...]:
    """What `read_table` passed over, if it read this table."""
    notes = data.attrs.get("notes") if isinstance(data, pd.DataFrame) else None
    return tuple(map(str, notes)) if isinstance(notes, list) else ()


def is_dask(data: object) -> bool:
    return is_instance(data, "dask.dataframe", "DataFrame")


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without an import. Another thread may be half way through the module's."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def select(frame: Any, names: Collection[str]) -> Any:
    """The named columns of a Dask frame."""
    keys = find_columns(names, frame.columns.tolist())
    return frame[[keys[name] for name in names]]


class MissingColumnError(InputError):
    """A table lacks a column. `name` is that column, and `present` those that it has."""

    def __init__(self, name: str, present: Iterable[str]) -> None:
        self.name, self.present = name, tuple(present)
        super().__init__(name, self.present)

    def __str__(self) -> str:
        return str(unknown("column", self.name, self.present))


def find_columns(names: Iterable[str], keys: Collection[Any]) -> dict[str, Any]:
    """The table's own key for each name; a header need not be text."""
    found: dict[str, list[Any]] = {}
    for key in keys:
        found.setdefault(str(key), []).append(key)
    for name in names:
        if name not in found:
            raise MissingColumnError(name, found)
        if len(found[name]) > 1:
            raise InputError(f"{len(found[name])} columns are called {name!r}. Rename all but one.")
    return {name: matches[0] for name, matches in found.items()}


def read_column(name: str, values: Any, length: int) -> Column:
    """A column from a sequence of `length` values, or from one value that fills it."""
    if type(values) is str:
        return Column.of_labels(np.zeros(length, np.intp), [values], "text")
    if _is_single(values):
        return read_column(name, [values], 1).take(np.zeros(length, np.intp))
    if _length(name, values) != length:
        raise InputError(
            f"Column {name!r} has {len(values):,} values, but the table has {length:,} rows."
        )
    if isinstance(values, pd.Series):
        return _from_pandas(name, values)
    if type(values) is np.ndarray and values.dtype.kind in "biuf":
        return Column.of_numbers(values.astype(values.dtype.newbyteorder("=")))
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _from_narwhals(name, series)
    return _from_pandas(name, pd.Series(values))


def _is_single(values: Any) -> bool:
    return isinstance(values, str | bytes) or not isinstance(values, Iterable)


def _length(name: str, values: Any) -> int:
    if isinstance(values, Mapping | Set | Iterator) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"Column {name!r} must be a list, a series or an array of one dimension.")
    return len(values)


def _read_mapping(
    data: Mapping[Any, Any], names: Collection[str]
) -> tuple[dict[str, Column], pd.Index]:
    keys = find_columns(names, data)
    used = [data[keys[name]] for name in names]
    lengths = (
        _length(name, data[keys[name]])
        for name in [*names, *keys]
        if not _is_single(data[keys[name]])
    )
    length = next(lengths, 1)
    columns = {name: read_column(name, data[keys[name]], length) for name in names}
    indexes = [each.index for each in used if isinstance(each, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(
            "The series in the dict have different indexes, so their rows may not match. "
            "Align them with pd.DataFrame(data), or give plain arrays."
        )
    return columns, indexes[0] if indexes else pd.RangeIndex(length)


def _from_pandas(name: str, series: pd.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        kind: Kind = "ordered" if dtype.ordered else "category"
        return Column.of_labels(series.array.codes, dtype.categories.tolist(), kind)
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return _shared_or_copied(series.to_numpy(), series)
    if isinstance(dtype, pd.ArrowDtype):
        arrow = pa.table({name: series.array})[name]
        return _from_narwhals(name, nw.from_native(arrow, series_only=True))
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "biuf":  # nullable
        values = series.to_numpy(dtype.numpy_dtype, copy=True, na_value=False)
        return Column.of_numbers(values, series.isna().to_numpy())
    contents = pd.api.types.infer_dtype(series)
    if contents in NUMERIC_OBJECTS:
        missing = series.isna().to_numpy()
        values = np.array(series.to_numpy(object, na_value=False).tolist())
        if values.dtype.kind == "O":  # decimals, or integers past 64 bits
            values = values.astype(float)
        return Column.of_numbers(values, missing)
    try:
        codes, levels = series.array.factorize()
    except TypeError:
        raise InputError(
            f"Column {name!r} must hold one number or one label in each row."
        ) from None
    if contents.startswith(("date", "time", "period")):
        times = list(levels)
        labels = [str(each).removesuffix(" 00:00:00") for each in times]
        return Column.of_labels(codes, labels, "date", _zone_of(times))
    return Column.of_labels(codes, levels.tolist(), "text")


def _zone_of(times: Iterable[Any]) -> str | None:
    """The name of the zone that they all have, which zoneinfo calls its key and pytz its zone."""
    zones = (getattr(each, "tzinfo", None) for each in times)
    names = {getattr(each, "key", None) or getattr(each, "zone", None) for each in zones}
    return names.pop() if len(names) == 1 else None


def _from_narwhals(name: str, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if series.implementation.is_pyarrow() and dtype == nw.Categorical:
        return _from_dictionary(series.to_native())
    in_numpy = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
    if in_numpy or dtype.is_float() or dtype == nw.Boolean:
        if not series.null_count():
            return _shared_or_copied(series.to_numpy(), series)
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return Column.of_numbers(filled.to_numpy(), series.is_null().to_numpy())
    if dtype not in (nw.Categorical, nw.Enum) and (dtype != nw.String or len(series) <= SHORT):
        return _from_pandas(name, pd.Series(series.to_list(), dtype=object))
    declared = dtype.categories if isinstance(dtype, nw.Enum) else ()
    text = series.cast(nw.String).fill_null("")
    levels = list(dict.fromkeys(["", *declared, *text.unique().to_list()]))
    codes = text.replace_strict(levels, list(range(len(levels))), return_dtype=nw.Int32)
    return Column.of_labels(codes.to_numpy(), levels, "ordered" if declared else "text")


def _from_dictionary(chunks: Any) -> Column:
    """Arrow's labels are read from its dictionaries, for many of whose types it has no casts."""
    codes, levels = [np.empty(0, np.int64)], list[Any]()
    for chunk in chunks.chunks:
        found = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        codes.append(np.where(found < 0, -1, found + len(levels)))
        values = chunk.dictionary.to_pandas()
        levels += values.astype(object).where(values.notna(), "").tolist()
    kind: Kind = "ordered" if chunks.type.ordered else "text"
    return Column.of_labels(np.concatenate(codes), levels, kind)


def _shared_or_copied(values: NDArray[Any], series: object) -> Column:
    """Later edits must not reach a fit, so only a long column that is protected is shared."""
    if values.flags.writeable or len(values) < SHARED_FROM:
        return Column.of_numbers(values.copy())
    return Column.of_numbers(values, source=series)
