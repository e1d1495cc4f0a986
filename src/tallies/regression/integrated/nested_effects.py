"""The effects of nested groups: the outer ones first, and the inner ones given those."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.inference.density import VALUE
from tallies.regression.integrated.bundles import Patterns
from tallies.regression.integrated.effects import FEWEST_NODES, ConditionalEffects
from tallies.regression.integrated.nested import Nested, inner_patterns, integrated
from tallies.regression.integrated.posterior import joint_root
from tallies.regression.layout import Layout
from tallies.regression.parameters import Parameters


@dataclass(frozen=True, eq=False)
class NestedEffects(ConditionalEffects):
    """`outer` is the outer term's place among the two. This class itself draws its effects."""

    outer: int = 0

    def __getitem__(self, term: Any) -> Any:
        return self._both[term]

    @cached_property
    def _both(self) -> tuple[Floats, ...]:
        given = replace(self.top, effects=self._drawn)
        arguments = self.family, self.design, given, self.nodes, self.tolerance, self.seed + 1
        both = *self._drawn, _InnerEffects(*arguments, self.outer)[0]
        return both[::-1] if self.outer else both

    @cached_property
    def _bundles(self) -> list[Any]:
        """All the outer groups are one."""
        recipe, middle = self.design.recipe, self._amid(self._by_sd)
        bundles = inner_patterns(self.design.rows, self.outer).bundles(self.family, recipe)
        count = max(self.nodes, FEWEST_NODES)
        nest = integrated(Layout(self.family, recipe), bundles, count, self.outer)
        with np.errstate(all="ignore"):
            return [nest.anchored_by(middle, joint_root(middle.factors))]

    @property
    def _of_group(self) -> Integers:
        return np.arange(self._bundles[0].size)

    def _root_of(self, top: Parameters) -> Floats:
        return np.abs(top.factors[self.outer])

    def _on_nodes(
        self, bundle: Nested, top: Parameters, rough: bool
    ) -> Iterator[tuple[Floats, Floats]]:
        need = VALUE._replace(rough=rough)
        _, innovations, shares, _ = bundle.on_outer_nodes(top, joint_root(top.factors), need)
        yield (self._root_of(top) * innovations)[None], shares

    def _log_likelihood(self, bundle: Nested, point: Parameters, effects: Floats) -> Floats:
        return bundle.given(point, np.abs(point.factors[1 - self.outer]), effects)[0][0, 0]


@dataclass(frozen=True, eq=False)
class _InnerEffects(ConditionalEffects):
    """`top` holds the outer effects."""

    outer: int = 0

    @cached_property
    def _patterns(self) -> Patterns:
        return inner_patterns(self.design.rows, self.outer)

    def _root_of(self, top: Parameters) -> Floats:
        return np.abs(top.factors[1 - self.outer])

    def _features(self) -> Iterator[tuple[Floats, int]]:
        """None will do, as each group has an outer effect of its own."""
        return iter(())

    def _amid(self, draws: Integers) -> Parameters:
        typical = self.top.effects[0][draws].mean(axis=0, keepdims=True)
        return replace(super()._amid(draws), effects=(typical,))
