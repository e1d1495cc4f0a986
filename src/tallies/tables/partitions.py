"""Pieces of a table that Dask looks after."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
lazy import dask
lazy from dask.base import get_scheduler

from tallies.errors import TalliesError
from tallies.tables.inputs import is_instance, select


def on_cluster() -> bool:
    """Whether a Dask client is open, and so does the work."""
    return is_instance(getattr(get_scheduler(), "__self__", None), "distributed", "Client")


@dataclass(frozen=True)
class Parts[P]:
    """A value for each partition of a Dask frame.

    On a cluster the values stay in the workers' memory, and a lost worker's are made again.
    Without one they are made afresh for each use, so that only a few are in memory at once.
    """

    pieces: Sequence[Any]

    @staticmethod
    def zipped(*several: Parts[Any]) -> Parts[tuple[Any, ...]]:
        return Parts(list(zip(*(each.pieces for each in several), strict=True)))

    def map[T](self, function: Callable[[P], T]) -> Parts[T]:
        """New parts, which stay where they are made."""
        tasks = self._tasks(function)
        return Parts(dask.persist(*tasks) if on_cluster() else tasks)

    def gather[T](self, function: Callable[[P], T], /) -> list[T]:
        """The results of a function, in the order of the parts."""
        results = dask.compute(*self._tasks(function))
        for result in results:
            if isinstance(result, TalliesError):
                raise result
        return list(results)

    def where(self, keep: Sequence[object]) -> Parts[P]:
        return Parts([piece for piece, kept in zip(self.pieces, keep, strict=True) if kept])

    def _tasks[T](self, function: Callable[[P], T]) -> list[Any]:
        task = dask.delayed(partial(_attempt, function), pure=False)
        return [task(piece) for piece in self.pieces]


def partitions(frame: Any, names: Sequence[str]) -> Parts[pd.DataFrame]:
    """The named columns of each partition. No other column is read."""
    return Parts(select(frame, names).to_delayed())


def _attempt[P, T](function: Callable[[P], T], part: P) -> T | TalliesError:
    """Our errors travel as values, so that the one from the earliest rows is raised."""
    try:
        return part if isinstance(part, TalliesError) else function(part)
    except TalliesError as error:
        return error.with_traceback(None)
