"""Groups that are integrated out where they lie, in the partitions of a Dask frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.inference.approximation import MAX_SKEWED_SIZE
from tallies.inference.target import Progress
from tallies.regression.density.cluster import ClusterBlocks, Partition, alone
from tallies.regression.integrated.bundles import Bundle, Patterns
from tallies.regression.integrated.posterior import Integrated
from tallies.regression.integrated.quadrature import anchored, hermite_rule
from tallies.regression.integrated.search import COUNTS, Integration
from tallies.regression.model import Model
from tallies.tables.partitions import Parts


class Groups:
    """Those of one partition. Bundles are laid out for each pass, as they would treble memory."""

    def __init__(self, partition: Partition) -> None:
        patterns = Patterns.of(partition.rows)
        self.count, self.rows = len(patterns.of_group), int(patterns.sizes.sum())
        self._patterns = replace(patterns, rows=partition.rows[:0])

    def __sizeof__(self) -> int:
        return self._patterns.order.nbytes + 24 * self.count

    def map(
        self, partition: Partition, anchors: list[Any] | None, function: Callable[..., Any]
    ) -> list[Any]:
        patterns = replace(self._patterns, rows=partition.rows)
        with alone():
            bundles = patterns.bundles(partition.family, partition.recipe)
            return list(map(function, bundles, anchors or [None] * len(bundles), strict=False))


@dataclass(frozen=True, eq=False, kw_only=True)
class SpreadIntegrated(Integrated):
    """Its bundles and anchors are on the workers.

    Attributes:
        parts: Each partition's `Groups`, the `Partition` itself, and its anchors.
    """

    parts: tuple[Parts[Groups], Parts[Partition], Parts[Any]]
    rows: int
    width: int

    @property
    def cost(self) -> float:
        return self.rows * (1 + len(hermite_rule(self.count, self.width).log_weights))

    def anchored_at(self, natural: Floats, root: Floats) -> SpreadIntegrated:
        point = self.layout.parameters(natural)
        task = _task(lambda bundle, old: anchored(bundle, point, root, old))
        return replace(self, parts=(*self.parts[:2], Parts.zipped(*self.parts).map(task)))

    def map(self, function: Callable[..., Any]) -> list[Any]:
        return [each for part in Parts.zipped(*self.parts).gather(_task(function)) for each in part]


def _task(function: Callable[..., Any]) -> Callable[[tuple[Any, ...]], list[Any]]:
    return lambda held: Groups.map(held[0], held[1], held[2], function)


def require_integrable(model: Model) -> None:
    """Effects that lie on many machines cannot be sampled instead."""
    width = sum(len(term.columns.names) for term in model.design.recipe.groups)
    is_small = width in COUNTS and len(model.layout.names) <= MAX_SKEWED_SIZE
    if width and not is_small and isinstance(model.blocks, ClusterBlocks):
        raise InputError(
            f"Groups can be spread over partitions with up to {max(COUNTS)} effects each and "
            f"{MAX_SKEWED_SIZE} other parameters, but this model has {width} and "
            f"{len(model.layout.names)}. Simplify it, or pass data.compute() if it fits in memory."
        )


class SpreadIntegration(Integration):
    """The design holds a sample of whole groups, from which the sketch is taken."""

    def __init__(self, model: Model, blocks: ClusterBlocks, ess: int, progress: Progress) -> None:
        super().__init__(model, ess, progress)
        groups = blocks.parts.map(Groups)
        counts, rows = zip(*groups.gather(lambda each: (each.count, each.rows)), strict=True)
        parts = groups, blocks.parts, Parts[Any]([None] * len(counts))
        self._spread_out = SpreadIntegrated(
            model.layout, (), self._sketch.count, (), parts=parts, rows=sum(rows), width=self._width
        )
        times = sum(counts) / len(self.patterns.of_group)
        bundles = [
            Bundle(each.rows, times * each.counts, model.family, model.design.recipe)
            for each in self._sketch.bundles
        ]
        self._sketch = replace(self._sketch, bundles=bundles)
        self._every = max(math.ceil(times * self._every), 2)

    def _of_all(self) -> Integrated:
        return self._spread_out

    def _could_sample(self) -> bool:
        return False
