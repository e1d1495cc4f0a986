"""The gamma-Poisson, or negative binomial, distribution."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers
from tallies.distributions import checks
from tallies.distributions.base import quietly
from tallies.distributions.poisson import Poisson
from tallies.distributions.stepping import Stepping
from tallies.errors import InputError
from tallies.special.incomplete import log_beta_tail
from tallies.special.masses import gamma_poisson_constant, log_gamma_poisson
from tallies.special.patching import by_rows

_TINY = float(np.finfo(float).tiny)


class GammaPoisson(Stepping):
    """A Poisson count whose rate is drawn from a gamma: the negative binomial.

    Name the spread in one of two ways, which are related by scale = mean / shape:

    - `GammaPoisson(mean, shape=)` has variance mean + mean² / shape.
    - `GammaPoisson(mean, scale=)` has variance mean (1 + scale).

    It tends to `Poisson(mean)` as the shape grows or the scale shrinks.
    """

    shape: Floats
    _mean: Floats
    _forms = ("mean, shape", "mean, scale")
    _keywords = ("shape", "scale")

    def __init__(
        self,
        mean: ArrayLike,
        *unnamed: object,
        shape: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> None:
        if unnamed or (shape is None) == (scale is None):
            raise InputError(
                "GammaPoisson needs its spread by name, in one way: shape= for the variance "
                "mean + mean²/shape, or scale= for the variance mean (1 + scale)."
            )
        mean = checks.not_negative("mean", mean)
        with quietly():
            if scale is None:
                self._define(mean=mean, shape=checks.positive("shape", shape))
                self._set(_mean=mean)
            else:
                self._define(mean=mean, scale=checks.positive("scale", scale))
                self._set(_mean=mean, shape=np.clip(mean / self.scale, _TINY, 1 / _TINY))

    @cached_property
    def scale(self) -> Floats:
        """mean / shape."""
        return self._mean / self.shape

    def mean(self) -> Floats:
        return self._each(self._mean)

    def var(self) -> Floats:
        return self._mean * (1 + self.scale)

    def mode(self) -> Floats:
        return np.floor(np.maximum(self._mean - self.scale, 0))

    def _log_density(self, x: Floats) -> Floats:
        return by_rows(log_gamma_poisson, x, self._mean, self.shape, self._constant)

    @cached_property
    def _constant(self) -> Floats:
        return by_rows(gamma_poisson_constant, self._mean, self.shape)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        total = self._mean + self.shape
        p, q = self.shape / total, self._mean / total
        if upper:
            return log_beta_tail(x + 1, self.shape, q, p)
        return log_beta_tail(self.shape, x + 1, p, q)

    def _step(self) -> tuple[Any, Any]:
        chance = self._mean / (self._mean + self.shape)
        return self.shape * chance, chance

    def _log_positive(self) -> Floats:
        return np.log(-np.expm1(-self.shape * np.log1p(self.scale)))

    def _log_partial(self, order: int, lower: Any, upper: Any) -> Floats:
        """k P(k) is the mean times the mass at k - 1 of one whose shape is larger by 1."""
        if not order:
            return self._log_between(lower, upper)
        larger = GammaPoisson(self._mean + self.scale, shape=self.shape + 1)
        return np.log(self._mean) + larger._log_partial(order - 1, lower - 1, upper - 1)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        rates = rng.standard_gamma(self.shape, size) / self.shape * self._mean
        return Poisson(np.minimum(rates, 1 / _TINY)).rvs(rng=rng)
