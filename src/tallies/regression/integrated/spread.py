"""Groups that are integrated out where they lie, in the partitions of a Dask frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.inference.approximation import MAX_SKEWED_SIZE
from tallies.inference.density import Need
from tallies.inference.target import Progress
from tallies.regression.density.blocks import add_up
from tallies.regression.density.cluster import ClusterBlocks, Partition, alone
from tallies.regression.integrated.nested import (
    inner_patterns,
    integrated,
    is_nested,
    outer_first,
    outer_term,
)
from tallies.regression.integrated.posterior import Integrated
from tallies.regression.integrated.search import COUNTS, Integration
from tallies.regression.layout import Layout
from tallies.regression.model import Model
from tallies.regression.parameters import Parameters
from tallies.tables.partitions import Parts


class Groups:
    """Those of one partition. Bundles are laid out for each pass, as they would treble memory."""

    def __init__(self, outer: int | None, partition: Partition) -> None:
        if outer is not None and not is_nested(partition.rows, outer):
            raise InputError(
                "Nearly every outer group holds just one inner group, so the data cannot tell "
                "their effects apart. Drop one of the two group terms."
            )
        patterns = inner_patterns(partition.rows, outer)
        self.count, self.rows = len(patterns.of_group), int(patterns.sizes.sum())
        self._outer, self._patterns = outer, replace(patterns, rows=partition.rows[:0])

    def __sizeof__(self) -> int:
        return self._patterns.order.nbytes + 24 * self.count

    def likelihood(self, partition: Partition, before: Integrated | None, count: int) -> Integrated:
        """With the anchors of an earlier one."""
        family, recipe = partition.family, partition.recipe
        patterns = replace(self._patterns, rows=outer_first(partition.rows, self._outer))
        bundles = patterns.bundles(family, recipe)
        before = before or integrated(Layout(family, recipe), bundles, count, self._outer)
        return replace(before, bundles=bundles, count=count, is_alone=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class SpreadIntegrated(Integrated):
    """The sum of the partitions' likelihoods. Its own bundles, a sketch, only tell the cost.

    Attributes:
        parts: Each partition's `Groups`, the `Partition` itself, and its last anchored likelihood.
    """

    parts: tuple[Parts[Groups], Parts[Partition], Parts[Any]]
    rows: int

    @property
    def cost(self) -> float:
        return super().cost * self.rows / sum(each.weights.size for each in self.bundles)

    def anchored_by(self, point: Parameters, root: Floats) -> Self:
        task = _task(self.count, lambda own: replace(own.anchored_by(point, root), bundles=()))
        return replace(self, parts=(*self.parts[:2], Parts.zipped(*self.parts).map(task)))

    def of(self, top: Parameters, root: Floats, need: Need) -> tuple[Any, ...]:
        task = _task(self.count, lambda own: own.of(top, root, need))
        return add_up(Parts.zipped(*self.parts).gather(task))


def _task[T](count: int, function: Callable[[Integrated], T]) -> Callable[[tuple[Any, ...]], T]:
    def run(held: tuple[Any, ...]) -> T:
        groups, partition, before = held
        with alone():
            return function(groups.likelihood(partition, before, count))

    return run


def require_integrable(model: Model) -> None:
    """Effects that lie on many machines cannot be sampled instead."""
    terms = model.design.recipe.groups
    if not terms or not isinstance(model.blocks, ClusterBlocks):
        return
    remedy = "Simplify it, or pass data.compute() if it fits in memory."
    if len({term.factor for term in terms}) > 1 and outer_term(model.design) is None:
        raise InputError(
            "Nested groups can be spread over partitions with an intercept each, in the same "
            f"predictor, but this model has other effects. {remedy}"
        )
    width = sum(len(term.columns.names) for term in terms)
    if width not in COUNTS or len(model.layout.names) > MAX_SKEWED_SIZE:
        raise InputError(
            f"Groups can be spread over partitions with up to {max(COUNTS)} effects each and "
            f"{MAX_SKEWED_SIZE} other parameters, but this model has {width} and "
            f"{len(model.layout.names)}. {remedy}"
        )


class SpreadIntegration(Integration):
    """The design holds a sample of whole groups, from which the sketch is taken."""

    def __init__(self, model: Model, blocks: ClusterBlocks, ess: int, progress: Progress) -> None:
        super().__init__(model, ess, progress)
        groups, sketch = blocks.parts.map(partial(Groups, self._outer)), self._sketch
        counts, rows = zip(*groups.gather(lambda each: (each.count, each.rows)), strict=True)
        parts = groups, blocks.parts, Parts[Any]([None] * len(counts))
        self._spread_out = SpreadIntegrated(
            model.layout, sketch.bundles, sketch.count, parts=parts, rows=sum(rows)
        )
        times = sum(counts) / len(self.patterns.of_group)
        self._sketch = replace(sketch, weight=times * sketch.weight)
        self._every = max(math.ceil(times * self._every), 2)

    def _of_all(self) -> Integrated:
        return self._spread_out

    def _could_sample(self) -> bool:
        return False
