"""Training rows, which may lie in many parts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tallies.arrays import Floats
from tallies.tables.table import Table


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows, each standing for `weights` observations, and a count of those left out.

    Attributes:
        omitted: How many input rows were left out, for each reason.
        missing: How many values each column lacked.
    """

    table: Table
    weights: Floats
    omitted: Counter[str]
    missing: Counter[str]

    def __len__(self) -> int:
        return len(self.table)

    def __sizeof__(self) -> int:
        """Tells Dask what this costs to keep or move."""
        return self.weights.nbytes + sum(each.values.nbytes for each in self.table.columns.values())


class Gather(Protocol):
    """Applies a function to each part of the training rows, none of them empty, in order."""

    def __call__[T](self, summary: Callable[[Sample], T], /) -> list[T]: ...


def ones(length: int) -> Floats:
    return np.broadcast_to(1.0, length)


def in_one_part(table: Table) -> Gather:
    """A table of complete rows, each of which is one observation."""
    return lambda summary: [summary(Sample(table, ones(len(table)), Counter(), Counter()))]
