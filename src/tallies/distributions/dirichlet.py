"""The Dirichlet distribution, and the counts that it predicts."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers, Seed, generator
from tallies.distributions import checks
from tallies.distributions.base import Pieces, Size, draw_shape, quietly
from tallies.distributions.beta import Beta
from tallies.distributions.beta_binomial import BetaBinomial
from tallies.distributions.gamma import Gamma
from tallies.distributions.parametric import Parametric
from tallies.errors import InputError
from tallies.special.sums import sums_around

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class _Categories(Parametric, ABC):
    """A distribution over categories along the last axis, summarised one category at a time."""

    alpha: Floats
    _marginals: Beta | BetaBinomial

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
        return [self.marginal(i).hdi(mass) for i in range(self.alpha.shape[-1])]

    @abstractmethod
    def marginal(self, i: int) -> Beta | BetaBinomial:
        """The distribution of category `i` alone, counting from 0."""

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the distribution of each category."""
        from tallies.plots.distributions import plot_distributions

        count = self.alpha.shape[-1]
        return plot_distributions({f"category {i}": self.marginal(i) for i in range(count)}, ax=ax)

    def describe(self, mass: float = 0.95) -> str:
        """The mean and the equal-tailed interval of each category, in words."""
        categories = range(self.alpha.shape[-1])
        return "\n".join(f"category {i}: {self.marginal(i).describe(mass)}" for i in categories)

    def __str__(self) -> str:
        several = len(self._marginals.batch_shape) > 1
        return repr(self) if several else f"{self!r}\n{self.describe()}"

    def _shapes_of(self, i: int) -> tuple[Floats, Floats]:
        count = self.alpha.shape[-1]
        if not isinstance(i, int | np.integer) or not -count <= i < count:
            raise InputError(f"The category is {i!r}; give a whole number from 0 to {count - 1}.")
        return self._marginals.a[..., i], self._marginals.b[..., i]

    def _vectors(self, name: str, value: ArrayLike) -> Floats:
        vectors = checks.numbers(name, value)
        if vectors.shape[-1:] != self.alpha.shape[-1:]:
            raise InputError(
                f"{name} has the shape {vectors.shape}; its last axis must hold one value for "
                f"each of the {self.alpha.shape[-1]} categories."
            )
        checks.common_shape(**{name: vectors, "alpha": self.alpha})
        return vectors


class Dirichlet(_Categories):
    """The distribution with density ∝ Π xᵢ^(alphaᵢ - 1): a belief about shares that sum to 1.

    The last axis of `alpha` runs over the categories.
    """

    def __init__(self, alpha: ArrayLike) -> None:
        alpha = checks.positive("alpha", alpha)
        if alpha.ndim == 0 or alpha.shape[-1] < 2:
            raise InputError(f"alpha is {alpha}; give one number for each of 2 or more categories.")
        before, after = sums_around(alpha)
        self._set(_parameters={"alpha": alpha}, alpha=alpha, _marginals=Beta(alpha, before + after))

    def marginal(self, i: int) -> Beta:
        """The Beta of share `i` alone, counting from 0."""
        return Beta(*self._shapes_of(i))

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


class DirichletMultinomial(_Categories):
    """The counts in each category of `trials` that share Dirichlet(alpha) chances."""

    trials: Floats

    def __init__(self, trials: ArrayLike, alpha: ArrayLike) -> None:
        trials, shares = checks.whole("trials", trials), Dirichlet(alpha)
        marginals = BetaBinomial(trials[..., None], a=shares.alpha, b=shares._marginals.b)
        parameters = {"trials": trials, "alpha": shares.alpha}
        self._set(_parameters=parameters, _marginals=marginals, **parameters)

    def marginal(self, i: int) -> BetaBinomial:
        """The count in category `i` alone, counting from 0."""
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
