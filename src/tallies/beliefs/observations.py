"""Counts about one unknown, seen or to expect: successes in trials, or events in an exposure."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats
from tallies.beliefs.averaging import log_average
from tallies.distributions import (
    Beta,
    BetaBinomial,
    Binomial,
    Continuous,
    Discrete,
    Gamma,
    GammaPoisson,
    Mixture,
    Poisson,
    checks,
    display,
)
from tallies.distributions.continuous import LADDER
from tallies.errors import InputError


@dataclass(frozen=True)
class Tally(ABC):
    """A count and the size of its sample, pooled over rows that share one unknown.

    Attributes:
        count: All the successes or events.
        size: All the trials or exposure.
        log_split: The log probability of the rows given those totals, which no unknown affects.
    """

    count: float
    size: float
    log_split: float = 0.0

    unknown: ClassVar[str]
    size_name: ClassVar[str]
    phrase: ClassVar[str]
    support: ClassVar[tuple[float, float]]
    conjugate: ClassVar[type[Continuous]]

    @staticmethod
    @abstractmethod
    def checked_size(size: ArrayLike) -> Floats:
        """Trials or an exposure."""

    @staticmethod
    @abstractmethod
    def sampling(size: ArrayLike, unknown: ArrayLike) -> Discrete:
        """The distribution of the count if the unknown were known."""

    @abstractmethod
    def updated(self, prior: Any) -> Continuous:
        """The posterior from a conjugate prior."""

    @abstractmethod
    def likelihood(self) -> Continuous:
        """The likelihood, scaled to an area of 1. The sample may not be empty."""

    @abstractmethod
    def information(self, count: Floats) -> Floats:
        """About the count's precision on the log or log-odds axis, up to a constant factor."""

    @abstractmethod
    def _conjugate_count(self, belief: Any, size: Floats) -> Discrete: ...

    def log_likelihood(self, unknown: Floats) -> Floats:
        return self.sampling(self.size, unknown).logpmf(self.count) + self.log_split

    def predictive(self, belief: Continuous, size: ArrayLike) -> Discrete:
        """The distribution of the count in a sample of this size, under a belief."""
        size = self.checked_size(size)
        if not size.any():
            return self.sampling(size, 0)
        if isinstance(belief, Mixture):
            parts = [self.predictive(part, size) for part in belief.components]
            return Mixture.from_log_weights(parts, belief.log_weights)  # type: ignore[return-value]
        if isinstance(belief, self.conjugate):
            return self._conjugate_count(belief, size)
        return Compound(type(self), belief, checks.single(self.size_name, size))

    @classmethod
    def _pooled(cls, counts: Floats, sizes: Floats) -> Self:
        count, size = float(counts.sum()), float(sizes.sum())
        if counts.size == 1 or size == 0:
            return cls(count, size)
        rows = cls.sampling(sizes, count / size).logpmf(counts).sum()
        return cls(count, size, float(rows - cls.sampling(size, count / size).logpmf(count)))


class Successes(Tally):
    unknown, size_name, support, conjugate = "chance of success", "trials", (0.0, 1.0), Beta
    phrase = "successes in {} trials"

    @classmethod
    def of(cls, successes: Any, trials: Any) -> Self:
        k, n = _rows(
            successes=checks.whole("successes", successes), trials=cls.checked_size(trials)
        )
        limit = f"the number of trials{'' if n.ndim else f', {n:.0f}'}"
        checks.require(k <= n, "successes", k, f"at most {limit}")
        return cls._pooled(k, n)

    @staticmethod
    def checked_size(size: ArrayLike) -> Floats:
        return checks.whole("trials", size)

    @staticmethod
    def sampling(size: ArrayLike, unknown: ArrayLike) -> Discrete:
        return Binomial(size, unknown)

    def updated(self, prior: Beta) -> Beta:
        return Beta(prior.a + self.count, prior.b + (self.size - self.count))

    def likelihood(self) -> Beta:
        return Beta.from_counts(self.count, self.size - self.count)

    def information(self, count: Floats) -> Floats:
        return (count + 0.5) * (self.size - count + 0.5)

    def _conjugate_count(self, belief: Beta, size: Floats) -> Discrete:
        return BetaBinomial(size, a=belief.a, b=belief.b)

    def __str__(self) -> str:
        successes = display.counted(self.count, "success", "successes")
        return f"{successes} in {display.counted(self.size, 'trial', 'trials')}"


