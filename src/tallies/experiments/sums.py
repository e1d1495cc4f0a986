"""From rows to a few sums for each segment and arm."""

from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Units:
    """What was randomised: users, or else rows. A cell is segment × arms + arm.

    Attributes:
        totals: Each one's successes, events or score.
        sizes: Its trials, exposure or number of ratings; None where all are 1.
    """

    cells: Integers
    totals: Floats
    sizes: Floats | None

    def merged(self, users: Integers) -> "Units":
        """The rows of one user in one cell, added up."""
        import pandas as pd

        unit, keys = pd.factorize(users * (width := int(self.cells.max()) + 1) + self.cells)
        sizes = np.bincount(unit, self.sizes) * 1.0
        return Units(keys % width, np.bincount(unit, self.totals) * 1.0, sizes)


@dataclass(frozen=True, eq=False)
class Sums:
    """Arrays (segment, arm).

    Attributes:
        units: How many units there are.
        total: Their successes, events or score.
        size: Their trials, exposure or number of ratings.
        size_squares: The sum of the squares of their sizes.
        scatter: The sum of the squares of their totals' distances from the cell's rate × size.
    """

    units: Floats
    total: Floats
    size: Floats
    size_squares: Floats
    scatter: Floats

    @classmethod
    def of(cls, units: Units, shape: tuple[int, int]) -> "Sums":
        def summed(values: Floats | None) -> Floats:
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
        expected = variance * (self.size - divided(self.size_squares, self.size))
        freedom = (divided(self.size**2, self.size_squares) - 1) * (expected > 0)
        return divided(self.scatter.sum(axis), expected.sum(axis)), freedom.sum(axis)

    def common_mix(self) -> Floats:
        """What to multiply each cell by, for every arm to have the same mix of segments.

        The mix is Mantel and Haenszel's, and each arm's size becomes its effective one.
        """
        with np.errstate(divide="ignore"):
            mix = 1 / (1 / self.size).sum(axis=1, keepdims=True)
        per_unit = divided(mix / mix.sum(), self.size)
        return per_unit / (per_unit**2 * self.size).sum(axis=0)


def divided(top: Floats, bottom: Floats) -> Floats:
    """A quotient that is 0 where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)
