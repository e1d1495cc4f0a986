"""The kinds of hyperparameter, each with its default prior and its unconstrained coordinates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, log_ndtr

from tallies.arrays import Floats
from tallies.distributions import LKJ, Beta, HalfStudentT, StudentT
from tallies.families.predictors import DF

SD_DF, SD_SCALE = 3, 2.5
LKJ_ETA = 2


class Hyperparameter(ABC):
    """One parameter of a term's prior, or several that belong together.

    Attributes:
        kind: The class under which it can be given a prior.
        size: The number of its coordinates.
    """

    kind: str
    default: Any
    size = 1

    def __init__(self, name: str) -> None:
        self.names = [name]

    @abstractmethod
    def natural(self, free: Floats, prior: Any) -> Floats:
        """(draw, name) from (draw, coordinate)."""

    @abstractmethod
    def log_prior(self, free: Floats, prior: Any) -> Floats:
        """That of the coordinates, up to a constant, (draw, coordinate)."""

    def log_density(self, values: Floats, prior: Any) -> Floats:
        """The prior of the values themselves, up to a constant, (draw, name)."""
        return 0 * values if prior is None else prior.logpdf(values)

    def draw(self, prior: Any, count: int, rng: np.random.Generator) -> Floats:
        return prior.rvs((count, 1), rng=rng)

    def start(self, log_sd: float) -> Floats:
        """Where a search starts at which group terms have this sd."""
        return np.zeros(self.size)

    def describe(self, prior: Any) -> str:
        return repr(prior)


class Sd(Hyperparameter):
    """A scale. `unit` is the value at which the term adds an sd of about 1 to its predictor."""

    kind = "sd"

    def __init__(self, name: str, unit: float = 1) -> None:
        super().__init__(name)
        self.unit = unit
        self.default = HalfStudentT(SD_DF, float(f"{SD_SCALE * unit:.2g}"))

    def natural(self, free: Floats, prior: Any) -> Floats:
        return np.exp(free)

    def log_prior(self, free: Floats, prior: Any) -> Floats:
        return prior.log_kernel(np.exp(free))[0] + free

    def draw(self, prior: Any, count: int, rng: np.random.Generator) -> Floats:
        return positive_draws(prior, count, rng)[:, None]

    def start(self, log_sd: float) -> Floats:
        return np.array([log_sd + np.log(self.unit)])

    def describe(self, prior: Any) -> str:
        return positive_text(prior)


class Correlation(Hyperparameter):
    """ρ = tanh w. LKJ(η) gives it the density (1 - ρ²)^(η - 1)."""

    kind = "cor"
    default = LKJ(LKJ_ETA)

    def __init__(self, name: str, lag: float = 1) -> None:
        """The data show the correlation's power `lag`, which is flat around 0 if that is high."""
        super().__init__(name)
        self.lag = lag

    def natural(self, free: Floats, prior: Any) -> Floats:
        return np.tanh(free)

    def log_prior(self, free: Floats, prior: Any) -> Floats:
        return -2 * prior.eta * np.logaddexp(free, -free)

    def log_density(self, values: Floats, prior: Any) -> Floats:
        return (prior.eta - 1) * np.log1p(-values * values)

    def draw(self, prior: Any, count: int, rng: np.random.Generator) -> Floats:
        return 2 * rng.beta(prior.eta, prior.eta, (count, 1)) - 1

    def start(self, log_sd: float) -> Floats:
        return np.arctanh([0.5 ** (1 / self.lag)])


class Share(Hyperparameter):
    """A number from 0 to 1, with a Beta prior."""

    kind = "share"
    default = Beta(1, 1)

    def natural(self, free: Floats, prior: Any) -> Floats:
        return expit(free)

    def log_prior(self, free: Floats, prior: Any) -> Floats:
        return prior.a * log_expit(free) + prior.b * log_expit(-free)


class Coefficient(Hyperparameter):
    """An effect of either sign, unless its prior allows only one. Searches start from both."""

    default = StudentT(DF, 0, SD_SCALE)

    def __init__(self, name: str, kind: str) -> None:
        super().__init__(name)
        self.kind = kind

    def natural(self, free: Floats, prior: Any) -> Floats:
        return np.exp(free) if prior.support()[0] == 0 else free

    def log_prior(self, free: Floats, prior: Any) -> Floats:
        return prior.log_kernel(self.natural(free, prior))[0] + free * (prior.support()[0] == 0)

    def start(self, log_sd: float) -> Floats:
        return np.array([0.5 if log_sd >= 0 else -0.5])


class Shares(Hyperparameter):
    """Numbers that add up to 1, under a Dirichlet(1), in coordinates that are standard normal.

    With m shares after it, each leaves the part Φ(-x)^(1 / m) of what the earlier ones left.
    """

    kind = "shares"
    default = None

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.size = list(names), len(names) - 1

    def natural(self, free: Floats, prior: Any) -> Floats:
        left = np.exp(np.cumsum(log_ndtr(-free) / np.arange(self.size, 0, -1), axis=1))
        return -np.diff(left, axis=1, prepend=1, append=0)

    def log_prior(self, free: Floats, prior: Any) -> Floats:
        return -free * free / 2

    def draw(self, prior: Any, count: int, rng: np.random.Generator) -> Floats:
        return rng.dirichlet(np.ones(len(self.names)), count)

    def describe(self, prior: Any) -> str:
        return "Dirichlet(1)"


def positive_text(distribution: Any) -> str:
    """The prior of a positive parameter, in words."""
    return repr(distribution) + ", cut off below 0" * bool(distribution.support()[0] < 0)


def positive_draws(distribution: Any, count: int, rng: np.random.Generator) -> Floats:
    """Draws of the part above zero."""
    above = distribution.isf((1 - rng.random(count)) * distribution.sf(0))
    return np.maximum(above, np.finfo(float).tiny)
