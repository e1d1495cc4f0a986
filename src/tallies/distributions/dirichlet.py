"""The Dirichlet distribution, and the counts that it predicts."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.arrays import Floats, Integers, Seed, generator
from tallies.distributions import categories as named
from tallies.distributions import checks
from tallies.distributions.base import Pieces, Size, draw_shape, quietly
from tallies.distributions.beta import Beta
from tallies.distributions.beta_binomial import BetaBinomial
from tallies.distributions.gamma import Gamma
from tallies.distributions.parametric import Parametric
from tallies.distributions.score import Score
from tallies.errors import InputError, unknown
from tallies.special.sums import sums_around
from tallies.text import label
lazy from tallies.plots.distributions import plot_distributions


class OverCategories(Parametric, ABC):
    """A distribution over categories along the last axis, summarised one category at a time."""

    categories: tuple[Any, ...] | None
    _marginals: Any

    def mean(self) -> Floats:
        """The mean of each category."""
        return self._marginals.mean()

    def var(self) -> Floats:
        """The variance of each category."""
        return self._marginals.var()

    def std(self) -> Floats:
        """The standard deviation of each category."""
        return self._marginals.std()

    def median(self) -> Floats:
        """The median of each category."""
        return self._marginals.median()

    def interval(self, mass: float = 0.95) -> tuple[Floats, Floats]:
        """The equal-tailed interval of each category."""
        return self._marginals.interval(mass)

    def hdi(self, mass: float = 0.95) -> list[Pieces]:
        """The highest-density region of each category."""
        return [each.hdi(mass) for each in self.marginals().values()]

    @abstractmethod
    def marginal(self, i: Hashable) -> Any:
        """The distribution of one category alone: by its name, or else counting from 0."""

    def marginals(self) -> dict[Any, Any]:
        """The distribution of each category alone, under its name or as `"category 0"`."""
        if self.categories:
            return {name: self.marginal(name) for name in self.categories}
        return {f"category {i}": self.marginal(i) for i in range(self._count)}

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the distribution of each category."""
        return plot_distributions(self.marginals(), ax=ax)

    def describe(self, mass: float = 0.95) -> str:
        """The mean and the equal-tailed interval of each category, in words."""
        parts = self.marginals().items()
        return "\n".join(f"{label(name)}: {each.describe(mass)}" for name, each in parts)

    def __str__(self) -> str:
        several = len(self._marginals.batch_shape) > 1
        return repr(self) if several else f"{self!r}\n{self.describe()}"

    def _define(self, marginals: Any, names: tuple[Any, ...] | None, **parameters: Floats) -> None:
        """Store the parameters, of which the last runs over the categories."""
        self._set(_parameters=parameters, _marginals=marginals, categories=names, **parameters)
        if names:
            *_, last = parameters
            if len(names) != (count := self._count):
                raise InputError(f"There are {len(names)} categories, but {last} has {count}.")
            self._set(_options={"categories": list(names)})

    @property
    def _count(self) -> int:
        return self._marginals.batch_shape[-1]

    def _shapes_of(self, i: Hashable) -> tuple[Floats, Floats]:
        at = self._position(i)
        return self._marginals.a[..., at], self._marginals.b[..., at]

    def _position(self, i: Hashable) -> int:
        count = self._count
        if self.categories and i in self.categories:
            i = self.categories.index(i)
        elif self.categories and any(
            isinstance(i, str) == isinstance(x, str) for x in self.categories
        ):
            raise unknown("category", i, self.categories)
        if not isinstance(i, int | np.integer) or not -count <= i < count:
            raise InputError(f"The category is {i!r}; give a whole number from 0 to {count - 1}.")
        return int(i)

    def _vectors(self, name: str, value: ArrayLike) -> Floats:
        vectors = checks.numbers(name, named.in_order(name, value, self.categories))
        if vectors.shape[-1:] != (self._count,):
            raise InputError(
                f"{name} has the shape {vectors.shape}; its last axis must hold one value for "
                f"each of the {self._count} categories."
            )
        by_category = {key: each for key, each in self._parameters.items() if key != "trials"}
        checks.common_shape(**{name: vectors}, **by_category)
        return vectors


