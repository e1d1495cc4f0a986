"""Moving values between rows and the groups that they belong to."""

import numpy as np

from tallies.arrays import Floats, Integers

# Up to these sizes one matrix product is faster than indexing.
DENSE_GROUPS = 40
DENSE_CELLS = 20_000


class Grouping:
    """The sparse matrix that has `values[row]` at (index[row], row). None stands for ones."""

    def __init__(self, index: Integers, size: int, values: Floats | None = None) -> None:
        self.index = index.astype(np.intp, copy=False)
        self.size = size
        self.values = None if values is None or (values == 1).all() else values
        self._dense = None
        if size <= DENSE_GROUPS and size * len(index) <= DENSE_CELLS:
            self._dense = np.zeros((size, len(index)))
            self._dense[index, np.arange(len(index))] = 1 if values is None else values

    def pick(self, by_group: Floats) -> Floats:
        """Each row's entry of (draw, group), without the values."""
        return by_group.take(self.index, axis=1, mode="clip")  # the mode skips a bounds check

    def total(self, by_row: Floats) -> Floats:
        """Sums of (draw, row) times the values, as (draw, group)."""
        if self._dense is not None:
            return by_row @ self._dense.T
        if self.values is not None:
            by_row = by_row * self.values
        return np.array([np.bincount(self.index, draw, self.size) for draw in by_row])
