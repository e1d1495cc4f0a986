"""What every likelihood provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.distributions import StudentT
from tallies.errors import InputError, listing
from tallies.families.predictors import DF, Dispersion, Intercept, Linear, Noise, Predictor, Totals
from tallies.families.supports import CountSupport, Support, TrialSupport
from tallies.formula.parsing import Further
from tallies.special.links import LINKS, LOG, LOGIT, MAX_LOG_ODDS, ChanceLink, Link

MEAN_SCALE = 2.5  # of the default priors of the mean's intercept and standardised coefficients
# A share has a spread of its own, and its own chances of 0 and 1.
AS_A_SHARE = 'as the outcome, with family="ordered_beta".'


__all__ = ["Counts", "Family", "Kernel", "Linear", "Observed", "Proportions", "Terms"]


class Observed(NamedTuple):
    """The outcomes of a block of rows. Ratings are positions from 0 among `levels` levels."""

    outcome: Floats
    trials: Floats
    weights: Floats
    levels: int
    extras: Mapping[str, Floats] = frozendict()

    @property
    def upto(self) -> Floats:
        """The highest value that each outcome may have. It differs only for a band."""
        return self.extras.get("upto", self.outcome)

    def at(self, rows: Integers) -> Observed:
        extras = {name: each[..., rows] for name, each in self.extras.items()}
        sizes = self.trials[rows], self.weights[rows]
        return Observed(self.outcome[rows], *sizes, self.levels, extras)

    def exactly(self, outcome: Floats) -> Observed:
        """The same rows with other outcomes, none of them a band."""
        extras = {name: each for name, each in self.extras.items() if name != "upto"}
        return self._replace(outcome=outcome, extras=extras)


class Terms(NamedTuple):
    """Each row's log likelihood, and its slopes: two functions that share their work.

    Both are (draw, row) and unweighted, except the cutpoints' slopes, which are weighted sums.
    The value may leave out a term of the outcome alone, if that is zero for an outcome of zero.
    """

    value: Callable[[], Floats]
    slopes: Callable[[], Linear]


type Kernel = Callable[[Linear], Terms]


@lru_cache(maxsize=8)  # a fit asks several times
def around(pooled: float) -> Intercept:
    """The default intercept of a mean."""
    return Intercept(pooled, StudentT(DF, pooled, MEAN_SCALE))


class Family(ABC):
    """A likelihood as a function of the linear predictors.

    Attributes:
        name: The name that users give.
        support: The kind of outcome that it describes.
        link: Turns the predictor `mean` into the mean. Another of `link_kind` may be chosen.
        direction: What a positive coefficient means.
        dispersion: Its parameter for extra spread, if it has one.
        wider: The family to try where the data spread more than this one allows.
        less_spread: A sentence on what to do where they spread less.
        shorter_tail: A sentence on what to do where their largest is too small.
        more_zeros: What to try where they have more zeros.
        fewer_zeros: A sentence on what to do where they have fewer.
        plain_residuals: Whether an outcome less its mean shows how the predictor `mean` misses.
            If not, a check uses the kernel's slopes.
        follows_exposure: Whether the mean is in proportion to an exposure, if there is one.
        has_zero: Whether an outcome of zero means that nothing happened.
        ties_zeros: Whether the mean's terms set the chance of a zero too, though a share of zeros
            is fitted freely. A check then looks for zeros that follow other terms.
        allows_single: Whether its kernel also works in single precision.
        formulas: The formula of each predictor beside the mean's.
        own_wrappers: What it takes in place of the usual wrapper, by the argument that adds that.
    """

    name: str
    support: Support
    link: Link
    link_kind: type[Link] | None = None
    direction: str
    dispersion: Dispersion | None = None
    wider: str | None = None
    less_spread = shorter_tail = ""
    more_zeros = 'zero_inflation="~ 1"'
    fewer_zeros = "Check the priors."
    plain_residuals = follows_exposure = True
    has_zero = ties_zeros = allows_single = False
    formulas: Mapping[str, str] = frozendict()
    own_wrappers: Mapping[str, Callable[[Any, str], Family]] = frozendict()

    def configured(self, link: str | None, formulas: Mapping[str, str]) -> Self:
        """A copy with the user's link, if any, and formulas. A dispersion has one by default."""
        family = copy(self)
        family.formulas = ({"dispersion": "1"} if self.dispersion else {}) | dict(formulas)
        if family.formulas.keys() - {each.name for each in family.predictors()}:
            fix = f"Use the {self.wider} family, or leave" if self.wider else "Leave"
            raise InputError(
                f"The {self.name} family has no dispersion to model. {fix} out `dispersion`."
            )
        kind = self.link_kind or type(self.link)
        links = {name: each for name, each in LINKS.items() if isinstance(each, kind)}
        if link is not None:
            if not isinstance(link, str) or link not in links:
                raise InputError(
                    f"link is {link!r}; the {self.name} family takes {listing(links)}."
                )
            family.link = links[link]  # the class keeps the default
        return family

    @property
    def options(self) -> dict[str, str]:
        """The arguments of `fit`, beside the name, that give this family."""
        link = {} if self.link is type(self).link else {"link": self.link.name}
        return link | {k: v for k, v in self.formulas.items() if (k, v) != ("dispersion", "1")}

    @property
    def further(self) -> tuple[Further, ...]:
        """The formulas beside the main one."""
        declared = (each for each in self.predictors() if each.name in self.formulas)
        return tuple(Further(each.name, self.formulas[each.name], each.prefix) for each in declared)

    @property
    def scale(self) -> str:
        """What the coefficients of the mean add to."""
        return self.link.scale

    def predictors(self) -> list[Predictor]:
        """The linear predictors that `kernel` reads, the mean first."""
        decides = self.support.has_trials or self.support.has_levels
        noise = self.link.moments[1] if decides and isinstance(self.link, ChanceLink) else 0
        mean = Predictor("mean", self._intercept, MEAN_SCALE, noise=noise)
        return [mean, self.dispersion.predictor()] if self.dispersion else [mean]

    def repeated(self, part: str, position: int) -> Predictor:
        """One of the predictors that a part of the formulas gives; see `Support.repeats`.

        A part that the family does not declare is treated as the mean is.
        """
        mean, *others = self.predictors()
        return next((each for each in others if each.name == part), mean)

    def _intercept(self, totals: Totals) -> Intercept:
        return around(float(self.pooled(totals)))

    def cutpoint_names(self, levels: Sequence[str]) -> list[str]:
        """The names of its cutpoints, if it has any."""
        return []

    def first_cutpoints(self, totals: Totals) -> Floats:
        """A first guess at them."""
        return self.pooled(totals)

    def cutpoint_centres(self, totals: Totals) -> Any:
        """Those of their default priors, where each has its own."""
        return totals.offset / totals.observations

    def level_counts(self, totals: Totals) -> Floats:
        """How many outcomes lie below, between and above them."""
        return totals.levels

    def guide(self) -> list[str]:
        """Sentences on how to read its parameters, beside the mean's coefficients."""
        return [each.meaning for each in self.predictors() if each.meaning]

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        """Totals for defaults to centre on if a table has no outcome, and that centre in words."""
        return totals, ""

    def freer_effect(self, term: str, spreads: bool) -> str:
        """What to try if a term acts unevenly along a scale. `spreads` if the dispersion has it."""
        return ""

    def hidden_spread(self, totals: Totals) -> str:
        """Why such data cannot show the dispersion, if they cannot."""
        return ""

    @abstractmethod
    def distribution(self, linear: Linear, trials: Floats) -> Any:
        """The outcome's distribution, (draw, row)."""

    @abstractmethod
    def kernel(self, observed: Observed) -> Kernel:
        """The log of `distribution`'s mass at the observed outcomes, fused with its slopes."""

    def mean(self, linear: Linear) -> Floats:
        """The success probability, the expected count, or (last axis) each level's probability."""
        return self.link.inverse(linear.mean)

    def on_link(self, linear: Linear) -> Floats:
        """η; or, on a last axis, that of each unordered level."""
        return linear.mean

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        """`mean`, averaged over normal noise in the predictors."""
        return self.link.average(linear.mean, noise.variance())

    @abstractmethod
    def pooled(self, totals: Totals) -> Any:
        """The intercept, or the cutpoints, of all rows pooled; smoothed, so always finite."""

    def log_mass(self, linear: Linear, outcome: Floats, trials: Floats) -> Floats:
        """The log probability of each outcome, or its density if it has one, (draw, row)."""
        distribution = self.distribution(linear, trials)
        return (getattr(distribution, "logpmf", None) or distribution.logpdf)(outcome)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        """One outcome for each draw and row, coded as `Observed.outcome` is."""
        return self.distribution(linear, trials).rvs(rng=rng)

    def variance(self, linear: Linear, trials: Floats) -> Floats:
        """The outcome's variance, (draw, row)."""
        return self.distribution(linear, trials).var()

    def noise_variance(self, linear: Linear, between: Floats) -> Any:
        """One observation's own variance on the link's scale, where groups add `between`.

        For a chance it is that of the link's latent noise, and for a measured share it comes from
        the link's slope. For a count it is that of a like lognormal, in the average group.
        """
        one = np.ones(1)
        if not isinstance(self.link, ChanceLink):
            average = linear._replace(mean=linear.mean + between / 2)
            return np.log1p(self.variance(average, one) / self.mean(average) ** 2)
        if self.support.resolution == 1:
            log_scale = sum(linear[each.name] for each in self.predictors() if each.divides)
            return self.link.moments[1] * np.exp(2 * log_scale)
        return self.variance(linear, one) * np.exp(-2 * self.link.log_density(linear.mean))

    @property
    def uninflated(self) -> Family:
        """This family without any structural zeros."""
        return self

    def __repr__(self) -> str:
        return self.name


