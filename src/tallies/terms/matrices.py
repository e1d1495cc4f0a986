"""A term's matrix on some rows: each row has a few columns, in one of the term's cells.

With one column it is an index, as for a group's intercept or a time. With one cell it is dense.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats, Integers, over_rows
from tallies.families.membership import Membership
from tallies.terms.base import Term


class TermDraws(NamedTuple):
    """Draws of one term.

    Attributes:
        values: (draw, value).
        hyper: (draw, hyperparameter).
        numbers: Each draw's place among all of the fit's, which fixes its noise in unseen cells.
    """

    values: Floats
    hyper: Floats
    numbers: Integers

    def take(self, draws: slice | Integers) -> TermDraws:
        return TermDraws(self.values[draws], self.hyper[draws], self.numbers[draws])


@dataclass(frozen=True, eq=False)
class TermRows:
    """One term on a set of rows.

    Attributes:
        index: Each row's cell, such as its group. Those that the fit never saw come after the rest.
        matrix: The columns, (column, row).
        loadings: The weight with which the term enters each linear predictor that it enters.
        term: What draws the values of unseen cells; for groups, the answers choose how.
    """

    index: Integers
    matrix: Floats
    loadings: Mapping[str, float]
    term: Term | None = field(default=None, repr=False)

    @cached_property
    def members(self) -> list[tuple[int, slice | Integers, Floats]]:
        """Each cell that has rows, with those rows and their columns."""
        return [(cell, rows, self.matrix[:, rows]) for cell, rows in _members(self.index)]

    @cached_property
    def _last(self) -> int:
        return int(self.index.max(initial=0))

    def times(self, draws: TermDraws, seed: int = 0) -> Floats:
        """What the term adds to each row, (draw, row)."""
        values, width = draws.values, len(self.matrix)
        if width > 1:
            by_cell = values.reshape(len(values), -1, width)
            if len(self.members) == 1:
                return by_cell[:, self.index[0]] @ self.matrix
            added: Floats = np.empty((len(values), len(self.index)))
            for cell, rows, columns in self.members:
                added[:, rows] = by_cell[:, cell] @ columns
            return added
        added = values.take(self.index, axis=1, mode="clip")
        if self.term and self._last >= values.shape[1]:
            stream = self.term.name.encode()

            def normals(*key: int) -> Floats:
                rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*stream, *key)))
                return rng.standard_normal(int(draws.numbers.max()) + 1)[draws.numbers]

            new = self.index >= values.shape[1]
            cells, position = np.unique(self.index[new], return_inverse=True)
            added[:, new] = self.term.unseen(cells, values, draws.hyper, normals)[:, position]
        return added * self.matrix[0]

    def total(self, by_row: Floats, size: int) -> Floats:
        """The transpose of `times`: from (draw, row) to (draw, value)."""
        width = len(self.matrix)
        if width == 1:
            sums = [np.bincount(self.index, self.matrix[0] * each, size) for each in by_row]
            return np.array(sums, float).reshape(len(by_row), size)
        total = np.zeros((len(by_row), size // width, width))
        for cell, rows, columns in self.members:
            total[:, cell] = over_rows(by_row[:, rows], columns.T)
        return total.reshape(len(by_row), size)

    def cross(self, other: TermRows, weights: Floats, shape: tuple[int, int]) -> Floats:
        """The weighted products of its columns and another's, (its value, the other's value)."""
        widths = len(self.matrix), len(other.matrix)
        cells = shape[0] // widths[0], shape[1] // widths[1]
        pair = self.index * np.intp(cells[1]) + other.index
        products = np.zeros((cells[0] * cells[1], *widths))
        weighted = self.matrix * weights
        if min(widths) == 1:
            for i, j in np.ndindex(*widths):
                products[:, i, j] = np.bincount(pair, weighted[i] * other.matrix[j], len(products))
        else:
            for cell, rows in _members(pair):
                products[cell] = weighted[:, rows] @ other.matrix[:, rows].T
        return products.reshape(*cells, *widths).swapaxes(1, 2).reshape(shape)


class WeightedTotals:
    """`TermRows.total` with the rows' weights, prepared for many uses."""

    def __init__(self, rows: TermRows, size: int, weights: Floats) -> None:
        self._rows, self._size = TermRows(rows.index, rows.matrix * weights, rows.loadings), size
        narrow = len(rows.matrix) == 1
        self._membership = Membership(rows.index, size, self._rows.matrix[0]) if narrow else None

    def total(self, by_row: Floats) -> Floats:
        if self._membership:
            return self._membership.total(by_row)
        return self._rows.total(by_row, self._size)


def _members(index: Integers) -> Iterator[tuple[int, slice | Integers]]:
    if len(index) and (index == index[0]).all():
        yield int(index[0]), slice(None)
        return
    order = np.argsort(index, kind="stable")
    cells, starts = np.unique(index[order], return_index=True)
    yield from zip(cells.tolist(), np.split(order, starts[1:]), strict=False)
