"""Which group each row is in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallies.arrays import Integers
from tallies.formula.calls import Factor
from tallies.formula.expressions import States
from tallies.formula.matching import number_groups
from tallies.tables.merging import distinct_rows
from tallies.tables.table import Table


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one factor, such as `school:class`.

    Attributes:
        parts: What gives each part of a label.
        levels: Each part's known labels.
        cells: (part, group): the combinations of levels in the training data, in order.
    """

    parts: Sequence[Factor]
    levels: Sequence[tuple[str, ...]]
    cells: Integers

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Parts joined by colons. Where that would repeat a label, their own are in quotes."""
        labels = self._joined(self.levels)
        if len(self.parts) > 1 and len(set(labels)) < len(labels):
            return self._joined([tuple(map(_in_quotes, known)) for known in self.levels])
        return labels

    def _joined(self, levels: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        pairs = zip(levels, self.cells.tolist(), strict=True)
        parts = [map(known.__getitem__, positions) for known, positions in pairs]
        return tuple(map(":".join, zip(*parts, strict=True)))

    def locate(self, table: Table, states: States) -> Integers:
        """Each row's group. New groups are numbered after the known ones, as they turn up."""
        known = self.cells.shape[1]
        both = np.concatenate([self.cells, self.positions(table, states)], axis=1)
        number, first = distinct_rows(list(both), both.shape[1])
        new = np.flatnonzero(first >= known)
        new = new[np.argsort(first[new])]
        group = first.copy()
        group[new] = known + np.arange(len(new))
        return group[number[known:]]

    def positions(self, table: Table, states: States) -> Integers:
        """(part, row): positions among each part's levels, to which unseen labels are added."""
        positions = []
        for part, known in zip(self.parts, self.levels, strict=True):
            column, exact = part.expression.column(table, states), bool(part.contrast)
            positions.append(number_groups(part.expression, column, known, table, exact=exact))
        return np.array(positions)


def distinct_cells(cells: Integers) -> Integers:
    return cells[:, distinct_rows(list(cells), cells.shape[1])[1]]


def _in_quotes(label: str) -> str:
    return '"{}"'.format(label.replace('"', '""')) if ":" in label or '"' in label else label
