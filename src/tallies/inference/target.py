"""What the sampler needs to know of a posterior."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from tallies.arrays import Floats

Density: TypeAlias = Callable[[Floats, bool], tuple[Any, Floats]]
"""`density(points, with_value)` gives the log density (point,) and its gradient (point, axis).

The value may be None unless asked for. Where it cannot be computed it is NaN or -inf.
"""


class Target(Protocol):
    """A density on unconstrained coordinates.

    Attributes:
        names: The quantities that must reach the effective sample size.
        cost: The work of one point, in rows of a simple likelihood. It sets the number of chains.
    """

    names: Sequence[str]
    cost: float

    def density(self, points: Floats, with_value: bool) -> tuple[Any, Floats]:
        """See `Density`."""

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        """What to keep of each point: (point, shared quantity) and (point, local quantity).

        The shared quantities start with those of `names`. Local ones may be very many, so they
        are thinned, and held to a looser standard.
        """
