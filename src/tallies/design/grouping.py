"""Which group each row is in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallies.arrays import Integers
from tallies.design.expressions import Expression, States
from tallies.design.labels import positions_among
from tallies.design.merging import distinct_rows
from tallies.design.table import Table


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one factor, such as `school:class`.

    Attributes:
        parts: What gives each part of a label.
        levels: Each part's known labels.
        cells: (part, group): the combinations of levels in the training data, in order.
    """

    parts: Sequence[Expression]
    levels: Sequence[tuple[str, ...]]
    cells: Integers

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return _spell(self.levels, self.cells)

    def cells_in(self, table: Table, states: States) -> Integers:
        """The distinct combinations in a part of the training data."""
        return distinct_cells(self._positions(table, states)[0])

    def locate(self, table: Table, states: States) -> tuple[Integers, tuple[str, ...]]:
        """Each row's group, and the labels of new groups, which are numbered after the rest."""
        positions, levels = self._positions(table, states)
        known = self.cells.shape[1]
        both = np.concatenate([self.cells, positions], axis=1)
        number, first = distinct_rows(list(both), both.shape[1])
        new = np.flatnonzero(first >= known)
        new = new[np.argsort(first[new])]
        group = first.copy()
        group[new] = known + np.arange(len(new))
        return group[number[known:]], _spell(levels, both[:, first[new]])

    def _positions(self, table: Table, states: States) -> tuple[Integers, list[tuple[str, ...]]]:
        """(part, row): positions among each part's levels, to which unseen labels are added."""
        positions, levels = [], []
        for part, known in zip(self.parts, self.levels, strict=True):
            codes, labels = part.column(table, states).coded
            found = positions_among(labels, known)
            unseen = np.flatnonzero(found < 0)
            found[unseen] = len(known) + np.arange(len(unseen))
            positions.append(found[codes])
            levels.append((*known, *(labels[each] for each in unseen)))
        return np.array(positions), levels


def distinct_cells(cells: Integers) -> Integers:
    return cells[:, distinct_rows(list(cells), cells.shape[1])[1]]


def _spell(levels: Sequence[tuple[str, ...]], cells: Integers) -> tuple[str, ...]:
    parts = [map(known.__getitem__, row) for known, row in zip(levels, cells.tolist(), strict=True)]
    return tuple(map(":".join, zip(*parts, strict=True)))
