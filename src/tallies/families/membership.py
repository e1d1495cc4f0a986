"""Moving values between rows and the groups that they belong to."""

import numpy as np
lazy from scipy.sparse import csr_array

from tallies.arrays import Floats, Integers, over_rows

DENSE_GROUPS = 8
DENSE_CELLS = 20_000


class Membership:
    """The matrix that has `values[row]` at (index[row], row), and zeros elsewhere."""

    def __init__(self, index: Integers, size: int, values: Floats) -> None:
        self._index = index.astype(np.intp, copy=False)
        rows = np.arange(len(index))
        self._is_dense = size <= DENSE_GROUPS or size * len(index) <= DENSE_CELLS
        if self._is_dense:
            self._matrix = np.zeros((size, len(index)), np.result_type(values, np.float32))
            self._matrix[index, rows] = values
        else:
            self._matrix = csr_array((values, (index, rows)), (size, len(index)))

    def pick(self, by_group: Floats) -> Floats:
        """Each row's entry of (draw, group), without the values."""
        return by_group.take(self._index, axis=1, mode="clip")  # the mode skips a bounds check

    def total(self, by_row: Floats) -> Floats:
        """Sums of (draw, row) times the values, as (draw, group)."""
        return over_rows(by_row, self._matrix.T) if self._is_dense else (self._matrix @ by_row.T).T
