"""The logistic distribution."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, logit

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.continuous import Symmetric


class Logistic(Symmetric):
    """The distribution with P(X ≤ x) = logistic((x - loc) / scale).

    Logistic(0, 1) on the log odds is a uniform prior on the chance.
    """

    scale: Floats

    def __init__(self, loc: ArrayLike, scale: ArrayLike) -> None:
        self._define(loc=checks.finite("loc", loc), scale=checks.positive("scale", scale))

    def var(self) -> Floats:
        return self._each((np.pi * self.scale) ** 2 / 3)

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        half = (self.loc - x) / (2 * self.scale)
        return -2 * np.logaddexp(half, -half), np.tanh(half) / self.scale

    def _log_density(self, x: Floats) -> Floats:
        return self.log_kernel(x)[0] - np.log(self.scale)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        z = (x - self.loc) / self.scale
        return log_expit(-z if upper else z)

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        return self.loc + (-self.scale if upper else self.scale) * logit(tail)
