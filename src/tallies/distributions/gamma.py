"""The gamma distribution, and the exponential as its simplest case."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainc

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.base import quietly
from tallies.distributions.elicitation import Elicitable
from tallies.distributions.matching import Solvable
from tallies.special.incomplete import log_gamma_height, log_gamma_tail
from tallies.special.quantiles import gamma_quantile

_FAMILY = Solvable(
    name="Gamma",
    top=np.inf,
    cdf=lambda shape, rate, x: gammainc(shape, rate * x),
    link=np.log,
    with_mean=lambda mean, weight: (mean * weight, weight),
    with_mode=lambda mode, weight: (1 + mode * weight, weight),
)


class Gamma(Elicitable):
    """The gamma distribution, with density ∝ x^(shape - 1) exp(-rate x): a belief about a rate.

    Make it as `Gamma(shape, rate)`, as `Gamma(mean=, sd=)` or with `Gamma.elicit`. SciPy's
    `scale` is 1 / rate.
    """

    shape: Floats
    rate: Floats
    _forms: ClassVar[tuple[str, ...]] = ("shape, rate", "mean, sd")

    def __init__(
        self,
        shape: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        *,
        mean: ArrayLike | None = None,
        sd: ArrayLike | None = None,
    ) -> None:
        forms = self._forms
        if checks.chosen_form("Gamma", forms, shape=shape, rate=rate, mean=mean, sd=sd) == forms[1]:
            mean, sd = checks.positive("mean", mean), checks.positive("sd", sd)
            checks.common_shape(mean=mean, sd=sd)
            with quietly():
                shape, rate = (mean / sd) ** 2, mean / sd / sd
        self._define(shape=checks.positive("shape", shape), rate=checks.positive("rate", rate))

    @staticmethod
    def elicit(
        lower: float | None = None,
        upper: float | None = None,
        mass: float = 0.95,
        *,
        mode: float | None = None,
        mean: float | None = None,
        quantiles: Mapping[float, float] | None = None,
    ) -> Gamma:
        """The Gamma that says what you believe about a rate. See `Beta.elicit`."""
        return Gamma._elicit(
            _FAMILY, mass, lower=lower, upper=upper, mode=mode, mean=mean, quantiles=quantiles
        )

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def mean(self) -> Floats:
        return self.shape / self.rate

    def mode(self) -> Floats:
        return np.maximum(self.shape - 1, 0) / self.rate

    def var(self) -> Floats:
        return self.mean() / self.rate

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        power = self.shape - 1
        return power * np.log(x) - self.rate * x, power / x - self.rate

    def _log_density(self, x: Floats) -> Floats:
        density = log_gamma_height(self.shape, self.rate, x) - np.log(x)
        if (x > 0).all():
            return density
        at_zero = np.where(self.shape == 1, np.log(self.rate), (1 - self.shape) * np.inf)
        return np.where(x > 0, density, at_zero)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return log_gamma_tail(self.shape, self.rate, x, upper)

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        return gamma_quantile(self.shape, tail, upper) / self.rate

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return rng.standard_gamma(self.shape, size) / self.rate


class Exponential(Gamma):
    """The exponential distribution, Gamma(1, rate), with mean 1 / rate."""

    _forms = ()

    def __init__(self, rate: ArrayLike) -> None:
        self._define(rate=checks.positive("rate", rate))
        self._set(shape=np.float64(1))

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        value = -self.rate * x
        return value, np.full(np.shape(value), -self.rate)

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        return -(np.log(tail) if upper else np.log1p(-tail)) / self.rate
