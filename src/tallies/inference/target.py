"""What the sampler needs to know of a posterior."""

from collections.abc import Callable
from typing import Any, Protocol

from tallies.arrays import Floats
from tallies.inference.density import Need
from tallies.inference.whitening import Whitening

type Suspects = Callable[[Floats], Floats]
"""Given a whitening's factor, the whitened unit vectors along which there may be a wall."""

type Progress = Callable[[float | None], None]
"""Is told the share of the draws that is done, or None during warm-up."""


class Target(Protocol):
    """A density on unconstrained coordinates."""

    @property
    def names(self) -> list[str]:
        """The quantities that must reach the effective sample size."""

    @property
    def cost(self) -> float:
        """The work of one more point, where a batch's own overhead is 4,000.

        That is about its number of rows, for a simple likelihood. It sets the number of chains.
        """

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        """See `Density`."""

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        """What to keep of each point: (point, shared quantity) and (point, local quantity).

        The shared quantities start with those of `names`. Local ones may be very many, so they
        are thinned, and held to a looser standard.
        """

    def rebuilt(self, points: Floats) -> tuple[Target, Whitening] | None:
        """The same posterior in other coordinates, learned from some draws; if it has any."""
