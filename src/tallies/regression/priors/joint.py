"""The prior of the top-level parameters as plain data, and its log density."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.inference import Curvature, difference_curvature
from tallies.inference.target import Need
from tallies.regression.priors.cutpoints import LevelShares


@dataclass(frozen=True, eq=False)
class Statement:
    """Each of `rows @ natural + shifts`, or its exponential if `logged`, has this density."""

    distribution: Any
    rows: Floats
    shifts: Floats
    logged: bool = False


@dataclass(frozen=True, eq=False)
class TopPrior:
    """The product of some statements and, for default cutpoints, of a Dirichlet.

    Attributes:
        level_weight: The Dirichlet's shape for each level; see `LevelShares`.
    """

    statements: tuple[Statement, ...]
    level_weight: float | None = None


class PriorDensity:
    """The log density of natural vectors. Statements of one shape are evaluated together."""

    def __init__(self, prior: TopPrior, shares: LevelShares | None) -> None:
        self._shares = shares
        alike: dict[tuple[str, bool], list[Statement]] = {}
        for each in prior.statements:
            alike.setdefault((each.distribution.text, each.logged), []).append(each)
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
            at = natural @ each.rows.T + each.shifts
            value, slope = (
                log_scale_kernel(each.distribution, at)
                if each.logged
                else each.distribution.log_kernel(at)
            )
            if need.value:
                total += value.sum(axis=1)
            if need.gradient:
                gradient += slope @ each.rows
        return total, gradient, by_variance

    def curvature(self, natural: Floats, variance: float = 0.0) -> Curvature:
        return difference_curvature(lambda at, need: self(at, need, variance)[:2], natural)


def log_scale_kernel(distribution: Any, log: Floats) -> tuple[Floats, Floats]:
    """The log density of a positive quantity's log, and its slope."""
    positive = np.exp(log)
    value, slope = distribution.log_kernel(positive)
    return value + log, slope * positive + 1
