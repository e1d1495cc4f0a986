"""The group terms of some rows as one matrix, so that a pass over the rows serves them all."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from tallies.arrays import Floats, over_rows
from tallies.design import Recipe, Rows
from tallies.families.membership import DENSE_CELLS, DENSE_GROUPS
from tallies.special.operators import sparse_rows


class EffectMatrix:
    """(row, effect) for some consecutive group terms, which enter the same predictors.

    Attributes:
        terms: Their places among the group terms.
    """

    def __init__(self, rows: Rows, recipe: Recipe, terms: Sequence[int]) -> None:
        self.terms = terms
        self.loadings: Mapping[str, float] = rows.groups[terms[0]].loadings
        index, values, size, self._spans = [], [], 0, []
        for term in terms:
            own, groups = rows.groups[term], len(recipe.groups[term].labels)
            index += [own.index + np.intp(size + k * groups) for k in range(len(own.matrix))]
            values += list(own.matrix)
            self._spans.append(slice(size, size := size + len(own.matrix) * groups))
        self._is_dense = size <= DENSE_GROUPS * len(index) or size * len(rows) <= DENSE_CELLS
        places, entries = np.column_stack(index), np.column_stack(values)
        self._matrix = self._made(places, entries, size)
        self._weighted = self._matrix.T
        if (rows.weights != 1).any():
            self._weighted = self._made(places, entries * rows.weights[:, None], size).T

    def times(self, effects: Sequence[Floats]) -> Floats:
        """What the terms add to each row, (draw, row), given the effects of all group terms."""
        own = [effects[term].reshape(len(effects[term]), -1) for term in self.terms]
        if self._is_dense:
            return np.hstack(own) @ self._matrix.T
        return (self._matrix @ np.vstack([each.T for each in own])).T

    def totals(self, by_row: Floats) -> list[Floats]:
        """The weighted transpose of `times`: (draw, effect) for each of its terms."""
        if self._is_dense:
            found = over_rows(by_row, self._weighted.T)
        else:
            found = (self._weighted @ by_row.T).T
        return [found[:, span] for span in self._spans]

    def _made(self, places: Any, entries: Floats, size: int) -> Any:
        if self._is_dense:
            matrix = np.zeros((len(places), size), entries.dtype, order="F")
            np.put_along_axis(matrix, places, entries, axis=1)
            return matrix
        return sparse_rows(entries, places, size)


def effect_matrices(rows: Rows, recipe: Recipe) -> list[EffectMatrix]:
    runs = groupby(range(len(rows.groups)), lambda term: rows.groups[term].loadings)
    return [EffectMatrix(rows, recipe, list(terms)) for _, terms in runs]
