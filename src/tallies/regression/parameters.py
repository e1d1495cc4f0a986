"""Values of a model's parameters, and the linear predictors that they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.design.matrices import combined, in_single
from tallies.design.rows import Rows
from tallies.families import Linear
from tallies.terms.matrices import TermDraws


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
        terms: The draws of each of the recipe's other terms.
    """

    coefficients: Mapping[str, Floats]
    cutpoints: Floats | None = None
    effects: Sequence[Floats] = ()
    factors: tuple[Floats, ...] = ()
    terms: tuple[TermDraws, ...] = ()

    def __len__(self) -> int:
        return len(self.coefficients["mean"])

    def __getitem__(self, draws: slice | Integers) -> Parameters:
        return Parameters(
            {name: values[draws] for name, values in self.coefficients.items()},
            None if self.cutpoints is None else self.cutpoints[draws],
            tuple(effects[draws] for effects in self.effects),
            tuple(factor[draws] for factor in self.factors),
            tuple(term.take(draws) for term in self.terms),
        )

    def in_single(self) -> Parameters:
        """For `Rows.in_single`."""
        return replace(
            self,
            coefficients={name: in_single(each) for name, each in self.coefficients.items()},
            cutpoints=None if self.cutpoints is None else in_single(self.cutpoints),
            effects=tuple(map(in_single, self.effects)),
        )


def linear_predictors(parameters: Parameters, rows: Rows, seed: int = 0) -> Linear:
    """Each draw's linear predictors on `rows`. Without `effects`, groups are left at zero.

    `seed` fixes the noise with which a term goes on past the data.
    """
    matrices = rows.narrow
    linear = Linear(
        **{name: combined(each, matrices[name]) for name, each in parameters.coefficients.items()}
    )
    if rows.offset is not None:
        linear["mean"] += rows.offset
    for effects, group in zip(parameters.effects, rows.groups, strict=False):
        for column, values in enumerate(group.matrix):
            add_loaded(
                linear, group.loadings, effects[:, column].take(group.index, axis=1) * values
            )
    for draws, term in zip(parameters.terms, rows.terms, strict=False):
        add_loaded(linear, term.loadings, term.times(draws, seed))
    if parameters.cutpoints is not None:
        linear["cutpoints"] = parameters.cutpoints
    linear.update({name: known[None] for name, known in rows.conditions.items()})
    return linear


def add_loaded(linear: Linear, loadings: Mapping[str, float], by_row: Floats) -> None:
    """Add a term to those of its predictors that are wanted."""
    for name in loadings.keys() & linear.keys():
        linear[name] += by_row if loadings[name] == 1 else loadings[name] * by_row


def loaded(by_predictor: Mapping[str, Floats], loadings: Mapping[str, float]) -> Any:
    """The slopes in a term, from those in its predictors."""
    first, *others = (
        by_predictor[name] if weight == 1 else weight * by_predictor[name]
        for name, weight in loadings.items()
    )
    return sum(others, first)


def flatten(parameters: Parameters) -> Floats:
    """The coefficients and cutpoints side by side, (draw, parameter)."""
    cutpoints = [] if parameters.cutpoints is None else [parameters.cutpoints]
    return np.hstack([*parameters.coefficients.values(), *cutpoints])
