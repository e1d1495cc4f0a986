"""Student's t distribution, whole and folded."""

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.base import quietly
from tallies.distributions.continuous import Prior, Symmetric
from tallies.special.incomplete import log_beta_tail
from tallies.special.quantiles import beta_odds
from tallies.special.saddle import stirling_remainder
from tallies.special.sums import log_complement

_HALF = np.array(0.5)


class HalfStudentT(Prior):
    """The absolute value of a StudentT(df, 0, scale)."""

    df: Floats
    scale: Floats

    def __init__(self, df: ArrayLike, scale: ArrayLike) -> None:
        self._define(df=checks.positive("df", df), scale=checks.positive("scale", scale))

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def mean(self) -> Floats:
        with quietly():
            mean = np.exp(self._log_peak()) * self.scale**2 * self.df / (self.df - 1)
        return np.where(self.df > 1, mean, np.inf)[()]

    def mode(self) -> Floats:
        return self._each(0)

    def var(self) -> Floats:
        with quietly():
            variance = self.scale**2 * self.df / (self.df - 2) - self.mean() ** 2
        return np.where(self.df > 2, variance, np.inf)[()]

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        square, width, power = x * x, self.df * self.scale**2, -1 - self.df
        return 0.5 * power * np.log1p(square / width), power * x / (width + square)

    def _log_peak(self) -> Floats:
        """log(2 Γ(h + 1/2) / (Γ(h) √(2πh) scale)) at h = df / 2, without cancellation."""
        h = self.df / 2
        remainder = stirling_remainder(h + 0.5) - stirling_remainder(h)
        ratio = remainder + (h - 0.5) * np.log1p(0.5 / h) - 0.5
        return ratio + np.log(2 / np.pi) / 2 - np.log(self.scale)

    def _log_density(self, x: Floats) -> Floats:
        return self.log_kernel(x)[0] + self._log_peak()

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        odds = (x / self.scale) ** 2 / self.df  # those of a Beta(1/2, df / 2)
        near, far = 1 / (1 + 1 / odds), 1 / (1 + odds)
        if upper:
            return log_beta_tail(self.df / 2, _HALF, far, near)
        return log_beta_tail(_HALF, self.df / 2, near, far)

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        if upper:
            return self.scale * np.sqrt(self.df / beta_odds(self.df / 2, _HALF, tail))
        return self.scale * np.sqrt(self.df * beta_odds(_HALF, self.df / 2, tail))

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return self.scale * np.abs(rng.standard_t(self.df, size))


class StudentT(Symmetric):
    """Student's t, with density ∝ (1 + ((x - loc) / scale)² / df)^(-(df + 1) / 2).

    It has no mean for `df` ≤ 1, and no finite variance for `df` ≤ 2.
    """

    df: Floats
    scale: Floats
    _distance: HalfStudentT

    def __init__(self, df: ArrayLike, loc: ArrayLike, scale: ArrayLike) -> None:
        distance = HalfStudentT(df, scale)
        self._define(df=distance.df, loc=checks.finite("loc", loc), scale=distance.scale)
        self._set(_distance=distance)

    def mean(self) -> Floats:
        return self._each(np.where(self.df > 1, self.loc, np.nan))

    def var(self) -> Floats:
        with quietly():
            variance = self.scale**2 * self.df / (self.df - 2)
        return self._each(np.where(self.df > 2, variance, np.inf))

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        return self._distance.log_kernel(x - self.loc)

    def _log_density(self, x: Floats) -> Floats:
        return self._distance._log_density(x - self.loc) - np.log(2)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        outer = self._distance._log_tail(np.abs(x - self.loc), upper=True) - np.log(2)
        return np.where((x > self.loc) == upper, outer, log_complement(outer))

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        return self.loc + (1 if upper else -1) * self._distance.isf(2 * tail)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return self.loc + self.scale * rng.standard_t(self.df, size)
