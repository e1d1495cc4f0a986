"""From rows to a few sums for each segment and arm."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tallies.arrays import Floats, Integers

CLEAR = 1e-2  # the p-value below which a split has changed. One that has not makes totals right.
# A slighter drift counts if it follows the outcome by so many sds of chance, and moves an arm by so
# many of its standard errors. What that lets through adds under a point to 2.5% of false wins.
DRIFT, BIAS = 1.5, 0.25


@dataclass(frozen=True, eq=False)
class Units:
    """What was randomised: users, or else rows. A cell is segment × arms + arm.

    Attributes:
        totals: Each one's successes, events or score.
        sizes: Its trials, exposure or number of ratings; None where all are 1.
        copies: How many such units each stands for; None for one.
    """

    cells: Integers
    totals: Floats
    sizes: Floats | None
    copies: Floats | None = None

    def merged(self, users: Integers, mix: Floats | None) -> Units:
        """The rows of one user in one cell, added up. `mix` is what each row's user counts for."""
        unit, keys = pd.factorize(users * (width := int(self.cells.max()) + 1) + self.cells)
        sizes, totals = (np.bincount(unit, self.copied(x)) * 1.0 for x in (self.sizes, self.totals))
        copies = None if mix is None else np.bincount(unit, mix) / np.bincount(unit)
        return Units(keys % width, totals, sizes, copies)

    def copied(self, values: Floats | None) -> Floats | None:
        """Values, or ones for None, times the copies."""
        if self.copies is None:
            return values
        return self.copies if values is None else values * self.copies


@dataclass(frozen=True, eq=False)
class Sums:
    """Arrays (segment, arm).

    Attributes:
        units: How many units there are.
        total: Their successes, events or score.
        size: Their trials, exposure or number of ratings.
        size_squares: The sum of the squares of their sizes.
        scatter: The sum of the squares of their totals' distances from the cell's rate × size.
        within_strata: If there are strata, each segment's dispersion × freedom, and its freedom.
    """

    units: Floats
    total: Floats
    size: Floats
    size_squares: Floats
    scatter: Floats
    within_strata: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, units: Units, shape: tuple[int, int]) -> Sums:
        def summed(values: Floats | None) -> Floats:
            values = units.copied(values)
            return np.bincount(units.cells, values, shape[0] * shape[1]).reshape(shape) * 1.0

        totals, sizes = units.totals.astype(float, copy=False), units.sizes
        number, total = summed(None), summed(totals)
        if sizes is None:
            scatter = summed(totals * totals) - total * divided(total, number)
            return cls(number, total, number, number, scatter.clip(0))
        size = summed(sizes)
        residuals = totals - divided(total, size).ravel()[units.cells] * sizes
        return cls(number, total, size, summed(sizes * sizes), summed(residuals * residuals))

    @property
    def rate(self) -> Floats:
        return divided(self.total, self.size)

    def dispersion(self, variance: Floats, axis: int = 0) -> tuple[Floats, Floats]:
        """How many times `variance` the units vary, and the degrees of freedom of that.

        It is for each arm, or along `axis` 1 for each segment. This is the sandwich estimate, which
        needs no model of how the units differ.
        """
        if self.within_strata is not None:
            scatter, freedom = self.within_strata
            if not axis:
                scatter, freedom = (
                    np.full(self.size.shape[1], x.sum()) for x in (scatter, freedom)
                )
            return divided(scatter, freedom), freedom
        expected = variance * (self.size - divided(self.size_squares, self.size))
        freedom = (divided(self.size**2, self.size_squares) - 1) * (expected > 0)
        return divided(self.scatter.sum(axis), expected.sum(axis)), freedom.sum(axis)


def common_mix(sizes: Floats) -> Floats:
    """What to multiply sizes (group, arm) by, for every arm to have the same mix of groups.

    The mix is Mantel and Haenszel's, and each arm's size becomes its effective one.
    """
    with np.errstate(divide="ignore"):
        mix = 1 / (1 / sizes).sum(axis=1, keepdims=True)
    per_unit = divided(mix / mix.sum(), sizes)
    return per_unit / (per_unit**2 * sizes).sum(axis=0)


def split_changed(sizes: Floats, totals: Floats, variance: float) -> bool:
    """Whether the arms' shares differ between groups, or lean towards those with higher outcomes.

    `sizes` and `totals` are (..., group, arm), and `variance` is that of one outcome.
    """
    by_group, by_arm = sizes.sum(axis=-1, keepdims=True), sizes.sum(axis=-2, keepdims=True)
    expected = divided(by_group * by_arm, by_arm.sum(axis=-1, keepdims=True))
    groups, arms = ((np.count_nonzero(x, axis=(-2, -1)) - 1).clip(0) for x in (by_group, by_arm))
    freedom, distance = np.sum(groups * arms), divided((sizes - expected) ** 2, expected).sum()
    if freedom and chdtrc(freedom, distance) < CLEAR:
        return True
    residuals = totals - sizes * divided(totals.sum(axis=-2, keepdims=True), by_arm)
    levels = divided(residuals.sum(axis=-1, keepdims=True), by_group)
    spread = expected * (1 - divided(expected, by_group))
    lean, by_chance, error = (
        each.reshape(-1, sizes.shape[-1]).sum(axis=0)
        for each in ((sizes - expected) * levels, spread * levels**2, spread * variance)
    )
    return bool((lean**2 > np.maximum(DRIFT**2 * by_chance, BIAS**2 * error))[error > 0].any())


def divided(top: Floats, bottom: Floats) -> Floats:
    """A quotient that is 0 where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)
