"""Blocks of rows that stay in a Dask frame's partitions. Only parameters and sums travel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Integers, spans
from tallies.design import Recipe, Rows
from tallies.families import Family
from tallies.parallel.threads import one_blas_thread
from tallies.regression.density.blocks import BLOCK_ROWS, Block, add_up
from tallies.tables.partitions import Parts
from tallies.tables.sample import Sample


@contextmanager
def alone() -> Iterator[None]:
    """The settings of a fit, for one of a worker's threads."""
    with one_blas_thread(), np.errstate(all="ignore"):
        yield


class Partition:
    """The rows of one partition, whose groups are whole and numbered from 0, and their blocks."""

    def __init__(self, rows: Rows, family: Family, recipe: Recipe) -> None:
        self.size, self.family = len(rows), family
        # Blocks see no effects, so to them all rows are in one group.
        terms = tuple(replace(term, labels=("",)) for term in recipe.groups)
        self.recipe = replace(recipe, groups=terms)
        pooled = _renumbered(rows, lambda index: np.broadcast_to(0, len(index)))
        self._blocks = [
            Block(pooled[span], family, self.recipe) for span in spans(len(rows), BLOCK_ROWS)
        ]
        self.rows = _renumbered(rows, lambda index: pd.factorize(index)[0])

    def __sizeof__(self) -> int:
        """Tells Dask that this is costly to move."""
        return 8 * self.size * (self.rows.width + 3 + 2 * len(self.rows.groups))

    def total(self, function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
        with alone():
            return add_up(function(block, *arguments) for block in self._blocks)


def _renumbered(rows: Rows, number: Callable[[Integers], Integers]) -> Rows:
    return replace(rows, groups=tuple(replace(x, index=number(x.index)) for x in rows.groups))


class ClusterBlocks:
    """All the partitions' blocks."""

    def __init__(self, samples: Parts[Sample], family: Family, recipe: Recipe) -> None:
        self.parts = samples.map(lambda sample: Partition(recipe.rows_of(sample), family, recipe))
        self.size = sum(self.parts.gather(lambda partition: partition.size))

    def total(self, function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
        return add_up(self.parts.gather(lambda partition: partition.total(function, *arguments)))
