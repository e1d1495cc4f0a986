"""The Poisson distribution."""

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers
from tallies.distributions import checks
from tallies.distributions.discrete import Discrete
from tallies.special.incomplete import log_gamma_tail
from tallies.special.masses import log_poisson
from tallies.special.patching import by_rows

LARGEST_DRAWN_RATE = 9e18  # draws are 64-bit integers, and go no higher


class Poisson(Discrete):
    """The number of independent events, of which `rate` are expected."""

    rate: Floats

    def __init__(self, rate: ArrayLike) -> None:
        self._define(rate=checks.not_negative("rate", rate))

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def mean(self) -> Floats:
        return self.rate

    def var(self) -> Floats:
        return self.rate

    def mode(self) -> Floats:
        return np.floor(self.rate)

    def _log_density(self, x: Floats) -> Floats:
        return by_rows(log_poisson, x, self.rate)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return log_gamma_tail(x + 1, np.ones(()), self.rate, not upper)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        return rng.poisson(np.minimum(self.rate, LARGEST_DRAWN_RATE), size)
