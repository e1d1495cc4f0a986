"""Products with the large, nearly empty matrices that factors of many levels bring."""

from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from tallies.arrays import Floats, Integers

LARGE = 40_000  # entries; with fewer, a dense product is as fast
SPARSE_COST = 24  # of one entry, in those of a dense product


def sparse_rows(values: Floats, columns: Integers, width: int) -> csr_array:
    """A matrix with as many entries in every row, from them and their columns, (row, entry)."""
    starts = np.arange(0, values.size + 1, values.shape[1])
    return csr_array((values.ravel(), columns.ravel(), starts), (len(values), width))


class Operator:
    """A matrix, held as its usual row and the departures from that, if those are few.

    A map between coordinates is nearly diagonal, and each level's distance from the levels' mean
    is the same row but for one entry.
    """

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self._departures: Any = None
        if matrix.size < LARGE:
            return
        usual = np.sort(matrix[np.linspace(0, len(matrix) - 1, 5).astype(int)], axis=0)[2]
        rows, columns = np.divmod(np.flatnonzero(matrix != usual), len(usual))
        if len(rows) * SPARSE_COST < matrix.size:
            values = matrix[rows, columns] - usual[columns]
            self._departures = csr_array((values, (rows, columns)), matrix.shape)
            self._usual = usual if usual.any() else None

    def forward(self, vectors: Floats) -> Floats:
        """`vectors @ matrix.T`."""
        if self._departures is None:
            return vectors @ self.matrix.T
        result = self._departures @ vectors.T
        if self._usual is not None:
            result += vectors @ self._usual
        return result.T

    def back(self, vectors: Floats) -> Floats:
        """`vectors @ matrix`."""
        if self._departures is None:
            return vectors @ self.matrix
        result = self._departures.T @ vectors.T
        if self._usual is not None:
            result += np.outer(self._usual, vectors.sum(axis=1))
        return result.T

    def around(self, square: Floats) -> Floats:
        """`matrix @ square @ matrix.T`."""
        return self.forward(self.forward(square.T).T)
