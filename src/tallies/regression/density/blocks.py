"""The likelihood is a sum over blocks of rows. That one seam serves cache, threads and cluster."""

from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from typing import Any, Protocol

import numpy as np

from tallies.arrays import spans
from tallies.design import Recipe, Rows
from tallies.design.matrices import Indexed, scaled
from tallies.families import Family, as_recorded
from tallies.parallel.threads import quiet_map
from tallies.regression.density.effects import EffectMatrix, effect_matrices
from tallies.terms.matrices import WeightedTotals

BLOCK_ROWS = 8192
# Beyond this many blocks they grow, so that threads seldom wait for each other, for as long as
# their columns and the temporaries, which are worth about eight more, stay in the cache.
ENOUGH_BLOCKS, CACHE_CELLS = 16, 500_000
ROWS_PER_GROUP = 4  # every block returns a slope for every group, so it must have more rows


class Block:
    """Rows, with all that the likelihood can work out in advance.

    Attributes:
        weighted: Each predictor's columns times the weights.
        terms: The same for each term but the group terms, with its loadings.
    """

    def __init__(self, rows: Rows, family: Family, recipe: Recipe) -> None:
        self.rows, self._recipe = rows, recipe
        self.observed = recipe.observed(rows)
        self.weights = weights = self.observed.weights
        self.family = as_recorded(family, recipe.support)
        self.kernel = self.family.kernel(self.observed)
        unweighted = (weights == 1).all()
        self.weighted = {  # BLAS cannot use a broadcast column
            name: matrix
            if unweighted and (isinstance(matrix, Indexed) or matrix.strides[1])
            else scaled(matrix, weights)
            for name, matrix in rows.compact.items()
        }
        self.terms = [
            (WeightedTotals(placed, term.size, weights), placed.loadings)
            for term, placed in zip(recipe.terms, rows.terms, strict=True)
        ]

    @cached_property
    def effects(self) -> list[EffectMatrix]:
        """Groups that are integrated out never need these."""
        return effect_matrices(self.rows, self._recipe)

    @cached_property
    def single(self) -> Block:
        """The same in single precision."""
        return Block(self.rows.in_single(), self.family, self._recipe)


class Blocks(Protocol):
    """All the rows of a fit, wherever they are."""

    size: int

    def total(self, function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
        """The sum of `function(block, *arguments)` over the blocks, always in the same order."""


class LocalBlocks:
    """Blocks in this process, shared among its cores."""

    def __init__(self, rows: Rows, family: Family, recipe: Recipe) -> None:
        # Once glibc has seen one large array freed, it stops handing smaller temporaries back to
        # the system after every use, which costs a page fault for every 512 numbers.
        np.empty(30 << 20, dtype=np.uint8)
        self.size = len(rows)
        groups = sum(len(term.labels) for term in recipe.groups)
        groups += sum(term.size for term in recipe.terms)
        grown = min(self.size // ENOUGH_BLOCKS, CACHE_CELLS // (rows.width + 8))
        count = -(-self.size // max(BLOCK_ROWS, grown, ROWS_PER_GROUP * groups))
        count += count % 2 if count > 1 else 0
        self._blocks = [
            Block(rows[span], family, recipe) for span in spans(self.size, -(-self.size // count))
        ]

    def total(self, function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
        if len(self._blocks) == 1:
            return function(self._blocks[0], *arguments)
        return add_up(quiet_map(lambda block: function(block, *arguments), self._blocks))


def add_up(parts: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    """Add tuples item by item. Lists are joined, and None stays None."""
    return reduce(
        lambda total, part: tuple(
            None if a is None else a + b for a, b in zip(total, part, strict=True)
        ),
        parts,
    )


def joined(parts: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    """The results for several batches of draws as one. None stays None."""
    by_item = zip(*parts, strict=True)
    return tuple(None if item[0] is None else np.concatenate(item) for item in by_item)
