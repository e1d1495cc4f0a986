"""Where a command's rows come from, and where they are worked on."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

lazy import pandas as pd
lazy from distributed import Client

from tallies.errors import InputError, TalliesError, unknown
lazy from tallies.io.tables import MISSING_LABELS, read_in_parts, read_table

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class TableFile:
    """A file, and how to read it.

    Attributes:
        hints: The arguments of `read_table`.
        fill: What a missing value counts as, by column.
        notes: What has been passed over or assumed in reading. `Output` gives them in any answer.
    """

    path: str
    hints: Mapping[str, Any]
    fill: Mapping[str, str]
    notes: list[str]

    def read(
        self, columns: Mapping[str, str], *, keep_others: bool = False, labels: Iterable[str] = ()
    ) -> pd.DataFrame:
        """Read `columns`. Known `labels`, such as a level called N/A, never count as missing."""
        hints = dict(self.hints)
        if hints["only_missing"] is None and (meant := MISSING_LABELS.intersection(labels)):
            hints["only_missing"] = MISSING_LABELS - meant
        data = read_table(self.path, columns=columns, keep_others=keep_others, **hints)
        data = self._finished(data, data.attrs["notes"])
        data.attrs["notes"] = list(self.notes)
        return data

    def in_parts(
        self, columns: Mapping[str, str], *, for_cluster: bool, keep_others: bool = False
    ) -> Any | None:
        """A Dask frame of Parquet that is large, or that a cluster can read for itself."""
        found = read_in_parts(
            self.path, columns, always=for_cluster, keep_others=keep_others, **self.hints
        )
        return None if found is None else self._finished(*found)

    def each_part(self, columns: Mapping[str, str]) -> Iterator[pd.DataFrame]:
        """Every column of the Parquet that `in_parts` took, one part at a time, read here."""
        frame: Any = self.in_parts(columns, for_cluster=True, keep_others=True)
        return (part.compute(scheduler="sync") for part in frame.partitions)

    def _finished(self, data: Any, notes: list[str]) -> Any:
        """A pandas or Dask frame with its blanks filled. Its notes are kept for the answer."""
        for name, text in self.fill.items():
            if name not in data.columns:
                raise unknown("column for --fill", name, data.columns)
            column, value = data[name], _as_value(text, data[name].dtype, name)
            if isinstance(value, str):  # Parquet stores a blank as it was typed
                column = column.mask(column.astype(str).str.strip() == "", value)
            data = data.assign(**{name: column.fillna(value)})
        filled = [f"A blank in {name!r} counts as {text!r}." for name, text in self.fill.items()]
        self.notes[:] = [*notes, *filled]
        return data


def _as_value(text: str, dtype: Any, name: str) -> Any:
    """`text` as a value that a column of this type can hold."""
    if dtype.kind == "M":
        raise InputError(f"--fill cannot fill {name!r}, which holds dates.")
    if dtype.kind not in "biuf":
        return text
    truths = {"no": 0, "false": 0, "yes": 1, "true": 1}
    try:
        value = float(truths.get(text.lower(), text))
    except ValueError:
        value = math.nan
    if math.isnan(value) or (dtype.kind != "f" and not value.is_integer()):
        raise InputError(f"--fill gives {text!r} to {name!r}, which holds other values; try 0.")
    return bool(value) if dtype.kind == "b" else value


@contextmanager
def cluster(address: str | None) -> Iterator[Any | None]:
    """A client of the Dask scheduler at `address`, which Dask frames then use."""
    if address is None:
        yield None
        return
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. Install it with: pip install "tallies[dask]"')
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except ValueError:
        raise InputError(f"--scheduler is {address!r}; write it as tcp://HOST:PORT.") from None
    except OSError:
        raise TalliesError(f"No Dask scheduler answers at {address!r}.") from None
    with client:
        yield client
