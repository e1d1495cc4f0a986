"""Where a command's rows come from, and where they are worked on."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tallies.errors import InputError, TalliesError

if TYPE_CHECKING:
    import pandas as pd

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Source:
    """A file, and the arguments of `read_table` that say how to read it."""

    path: str
    hints: Mapping[str, Any]

    def read(
        self, columns: Mapping[str, str], *, keep_others: bool = False, labels: Iterable[str] = ()
    ) -> "pd.DataFrame":
        """Read `columns`. Known `labels`, such as a level called N/A, never count as missing."""
        from tallies.io.tables import MISSING_LABELS, read_table

        hints = dict(self.hints)
        if hints["missing"] is None and (meant := MISSING_LABELS.intersection(labels)):
            hints["missing"] = MISSING_LABELS - meant
        return read_table(self.path, columns=columns, keep_others=keep_others, **hints)

    def in_parts(self, columns: Mapping[str, str], *, for_cluster: bool) -> Any | None:
        """A Dask frame of Parquet that is large, or that a cluster can read for itself."""
        from tallies.io.tables import read_in_parts

        return read_in_parts(self.path, columns, always=for_cluster)

    def each_part(self, columns: Mapping[str, str]) -> "Iterator[pd.DataFrame]":
        """Every column of the Parquet that `in_parts` took, one part at a time, read here."""
        from tallies.io.tables import read_in_parts

        frame: Any = read_in_parts(self.path, columns, keep_others=True, always=True)
        return (part.compute(scheduler="sync") for part in frame.partitions)


@contextmanager
def cluster(address: str | None) -> Iterator[Any | None]:
    """A client of the Dask scheduler at `address`, which Dask frames then use."""
    if address is None:
        yield None
        return
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. Install it with: pip install "tallies[dask]"')
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except ValueError:
        raise InputError(f"--scheduler is {address!r}; write it as tcp://HOST:PORT.") from None
    except OSError:
        raise TalliesError(f"No Dask scheduler answers at {address!r}.") from None
    with client:
        yield client
