"""Values of a model's parameters, and the linear predictors that they give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.design.rows import Rows
from tallies.families import Linear


@dataclass(frozen=True, eq=False)
class Parameters:
    """Joint draws of every parameter, for the design's standardised columns.

    Attributes:
        coefficients: (draw, column) for each of the design's linear predictors. Where cutpoints
            take the intercept's place, its coefficient is zero.
        cutpoints: (draw, cutpoint), for ratings.
        effects: (draw, column, group) for each group term; single precision in a fit.
        factors: (draw, column, column) for each group term: a matrix F such that F Fᵀ is the
            covariance of a group's effects.
    """

    coefficients: Mapping[str, Floats]
    cutpoints: Floats | None = None
    effects: tuple[Floats, ...] = ()
    factors: tuple[Floats, ...] = ()

    def __len__(self) -> int:
        return len(self.coefficients["mean"])

    def __getitem__(self, draws: slice | Integers) -> "Parameters":
        return Parameters(
            {name: values[draws] for name, values in self.coefficients.items()},
            None if self.cutpoints is None else self.cutpoints[draws],
            tuple(effects[draws] for effects in self.effects),
            tuple(factor[draws] for factor in self.factors),
        )


def linear_predictors(parameters: Parameters, rows: Rows) -> Linear:
    """Each draw's linear predictors on `rows`. Without `effects`, groups are left at zero."""
    # NumPy is quickest along memory, so a much longer axis of draws is laid out that way.
    order: Literal["C", "F"] = "F" if len(parameters) > 64 * len(rows) else "C"
    linear = {
        name: np.matmul(values, narrowed(name, rows.matrices[name]), order=order)
        for name, values in parameters.coefficients.items()
    }
    mean = linear["mean"]
    if rows.offset is not None:
        mean += rows.offset
    for effects, group in zip(parameters.effects, rows.groups, strict=False):
        for column, values in enumerate(group.matrix):
            mean += effects[:, column].take(group.index, axis=1) * values
    return Linear(**linear, cutpoints=parameters.cutpoints)


def narrowed(name: str, matrix: Floats) -> Floats:
    """One row will do for a dispersion or zero inflation that is the same in all of them."""
    constant = name != "mean" and len(matrix) == 1 < matrix.size and (matrix == 1).all()
    return matrix[:, :1] if constant else matrix
