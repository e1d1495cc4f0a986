"""The normal distribution, and the two that are made from it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf, erfcinv, erfinv, log_ndtr, ndtri

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.continuous import Prior, Symmetric

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class Normal(Symmetric):
    """The normal distribution, with density ∝ exp(-(x - mean)² / (2 sd²))."""

    sd: Floats

    def __init__(self, mean: ArrayLike, sd: ArrayLike) -> None:
        self._define(mean=checks.finite("mean", mean), sd=checks.positive("sd", sd))
        self._set(loc=self._parameters["mean"])

    def var(self) -> Floats:
        return self._each(self.sd**2)

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        z = (self.loc - x) / self.sd
        return -0.5 * z * z, z / self.sd

    def _log_density(self, x: Floats) -> Floats:
        return self.log_kernel(x)[0] - (np.log(self.sd) + _LOG_ROOT_TWO_PI)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        z = (x - self.loc) / self.sd
        return log_ndtr(-z if upper else z)

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        return self.loc + (-self.sd if upper else self.sd) * ndtri(tail)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return rng.normal(self.loc, self.sd, size)


class HalfNormal(Prior):
    """The absolute value of a Normal(0, scale)."""

    scale: Floats
    _whole: Normal

    def __init__(self, scale: ArrayLike) -> None:
        self._define(scale=checks.positive("scale", scale))
        self._set(_whole=Normal(0, self.scale))

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def mean(self) -> Floats:
        return self.scale * np.sqrt(2 / np.pi)

    def mode(self) -> Floats:
        return self._each(0)

    def var(self) -> Floats:
        return self.scale**2 * (1 - 2 / np.pi)

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        return self._whole.log_kernel(x)

    def _log_density(self, x: Floats) -> Floats:
        return self._whole._log_density(x) + np.log(2)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        if upper:
            return self._whole._log_tail(x, upper) + np.log(2)
        return np.log(erf(x / self.scale / np.sqrt(2)))

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        return self.scale * np.sqrt(2) * (erfcinv if upper else erfinv)(tail)


class LogNormal(Prior):
    """The distribution whose logarithm is Normal(meanlog, sdlog)."""

    meanlog: Floats
    sdlog: Floats
    _log: Normal

    def __init__(self, meanlog: ArrayLike, sdlog: ArrayLike) -> None:
        self._define(
            meanlog=checks.finite("meanlog", meanlog), sdlog=checks.positive("sdlog", sdlog)
        )
        self._set(_log=Normal(self.meanlog, self.sdlog))

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    @np.errstate(over="ignore")
    def mean(self) -> Floats:
        return np.exp(self.meanlog + self.sdlog**2 / 2)

    def mode(self) -> Floats:
        return np.exp(self.meanlog - self.sdlog**2)

    @np.errstate(over="ignore")
    def var(self) -> Floats:
        return np.expm1(self.sdlog**2) * self.mean() ** 2

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        log_x = np.log(x)
        value, slope = self._log.log_kernel(log_x)
        return value - log_x, (slope - 1) / x

    def _log_density(self, x: Floats) -> Floats:
        return np.where(x > 0, self._log._log_density(np.log(x)) - np.log(x), -np.inf)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return self._log._log_tail(np.log(x), upper)

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        return np.exp(self._log._quantile(tail, upper))
