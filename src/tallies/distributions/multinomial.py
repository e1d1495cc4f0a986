"""One choice among categories with known chances, and the counts of many such choices."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers, Seed, generator
from tallies.distributions import categories as named
from tallies.distributions import checks
from tallies.distributions.base import Size, draw_shape
from tallies.distributions.binomial import Binomial
from tallies.distributions.dirichlet import OverCategories
from tallies.distributions.poisson import Poisson
from tallies.distributions.ratings import OnLevels
from tallies.errors import InputError


class Categorical(OnLevels):
    """One of the levels 1 to K, with the probabilities along the last axis of `p`."""

    p: Floats

    def __init__(self, p: ArrayLike) -> None:
        p = _chances(p)
        self._set(_parameters={"p": p}, batch_shape=p.shape[:-1], p=p)

    def _by_level(self) -> Floats:
        return np.log(self._levels_first(self.p / self.p.sum(axis=-1, keepdims=True)))


class Multinomial(OverCategories):
    """The counts in each category of `trials` independent choices with the probabilities `p`.

    The last axis of `p` runs over the categories. To name them, give `categories`, or `p` as a
    dict.
    """

    trials: Floats
    p: Floats
    _marginals: Binomial

    def __init__(
        self,
        trials: ArrayLike,
        p: ArrayLike | Mapping[Any, float],
        categories: Iterable[Any] | None = None,
    ) -> None:
        trials, names = checks.whole("trials", trials), named.names_of(p, categories)
        p = _chances(named.in_order("p", p, names))
        marginals = Binomial(trials[..., None], p / p.sum(axis=-1, keepdims=True))
        self._define(marginals, names, trials=trials, p=p)

    def marginal(self, i: Hashable) -> Binomial:
        """The count in one category alone: by its name, or else counting from 0."""
        return Binomial(self.trials, self._marginals.p[..., self._position(i)])

    def pmf(self, counts: ArrayLike) -> Floats:
        """The probability of `counts`."""
        return np.exp(self.logpmf(counts))

    def logpmf(self, counts: ArrayLike) -> Floats:
        """The log probability of `counts`: that of independent Poissons, given their sum."""
        counts = checks.whole("counts", self._vectors("counts", counts))
        parts = Poisson(self.mean()).logpmf(counts).sum(axis=-1)
        mass = np.minimum(parts - Poisson(self.trials).logpmf(self.trials), 0)
        return np.where(counts.sum(axis=-1) == self.trials, mass, -np.inf)[()]

    def rvs(self, size: Size = None, rng: Seed = None) -> Integers:
        """Random counts, with the categories along a last axis after `size`."""
        shape = draw_shape(size, self._marginals.batch_shape[:-1])
        return generator(rng).multinomial(self.trials.astype(np.int64), self._marginals.p, shape)


def _chances(p: Any) -> Floats:
    p = checks.probability("p", p)
    if p.ndim == 0 or p.shape[-1] < 2:
        raise InputError(f"p is {p}; give one probability for each of 2 or more categories.")
    total = p.sum(axis=-1)
    checks.require(abs(total - 1) < 1e-3, "The sum of p", total, "1; divide p by its sum")
    return p
