"""What every likelihood provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit

from tallies.arrays import Floats
from tallies.families.supports import CountSupport, Support, TrialSupport
from tallies.special.logit_normal import logit_normal_mean

# Odds are computed up to this log, so that the product of two of them stays finite.
MAX_LOG_ODDS = 300.0


class Linear(NamedTuple):
    """The linear predictors of a batch of draws, or derivatives with respect to them.

    Attributes:
        mean: (draw, row), on the link's scale, offset included.
        dispersion: The log of the family's dispersion, (draw, row) or (draw, 1).
        zero_inflation: The log odds of a structural zero, (draw, row) or (draw, 1).
        cutpoints: (draw, cutpoint).
    """

    mean: Floats
    dispersion: Any = None
    zero_inflation: Any = None
    cutpoints: Any = None


class Observed(NamedTuple):
    """The outcomes of a block of rows. Ratings are positions from 0 among `levels` levels."""

    outcome: Floats
    trials: Floats
    weights: Floats
    levels: int
    extras: Mapping[str, Floats] = MappingProxyType({})


class Totals(NamedTuple):
    """Weighted sums over all rows, which is all that default priors and starts know of the data."""

    observations: float
    outcome: float
    trials: float
    exposure: float
    offset: float
    levels: Floats


class Terms(NamedTuple):
    """Each row's log likelihood, and its slopes: two functions that share their work.

    Both are (draw, row) and unweighted, except the cutpoints' slopes, which are weighted sums.
    The value may leave out a term of the outcome alone, if that is zero for an outcome of zero.
    """

    value: Callable[[], Floats]
    slopes: Callable[[], Linear]


Kernel: TypeAlias = Callable[[Linear], Terms]


@dataclass(frozen=True)
class Dispersion:
    """A family's parameter for extra spread.

    Attributes:
        name: Its name in summaries and priors.
        power: `(value / unit) ** power` is the extra spread, which is 0 without overdispersion.
        plain: The family that remains when there is no extra spread.
        meaning: A sentence on how to read it.
        unit: The value at which rows' rates differ by about as much as the pooled rate itself.
    """

    name: str
    power: float
    plain: str
    meaning: str
    unit: Callable[[Totals], float] = lambda totals: 1.0


class Family(ABC):
    """A likelihood as a function of the linear predictors.

    Attributes:
        name: The name that users give.
        support: The kind of outcome that it describes.
        scale: What the coefficients of the mean add to.
        direction: What a positive coefficient means.
        dispersion: Its parameter for extra spread, if it has one.
        wider: The family to try where the data spread more than this one allows.
        more_zeros: What to try where they have more zeros.
    """

    name: str
    outcome: Literal["successes", "counts", "ratings"]
    support: Support
    scale: str
    direction: str
    dispersion: Dispersion | None = None
    wider: str | None = None
    more_zeros = 'zero_inflation="~ 1"'

    @abstractmethod
    def distribution(self, linear: Linear, trials: Floats) -> Any:
        """The outcome's distribution, (draw, row)."""

    @abstractmethod
    def kernel(self, observed: Observed) -> Kernel:
        """The log of `distribution`'s mass at the observed outcomes, fused with its slopes."""

    @abstractmethod
    def mean(self, linear: Linear) -> Floats:
        """The success probability, the expected count, or (last axis) each level's probability."""

    @abstractmethod
    def marginal_mean(self, linear: Linear, variance: Floats) -> Floats:
        """`mean`, averaged over normal noise of this variance on the link's scale."""

    @abstractmethod
    def pooled(self, totals: Totals) -> Any:
        """The intercept, or the cutpoints, of all rows pooled; smoothed, so always finite."""

    def log_mass(self, linear: Linear, outcome: Floats, trials: Floats) -> Floats:
        """The log probability of each outcome, (draw, row)."""
        return self.distribution(linear, trials).logpmf(outcome)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        """One outcome for each draw and row, coded as `Observed.outcome` is."""
        return self.distribution(linear, trials).rvs(rng=rng)

    def variance(self, linear: Linear, trials: Floats) -> Floats:
        """The outcome's variance, (draw, row)."""
        return self.distribution(linear, trials).var()

    @property
    def uninflated(self) -> "Family":
        """This family without any structural zeros."""
        return self

    def __repr__(self) -> str:
        return self.name


class Proportions(Family):
    """Successes in trials, with a logit link."""

    outcome = "successes"
    support = TrialSupport()
    scale = "log odds"
    direction = "a higher chance of success"

    def mean(self, linear: Linear) -> Floats:
        return expit(linear.mean)

    def marginal_mean(self, linear: Linear, variance: Floats) -> Floats:
        return logit_normal_mean(linear.mean, variance)

    def pooled(self, totals: Totals) -> float:
        odds = (totals.outcome + 0.5) / (totals.trials - totals.outcome + 0.5)
        return np.log(odds) - totals.offset / totals.observations


class Counts(Family):
    """Counts of events, with a log link."""

    outcome = "counts"
    support = CountSupport()
    scale = "log mean"
    direction = "a higher count"

    def mean(self, linear: Linear) -> Floats:
        return np.exp(linear.mean)

    def marginal_mean(self, linear: Linear, variance: Floats) -> Floats:
        return np.exp(linear.mean + variance / 2)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        """A vague prior can draw a mean beyond any number; counts stop at the largest integer."""
        held = linear._replace(mean=np.minimum(linear.mean, MAX_LOG_ODDS))
        return super().simulate(held, trials, rng)

    def pooled(self, totals: Totals) -> float:
        return np.log((totals.outcome + 0.5) / totals.exposure)