class Dirichlet(OverCategories):
    """The distribution with density ∝ Π xᵢ^(alphaᵢ - 1): a belief about shares that sum to 1.

    The last axis of `alpha` runs over the categories. To name them, give `categories`, or `alpha`
    as a dict. Counts, scores and shares may then be dicts too.

    Attributes:
        categories: Their names; None if they have none.
    """

    alpha: Floats

    def __init__(
        self, alpha: ArrayLike | Mapping[Any, float], categories: Iterable[Any] | None = None
    ) -> None:
        names = named.names_of(alpha, categories)
        alpha = checks.positive("alpha", named.in_order("alpha", alpha, names))
        if alpha.ndim == 0 or alpha.shape[-1] < 2:
            raise InputError(f"alpha is {alpha}; give one number for each of 2 or more categories.")
        before, after = sums_around(alpha)
        self._define(Beta(alpha, before + after), names, alpha=alpha)

    @staticmethod
    def elicit(
        means: ArrayLike | Mapping[Any, float],
        lower: float | None = None,
        upper: float | None = None,
        mass: float = 0.95,
        *,
        category: Hashable = None,
        concentration: float | None = None,
    ) -> Dirichlet:
        """The Dirichlet with the shares that you expect, and as much doubt as you have of one.

        Args:
            means: The expected shares, as a list or by name. They are scaled to sum to 1.
            lower: The low end of a plausible range for the share of `category`.
            upper: Its high end.
            mass: How sure you are of the range.
            category: The one that the range is for; by default, the first.
            concentration: In place of a range, the number of answers that the belief is worth.
        """
        forms = ("lower, upper", "concentration")
        given = {"lower": lower, "upper": upper, "concentration": concentration}
        checks.chosen_form("Dirichlet.elicit", forms, **given)
        names = named.names_of(means, None)
        relative = Dirichlet(checks.positive("means", named.in_order("means", means, names)), names)
        relative._require_one("elicit")
        shares = relative.mean()
        if concentration is None:
            mean = shares[0] if category is None else relative.marginal(category).mean()
            concentration = float(Beta.elicit(lower, upper, mass, mean=float(mean)).concentration)
        total = checks.single("concentration", checks.positive("concentration", concentration))
        return Dirichlet(shares * total, names)

    def marginal(self, i: Hashable) -> Beta:
        """The Beta of one share alone: by its name, or else counting from 0."""
        return Beta(*self._shapes_of(i))

    def score(self, scores: ArrayLike | Mapping[Any, float] | None = None) -> Score:
        """The distribution of Σ score × share, which allows for the shares' dependence.

        Args:
            scores: A number for each category, such as `[-100, 0, 100]` for the net promoter
                score. By default the categories' names if those are numbers, or else 1, 2, ...
        """
        self._require_one("score")
        return Score(self.alpha, named.checked_scores(scores, self.categories, self.alpha.size))

    def _require_one(self, job: str) -> None:
        if self.alpha.ndim > 1:
            raise InputError(
                f"{job} needs one Dirichlet, but alpha has the shape {self.alpha.shape}."
            )

    def mode(self) -> Floats:
        """The shares of highest density."""
        excess = self.alpha - 1
        allowed = "at least 1, and somewhere above 1, for there to be a single mode"
        checks.require((excess >= 0) & excess.any(-1, keepdims=True), "alpha", self.alpha, allowed)
        return excess / excess.sum(axis=-1, keepdims=True)

    def pdf(self, x: ArrayLike) -> Floats:
        """The density at shares `x`."""
        return np.exp(self.logpdf(x))

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log density at shares `x`; minus infinity unless they are shares that sum to 1."""
        x = self._vectors("x", x)
        total = self.alpha.sum(axis=-1, keepdims=True)
        # Independent gammas, given that their sum is 1, are Dirichlet.
        with quietly():
            parts = Gamma(self.alpha, total).logpdf(x).sum(axis=-1)
        density = parts - Gamma(total, total).logpdf(1)[..., 0]
        outside = (x < 0).any(axis=-1) | (abs(x.sum(axis=-1) - 1) > 1e-9)
        return np.where(outside, -np.inf, density)[()]

    def rvs(self, size: Size = None, rng: Seed = None) -> Floats:
        """Random shares, with the categories along a last axis after `size`."""
        shape = (*draw_shape(size, self.alpha.shape[:-1]), self.alpha.shape[-1])
        rng = generator(rng)
        # Gamma(alpha) is Gamma(alpha + 1) U^(1 / alpha), whose log survives a tiny alpha.
        logs = np.log(rng.standard_gamma(self.alpha + 1, shape))
        logs -= rng.standard_exponential(shape) / self.alpha
        draws = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return draws / draws.sum(axis=-1, keepdims=True)


class DirichletMultinomial(OverCategories):
    """The counts in each category of `trials` that share Dirichlet(alpha) chances."""

    trials: Floats
    alpha: Floats

    def __init__(
        self, trials: ArrayLike, alpha: ArrayLike, categories: Iterable[Any] | None = None
    ) -> None:
        trials, shares = checks.whole("trials", trials), Dirichlet(alpha, categories)
        marginals = BetaBinomial(trials[..., None], a=shares.alpha, b=shares._marginals.b)
        self._define(marginals, shares.categories, trials=trials, alpha=shares.alpha)

    def marginal(self, i: Hashable) -> BetaBinomial:
        """The count in one category alone: by its name, or else counting from 0."""
        a, b = self._shapes_of(i)
        return BetaBinomial(self.trials, a=a, b=b)

    def pmf(self, counts: ArrayLike) -> Floats:
        """The probability of `counts`."""
        return np.exp(self.logpmf(counts))

    def logpmf(self, counts: ArrayLike) -> Floats:
        """The log probability of `counts`: each is a beta-binomial share of those that remain."""
        counts = checks.whole("counts", self._vectors("counts", counts))
        remaining = (counts + sums_around(counts)[1])[..., :-1]
        a, b = self.alpha[..., :-1], sums_around(self.alpha)[1][..., :-1]
        mass = BetaBinomial(remaining, a=a, b=b).logpmf(counts[..., :-1]).sum(axis=-1)
        return np.where(counts.sum(axis=-1) == self.trials, mass, -np.inf)[()]

    def rvs(self, size: Size = None, rng: Seed = None) -> Integers:
        """Random counts, with the categories along a last axis after `size`."""
        rng = generator(rng)
        shape = draw_shape(size, self._marginals.batch_shape[:-1])
        return rng.multinomial(self.trials.astype(np.int64), Dirichlet(self.alpha).rvs(shape, rng))
