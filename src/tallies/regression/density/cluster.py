"""Blocks of rows that stay in a Dask frame's partitions. Only parameters and sums travel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tallies.arrays import spans
from tallies.design import Design, Recipe, Rows, build_design
from tallies.design.distributed import spread_design
from tallies.families import Family
from tallies.parallel.threads import one_blas_thread
from tallies.regression.density.blocks import BLOCK_ROWS, Block, Blocks, add_up
from tallies.tables.inputs import is_dask
from tallies.tables.partitions import Parts
from tallies.tables.sample import Sample


def prepare(
    formula: str, data: Any, family: Family, **options: Any
) -> tuple[Design, Blocks | None]:
    """The design of any table; and the blocks, if its rows are not all in the design."""
    if not is_dask(data):
        return build_design(formula, data, **options), None
    design, samples = spread_design(formula, data, **options)
    return design, None if samples is None else ClusterBlocks(samples, family, design.recipe)


class Partition:
    """The blocks of one partition."""

    def __init__(self, rows: Rows, family: Family, recipe: Recipe) -> None:
        self.size = len(rows)
        self._width = rows.width
        self._blocks = [Block(rows[span], family, recipe) for span in spans(len(rows), BLOCK_ROWS)]

    def __sizeof__(self) -> int:
        """Tells Dask that this is costly to move."""
        return 8 * self.size * (self._width + 3)

    def total(self, function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
        with one_blas_thread(), np.errstate(all="ignore"):
            return add_up(function(block, *arguments) for block in self._blocks)


class ClusterBlocks:
    """All the partitions' blocks."""

    def __init__(self, samples: Parts[Sample], family: Family, recipe: Recipe) -> None:
        self._parts = samples.map(lambda sample: Partition(recipe.rows_of(sample), family, recipe))
        self.size = sum(self._parts.gather(lambda partition: partition.size))

    def total(self, function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
        return add_up(self._parts.gather(lambda partition: partition.total(function, *arguments)))
