"""The binomial distribution."""

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers
from tallies.distributions import checks
from tallies.distributions.discrete import Discrete
from tallies.special.incomplete import log_beta_tail
from tallies.special.masses import log_binomial
from tallies.special.patching import by_rows


class Binomial(Discrete):
    """The successes in independent trials that each succeed with chance `p`."""

    trials: Floats
    p: Floats

    def __init__(self, trials: ArrayLike, p: ArrayLike) -> None:
        self._define(trials=checks.whole("trials", trials), p=checks.probability("p", p))

    def support(self) -> tuple[float, Floats]:
        return 0.0, self.trials

    def mean(self) -> Floats:
        return self.trials * self.p

    def var(self) -> Floats:
        return self.mean() * (1 - self.p)

    def mode(self) -> Floats:
        return np.minimum(np.floor((self.trials + 1) * self.p), self.trials)

    def _log_density(self, x: Floats) -> Floats:
        return by_rows(log_binomial, x, self.trials, self.p)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        if upper:
            return log_beta_tail(x + 1, self.trials - x, self.p, 1 - self.p)
        return log_beta_tail(self.trials - x, x + 1, 1 - self.p, self.p)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        return rng.binomial(self.trials.astype(np.int64), self.p, size)
