"""The count to expect when the belief about its chance or rate is not conjugate."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.beliefs.averaging import log_average
from tallies.distributions import Beta, Binomial, Continuous, Discrete, Gamma, Poisson
from tallies.distributions.continuous import LADDER


class _Compound(Discrete):
    """A count whose sampling distribution is averaged over a belief."""

    belief: Continuous
    size: Floats
    _cheap_values = 16

    def __init__(self, belief: Continuous, size: float) -> None:
        self._set(_parameters={}, belief=belief, size=np.float64(size))

    @abstractmethod
    def _given(self, unknown: Floats) -> Discrete:
        """The distribution of the count if the unknown were known."""

    @abstractmethod
    def _likelihood(self, count: Floats) -> Continuous:
        """The likelihood of a count, normalised. Its quantiles guide the quadrature."""

    def mean(self) -> Floats:
        return self.size * self.belief.mean()

    def _average(self, log_function: Callable[[Floats, Floats], Floats], counts: Floats) -> Floats:
        def knots_of(count: Floats) -> Floats:
            likelihood = self._likelihood(count)
            return np.hstack([likelihood.ppf(LADDER), likelihood.isf(LADDER)])

        return log_average(self.belief, log_function, knots_of, counts)

    def _log_density(self, x: Floats) -> Floats:
        return self._average(lambda unknown, k: self._given(unknown).logpmf(k), x)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        tail = self._average(lambda unknown, k: self._given(unknown)._log_probability(k, upper), x)
        return np.minimum(tail, 0)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any:
        return self._given(self.belief.rvs(size, rng)).rvs(rng=rng)


class CompoundBinomial(_Compound):
    """The successes in `size` trials that share a chance drawn from `belief`."""

    def support(self) -> tuple[float, Floats]:
        return 0.0, self.size

    def var(self) -> Floats:
        n, p = self.size, self.belief.mean()
        return n * p * (1 - p) + n * (n - 1) * self.belief.var()

    def _given(self, unknown: Floats) -> Discrete:
        return Binomial(self.size, unknown)

    def _likelihood(self, count: Floats) -> Continuous:
        return Beta.from_counts(count, self.size - count)

    def _call(self, show: Callable[[Floats], str]) -> str:
        return f"successes in {show(self.size)} trials"


class CompoundPoisson(_Compound):
    """The events in an exposure of `size` at a rate drawn from `belief`."""

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def var(self) -> Floats:
        return self.mean() + self.size**2 * self.belief.var()

    def _given(self, unknown: Floats) -> Discrete:
        return Poisson(np.minimum(self.size * unknown, 1e300))

    def _likelihood(self, count: Floats) -> Continuous:
        return Gamma(count + 1, self.size)

    def _call(self, show: Callable[[Floats], str]) -> str:
        return f"events in an exposure of {show(self.size)}"