class Proportions(Family):
    """Successes in trials."""

    support = TrialSupport()
    link: ChanceLink = LOGIT
    link_kind = ChanceLink
    direction = "a higher chance of success"
    less_spread = shorter_tail = fewer_zeros = f"Try the share of successes {AS_A_SHARE}"
    has_zero = True

    def pooled(self, totals: Totals) -> Any:
        rate = np.array((totals.outcome + 0.5) / (totals.trials + 1))
        return self.link(rate) - totals.offset / totals.observations

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return totals._replace(outcome=totals.trials / 2), "an even chance"

    def hidden_spread(self, totals: Totals) -> str:
        return "every row has one trial" if totals.trials <= totals.observations else ""


class Counts(Family):
    """Counts of events, with a log link."""

    support = CountSupport()
    link = LOG
    direction = "a higher count"
    less_spread = 'Try family="com_poisson".'
    shorter_tail = (
        "If no larger count could be recorded, write y | trunc(ub=...); if the largest stands for "
        "that many or more, write it as a band, such as 5+."
    )
    more_zeros = 'zero_inflation="~ 1", or hurdle="~ 1" if zeros have a cause of their own'
    fewer_zeros = 'Try hurdle="~ 1"; or, if a zero could not be recorded, y | trunc(lb=1).'
    has_zero = True

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return totals._replace(outcome=totals.observations - 0.5, zeros=0), "one event a row"

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        """A vague prior can draw a mean beyond any number; counts stop at the largest integer."""
        held = linear._replace(mean=np.minimum(linear.mean, MAX_LOG_ODDS))
        return super().simulate(held, trials, rng)

    def pooled(self, totals: Totals) -> float:
        return np.log((totals.outcome + 0.5) / totals.exposure)
