"""Matrices of standardised columns, dense or indexed, and the products that a fit takes of them.

A factor of many levels gives many columns, but each row is in one level only. Held as an index,
it costs a pass over the rows, where its columns would cost one for every level.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers, over_rows, spans
from tallies.special.operators import sparse_rows

COLUMNS_AT_ONCE = 32  # of a dense copy, so that the temporaries stay small
FEW_ROWS = 150  # on fewer, a pass over many draws of every level would be most of the work


@dataclass(frozen=True, eq=False)
class Indexed:
    """The matrix `lift @ features`, where each row has only a few of the features.

    Attributes:
        lift: Sparse, (column, feature).
        index, values: Which features each row has, and how much of them: (row, slot).
    """

    lift: Any
    index: Integers
    values: Floats

    def __len__(self) -> int:
        return int(self.lift.shape[0])

    @cached_property
    def by_row(self) -> Any:
        """The features, as a sparse (row, feature)."""
        return sparse_rows(self.values, self.index, self.lift.shape[1])

    @cached_property
    def by_feature(self) -> Any:
        return self.by_row.T

    @cached_property
    def lowering(self) -> Any:
        return self.lift.T

    @cached_property
    def dense(self) -> Floats:
        if len(self.index) < FEW_ROWS:
            return np.ascontiguousarray((self.by_row @ self.lowering).toarray().T)
        matrix, axes = np.empty((len(self), len(self.index))), np.eye(len(self))
        for span in spans(len(self), COLUMNS_AT_ONCE):
            matrix[span] = combined(axes[span], self)
        return matrix


type Matrix = Floats | Indexed
"""(column, row)."""


def dense(matrix: Matrix) -> Floats:
    return matrix.dense if isinstance(matrix, Indexed) else matrix


def some_rows(matrix: Matrix, rows: slice | Integers) -> Matrix:
    if isinstance(matrix, Indexed):
        return Indexed(matrix.lift, matrix.index[rows], matrix.values[rows])
    if isinstance(rows, slice) or not matrix.strides[-1]:  # `take` writes a broadcast array out
        return matrix[..., rows]
    return matrix.take(rows, axis=-1)


def in_single(matrix: Any) -> Any:
    """A `Matrix` or any array in single precision."""
    if isinstance(matrix, Indexed):
        return Indexed(in_single(matrix.lift), matrix.index, in_single(matrix.values))
    return matrix.astype(np.float32)


def contents(matrix: Matrix) -> list[Any]:
    """Arrays over the rows, in all of which rows agree only if they are the same."""
    return [*matrix.index.T, *matrix.values.T] if isinstance(matrix, Indexed) else list(matrix)


def scaled(matrix: Matrix, by_row: Floats) -> Matrix:
    if isinstance(matrix, Indexed):
        return replace(matrix, values=matrix.values * by_row[:, None])
    return matrix * by_row


def combined(coefficients: Floats, matrix: Matrix) -> Floats:
    """`coefficients @ matrix`, (draw, row)."""
    if isinstance(matrix, Indexed):
        if len(matrix.index) < min(len(coefficients), FEW_ROWS):
            return _combined_on_few_rows(coefficients, matrix.dense)
        return (matrix.by_row @ (matrix.lowering @ coefficients.T)).T
    # NumPy is quickest along memory, so a much longer axis of draws is laid out that way.
    if len(coefficients) > 64 * matrix.shape[1]:
        return matrix.T.dot(coefficients.T).T
    return coefficients @ matrix if len(matrix) > 1 else coefficients.dot(matrix)  # `@` is slow


def _combined_on_few_rows(coefficients: Floats, matrix: Floats) -> Floats:
    """Most levels are in none of the rows, so their columns are constant there."""
    varies = (matrix != matrix[:, :1]).any(axis=1)
    result = coefficients.compress(varies, axis=1) @ matrix[varies]
    result += coefficients @ (matrix[:, :1] * ~varies[:, None])
    return result


def crossed(left: Matrix, right: Matrix) -> Floats:
    """`left @ right.T`: the sums of products over the rows."""
    if not isinstance(right, Indexed):
        return crossed(right, left).T if isinstance(left, Indexed) else over_rows(left, right.T)
    if isinstance(left, Indexed):
        return left.lift @ (right.lift @ (right.by_feature @ left.by_row).toarray()).T
    return (right.lift @ (right.by_feature @ left.T)).T
