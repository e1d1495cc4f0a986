"""The Poisson distribution."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers
from tallies.distributions import checks
from tallies.distributions.stepping import Stepping
from tallies.special.incomplete import log_gamma_tail
from tallies.special.masses import log_poisson
from tallies.special.patching import by_rows

LARGEST_DRAWN_RATE = 9e18  # draws are 64-bit integers, and go no higher


class Poisson(Stepping):
    """The number of independent events, of which `rate` are expected."""

    rate: Floats

    def __init__(self, rate: ArrayLike) -> None:
        self._define(rate=checks.not_negative("rate", rate))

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

    def _step(self) -> tuple[Any, Any]:
        return self.rate, 0

    def _log_positive(self) -> Floats:
        return np.log(-np.expm1(-self.rate))

    def _log_partial(self, order: int, lower: Any, upper: Any) -> Floats:
        factor = order * np.log(self.rate) if order else 0
        return factor + self._log_between(lower - order, upper - order)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        return rng.poisson(np.minimum(self.rate, LARGEST_DRAWN_RATE), size)
