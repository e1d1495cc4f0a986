"""The prior of the top-level parameters as plain data, and its log density."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.inference import Curvature, difference_curvature
from tallies.inference.density import Need
from tallies.inference.mode import DIFFERENCE
from tallies.regression.priors.cutpoints import LevelShares
from tallies.special.operators import LARGE, Operator


@dataclass(frozen=True, eq=False)
class Statement:
    """Each of `rows @ natural + shifts`, or its exponential if `logged`, has this density."""

    distribution: Any
    rows: Floats
    shifts: Floats
    logged: bool = False

    @cached_property
    def operator(self) -> Operator:
        return Operator(self.rows)

    def log_kernel(self, at: Floats) -> tuple[Floats, Floats]:
        if self.logged:
            return log_scale_kernel(self.distribution, at)
        return self.distribution.log_kernel(at)


@dataclass(frozen=True, eq=False)
class TopPrior:
    """The product of some statements and, for default cutpoints, of a Dirichlet.

    Attributes:
        level_weight: The Dirichlet's shape for each level; see `LevelShares`.
        levels_alike: Whether a factor's contrasts in a group term share the default prior of one
            sd; see `Covariance`. In fits from 0.1.0 each has its own.
    """

    statements: tuple[Statement, ...]
    level_weight: float | None = None
    levels_alike: bool = True


class PriorDensity:
    """The log density of natural vectors. Small statements of one shape are evaluated together."""

    def __init__(self, prior: TopPrior, shares: LevelShares | None) -> None:
        self._shares = shares
        alike: dict[tuple[str, bool, int], list[Statement]] = {}
        for at, each in enumerate(prior.statements, 1):
            apart = at if each.rows.size >= LARGE else 0
            alike.setdefault((each.distribution.text, each.logged, apart), []).append(each)
        self._statements = [
            Statement(
                same[0].distribution,
                np.vstack([each.rows for each in same]),
                np.concatenate([each.shifts for each in same]),
                same[0].logged,
            )
            for same in alike.values()
        ]

    def __call__(self, natural: Floats, need: Need, variance: Any = 0.0) -> tuple[Any, Any, Any]:
        """The value, its gradient, and its slope in the `variance` that groups add to the mean."""
        total, gradient, by_variance = (
            self._shares.log_density(natural, need, variance)
            if self._shares
            else (np.zeros(len(natural)), np.zeros(natural.shape), None)
        )
        for each in self._statements:
            value, slope = each.log_kernel(each.operator.forward(natural) + each.shifts)
            if need.value:
                total += value.sum(axis=1)
            if need.gradient:
                gradient += each.operator.back(slope)
        return total, gradient, by_variance

    def curvature(self, natural: Floats, variance: float = 0.0) -> Curvature:
        size, shares = len(natural), self._shares
        value, gradient, precision = (
            difference_curvature(
                lambda at, need: shares.log_density(at, need, variance)[:2], natural
            )
            if shares
            else (0.0, np.zeros(size), np.zeros((size, size)))
        )
        for each in self._statements:
            at = each.operator.forward(natural[None])[0] + each.shifts
            steps = DIFFERENCE * np.maximum(1, np.abs(at))
            values, slopes = each.log_kernel(np.array([at, at + steps]))
            value += values[0].sum()
            gradient += each.operator.back(slopes[:1])[0]
            precision += each.operator.back(each.rows.T * ((slopes[0] - slopes[1]) / steps))
        return Curvature(value, gradient, precision)


def log_scale_kernel(distribution: Any, log: Floats) -> tuple[Floats, Floats]:
    """The log density of a positive quantity's log, and its slope."""
    positive = np.exp(log)
    value, slope = distribution.log_kernel(positive)
    return value + log, slope * positive + 1