class Events(Tally):
    unknown, size_name, support, conjugate = "rate of events", "exposure", (0.0, np.inf), Gamma
    phrase = "events in an exposure of {}"

    @classmethod
    def of(cls, events: Any, exposure: Any) -> Self:
        k, t = _rows(events=checks.whole("events", events), exposure=cls.checked_size(exposure))
        checks.require((t > 0) | (k == 0), "exposure", t, "above 0 where there are events")
        return cls._pooled(k, t)

    @staticmethod
    def checked_size(size: ArrayLike) -> Floats:
        return checks.not_negative("exposure", size)

    @staticmethod
    def sampling(size: ArrayLike, unknown: ArrayLike) -> Discrete:
        return Poisson(np.minimum(np.asarray(size) * np.asarray(unknown), 1e300))

    def updated(self, prior: Gamma) -> Gamma:
        return Gamma(prior.shape + self.count, prior.rate + self.size)

    def likelihood(self) -> Gamma:
        return Gamma(self.count + 1, self.size)

    def information(self, count: Floats) -> Floats:
        return count + 0.5

    def _conjugate_count(self, belief: Gamma, size: Floats) -> Discrete:
        return GammaPoisson(size * belief.mean(), shape=belief.shape)

    def __str__(self) -> str:
        events = display.counted(self.count, "event", "events")
        return f"{events} in an exposure of {display.number(self.size, 10)}"


class Compound(Discrete):
    """The count in a sample of some size, averaged over a belief that is not conjugate."""

    _kind: type[Tally]
    belief: Continuous
    size: Any
    _cheap_values = 16

    def __init__(self, kind: type[Tally], belief: Continuous, size: float) -> None:
        self._set(_parameters={}, _kind=kind, belief=belief, size=np.float64(size))

    def support(self) -> tuple[float, float]:
        return 0.0, self.size * self._kind.support[1]

    def mean(self) -> Floats:
        return self.size * self.belief.mean()

    def var(self) -> Floats:
        """The variance at the belief's mean, and the belief's own for each pair of units."""
        pairs = self.size * (self.size - 1 / self._kind.support[1])
        return self._given(self.belief.mean()).var() + pairs * self.belief.var()

    def _call(self, show: Callable[[Floats], str]) -> str:
        return self._kind.phrase.format(show(self.size))

    def _given(self, unknown: Floats) -> Discrete:
        return self._kind.sampling(self.size, unknown)

    def _average(self, log_function: Callable[[Floats, Floats], Floats], counts: Floats) -> Floats:
        def knots_of(count: Any) -> Floats:
            likelihood = self._kind(count, self.size).likelihood()
            return np.hstack([likelihood.ppf(LADDER), likelihood.isf(LADDER)])

        return log_average(self.belief, log_function, knots_of, counts)

    def _log_density(self, x: Floats) -> Floats:
        return self._average(lambda unknown, k: self._given(unknown).logpmf(k), x)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        tail = self._average(lambda unknown, k: self._given(unknown)._log_probability(k, upper), x)
        return np.minimum(tail, 0)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any:
        return self._given(self.belief.rvs(size, rng)).rvs(rng=rng)


def _rows(**columns: Floats) -> tuple[Floats, ...]:
    if len(checks.common_shape(**columns)) > 1:
        raise InputError(
            f"{' and '.join(columns)} must be numbers, or lists with one for each row."
        )
    return np.broadcast_arrays(*columns.values())
