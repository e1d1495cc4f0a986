"""Groups laid out for integration: identical ones merged, and those of like size side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.design import Recipe, Rows
from tallies.families import Family, Linear

BUNDLE_ROWS = 4096  # times the nodes, temporaries stay in the cache
SPARE_ROWS = 300  # padding that costs about as much as Python does for another bundle


class Bundle:
    """Some groups, padded to one size by rows of no weight, so that rows are (place, group).

    Attributes:
        counts: How many identical groups each one stands for.
        weights: (place, group).
        columns: Each effect's loadings, and its column as (place, group); None for all ones.
    """

    def __init__(
        self, rows: Rows, counts: Floats, family: Family, recipe: Recipe, known: int = 0
    ) -> None:
        self.family, self.counts = family, counts
        self.rows, self._recipe, self._known = rows, recipe, known
        self.observed = recipe.observed(rows)
        self.kernel = family.kernel(self.observed)
        self.weights = rows.weights.reshape(-1, len(counts))
        self._is_unweighted = bool((self.weights == 1).all())
        self.in_all = (self.weights * counts).ravel()
        self.columns = [
            (group.loadings, None if (column == 1).all() else column.reshape(self.weights.shape))
            for group in rows.groups[known:]
            for column in group.matrix
        ]

    @cached_property
    def weighted(self) -> dict[str, Floats]:
        """Each predictor's (row, column), times `in_all`."""
        return {name: (self.rows.matrix(name) * self.in_all).T for name in self.rows.compact}

    @cached_property
    def single(self) -> Bundle:
        """The same in single precision."""
        return Bundle(self.rows.in_single(), self.counts, self.family, self._recipe, self._known)

    def with_effects(self, linear: Linear, effects: list[Floats]) -> Linear:
        """The predictors (draw × node, row), for each column of effects as (draw, node, group)."""
        nodes, moved = effects[0].shape[1], dict[str, Floats]()
        for (loadings, column), effect in zip(self.columns, effects, strict=True):
            term = effect[:, :, None] if column is None else effect[:, :, None] * column
            for name, weight in loadings.items():
                before = moved.get(name, linear[name].reshape(-1, 1, *self.weights.shape))
                moved[name] = before + (term if weight == 1 else weight * term)
        found = linear._replace()
        for name, values in linear.items():
            if name in moved:
                found[name] = moved[name].reshape(-1, self.weights.size)
            elif name not in self.rows.conditions:
                found[name] = values.repeat(nodes, axis=0)
        return found

    def by_group(self, by_row: Floats, column: Floats | None = None) -> Floats:
        """Weighted sums of (point, row), as (point, group)."""
        by_place = by_row.reshape(len(by_row), *self.weights.shape)
        if column is None and self._is_unweighted:
            return by_place.sum(axis=1)
        return np.einsum("dpg,pg->dg", by_place, self.weights * (1 if column is None else column))


@dataclass(frozen=True, eq=False)
class Patterns:
    """The distinct groups of some rows, from the largest to the smallest.

    Attributes:
        of_group: Each group's pattern.
        order: The rows, group after group.
        starts, sizes: Where in `order` each pattern's first group lies.
        known: How many group terms come first whose effects are given, not integrated out.
    """

    rows: Rows
    of_group: Integers
    order: Integers
    starts: Integers
    sizes: Integers
    known: int

    @classmethod
    def of(cls, rows: Rows, known: int = 0) -> Patterns:
        """Every group must have a row."""
        index = rows.groups[known].index
        sizes, order = np.bincount(index), np.argsort(index, kind="stable")
        starts = sizes.cumsum() - sizes
        prints = np.add.reduceat(_fingerprints(rows, known)[order], starts)
        _, first, same = np.unique(prints, return_index=True, return_inverse=True)
        # Ties go by the rows' contents, so that nothing depends on the groups' labels.
        by_size = np.argsort(-sizes[first], kind="stable")
        first = first[by_size]
        return cls(rows, np.argsort(by_size)[same], order, starts[first], sizes[first], known)

    def bundles(self, family: Family, recipe: Recipe, every: int = 1) -> list[Bundle]:
        """All patterns in order; or those of `every`-th group, which then counts for as many."""
        counts = every * np.bincount(np.sort(self.of_group)[every // 2 :: every]).astype(float)
        chosen = np.flatnonzero(counts)
        return [
            Bundle(self._padded(chosen[span]), counts[chosen[span]], family, recipe, self.known)
            for span in _spans(self.sizes[chosen])
        ]

    def _padded(self, patterns: Integers) -> Rows:
        sizes = self.sizes[patterns]
        places = np.arange(sizes[0])[:, None]
        rows = self.rows[self.order[self.starts[patterns] + np.minimum(places, sizes - 1)].ravel()]
        return replace(rows, weights=rows.weights * (places < sizes).ravel())


def _spans(sizes: Integers) -> Iterator[slice]:
    start = 0
    while start < len(sizes):
        following = sizes[start : start + max(BUNDLE_ROWS // sizes[start], 1)]
        stop = start + int(np.searchsorted((following[0] - following).cumsum(), SPARE_ROWS))
        yield slice(start, stop)
        start = stop


def _fingerprints(rows: Rows, known: int) -> np.ndarray:
    """64 well-mixed bits of all that a row holds but its group."""
    matrices = [
        *map(rows.matrix, rows.compact),
        *(each.matrix for each in rows.groups + rows.terms),
    ]
    arrays = [rows.outcome.T, rows.trials, rows.weights, rows.offset]
    arrays += [*rows.extras.values(), *rows.conditions.values()]
    arrays += [each.index.astype(float) for each in rows.groups[:known] + rows.terms]
    prints = np.ones(len(rows), np.uint64)
    for column in (c for a in (*arrays, *matrices) if a is not None for c in np.atleast_2d(a)):
        if column.strides[0] and column.min() < column.max():  # a bound may be infinite
            prints ^= np.ascontiguousarray(column, float).view(np.uint64)
            for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
                prints ^= prints >> np.uint64(32)
                prints *= np.uint64(multiplier)
    return prints ^ prints >> np.uint64(31)
