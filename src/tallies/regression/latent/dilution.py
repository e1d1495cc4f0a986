"""How a family's extra spread lowers the information on each value of a series or a map.

The likelihood's variance for a value is the counts' own noise plus that spread. With large counts
the spread is nearly all of it, and may range over many orders of magnitude. Coordinates that kept
the scale of its estimate would then lie in a funnel.
"""

from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats

FAR = 12.0  # a change in the spread's log that leaves next to nothing of it
TINY = 1e-9  # information, for values without rows
FURTHEST = 100.0  # in the spread's log; a search may look beyond, where it would overflow


class Dilution(NamedTuple):
    """Information, and pull alike, is divided by 1 - share + share × spread / its estimate.

    Attributes:
        source, estimate: The place of a parameter among the earlier values, and its estimate.
        power: The spread is exp(power × that parameter).
    """

    source: int
    estimate: float
    shares: Floats
    power: float

    @classmethod
    def of(
        cls, source: int, estimate: float, here: Floats, below: Floats, above: Floats
    ) -> Dilution:
        """From the information at the estimate, and with the parameter `FAR` below and above."""
        power, tight = (1.0, below) if below.sum() > above.sum() else (-1.0, above)
        shares = (1 - (here + TINY) / (tight + TINY)) / -np.expm1(-FAR)
        return cls(source, estimate, np.nan_to_num(shares).clip(0, 1), power)

    def at(self, values: Floats) -> tuple[Floats, Floats]:
        """The ratio to the estimate's information, and its slope in the source."""
        change = (values[:, [self.source]] - self.estimate).clip(-FURTHEST, FURTHEST)
        spread = self.shares * np.exp(self.power * change)
        ratio = 1 / (1 - self.shares + spread)
        return ratio, -self.power * spread * ratio * ratio
