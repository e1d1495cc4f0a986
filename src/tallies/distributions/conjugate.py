"""The methods that conjugate priors share."""

from typing import Any

from tallies.distributions.continuous import Continuous
lazy from tallies.distributions.mixture import Mixture
lazy from tallies.distributions.worth import effective_size, robust


class Conjugate(Continuous):
    """What a Beta, a Gamma and a mixture of either can do as priors."""

    def effective_size(self) -> float:
        """The trials or exposure that it is worth: a + b for a Beta, and the rate for a Gamma.

        For a mixture it is the expected local information ratio (Neuenschwander et al., 2020).
        """
        return effective_size(self)

    def robust(self, weight: float = 0.2, vague: Any = None) -> Mixture:
        """This prior mixed with a vague one, which takes over if the data disagree with the rest.

        Args:
            weight: The probability that this prior is beside the point.
            vague: By default Beta(1, 1), or a Gamma of the same mean that is worth one event.
        """
        return robust(self, weight, vague)
