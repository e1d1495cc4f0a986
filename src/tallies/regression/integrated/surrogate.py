"""A polynomial that stands in for a costly likelihood of few parameters, where the posterior lies.

It is fitted to the values and slopes at a few dozen points. Its variables are the coefficients and
the *spreads*: the entries of F, and any dispersion's extra spread. The likelihood is smooth in
those down to zero, while the long tails of their logs belong to the prior, which stays exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import comb
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Booleans, Floats, Integers, spans
from tallies.inference.density import Need
from tallies.regression.model import Model
from tallies.regression.priors.covariance import Covariance
from tallies.special.links import ChanceLink

MOST_TERMS = 1600
BATCH_CELLS = 100_000
# Each polynomial's highest degree in the spreads, beside 0, 1, 2, ... other variables.
DEGREES = (
    (2, 1, 0),
    (3, 2, 1),
    (3, 2, 1, 0),
    (5, 4, 2),
    (5, 4, 2, 0),
    (7, 5, 3, 1),
    (8, 6, 4, 2, 0),
)


class Variables(NamedTuple):
    """x = (the `entries` of F, exp(natural @ logs), natural @ others), with some divided by t.

    A chance averaged over groups depends on the coefficients over t = √(1 + `blur` Σ F²), so
    the likelihood of small groups is far closer to a normal in those.

    Attributes:
        moves: (variable, natural): how a natural vector changes with each of the last two kinds.
        is_scaled: Which variables are divided by t.
    """

    logs: Floats
    others: Floats
    entries: Booleans
    moves: Floats
    blur: float
    is_scaled: Booleans

    @classmethod
    def of(cls, model: Model, covariances: Sequence[Covariance]) -> Variables:
        layout, spread, link = model.layout, model.family.dispersion, model.family.link
        logged = np.array([name.is_positive for name in layout.names], bool)
        # Cutpoints that the sampler leaves out sit on their neighbours, and are no variables.
        matrix = model.posterior.coordinates.matrix
        kept = np.unique(matrix @ layout.own.T, axis=1, return_index=True)[1]
        is_other = np.isin(np.arange(len(logged)), kept) & ~logged
        logs = layout.own[logged].T * (spread.power if spread else 1)
        others = layout.own[is_other].T
        moves = np.linalg.solve(matrix @ np.hstack([logs, others]), matrix)
        width = sum(each.width for each in covariances)
        entries = (np.tri if len(covariances) == 1 else np.eye)(width, dtype=bool)
        in_mean = all("mean" in each.term.loadings for each in covariances)
        blur = 1 / link.moments[1] if in_mean and isinstance(link, ChanceLink) else 0.0
        of_mean = np.array([name.predictor in ("mean", "cutpoints") for name in layout.names], bool)
        is_scaled = np.append(np.zeros(entries.sum() + logged.sum(), bool), of_mean[is_other])
        return cls(logs, others, entries, moves, blur, is_scaled)

    @property
    def spreads(self) -> int:
        return int(self.entries.sum()) + self.logs.shape[1]

    def __call__(self, natural: Floats, root: Floats) -> Floats:
        x = np.hstack([root[:, self.entries], np.exp(natural @ self.logs), natural @ self.others])
        x[:, self.is_scaled] /= self._scale(x)[0]
        return x

    def slopes(self, x: Floats, by_natural: Floats, by_root: Floats) -> Floats:
        """Slopes in x, from those in the likelihood's arguments."""
        first, (t, rise) = self.entries.sum(), self._scale(x)
        slopes = np.hstack([by_root[:, self.entries], by_natural @ self.moves.T])
        slopes[:, first : self.spreads] /= x[:, first : self.spreads]
        slopes[:, self.is_scaled] *= t
        slopes[:, :first] += ((slopes * x) @ self.is_scaled)[:, None] * rise
        return slopes

    def pullback(self, x: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """The inverse of `slopes`."""
        first, by_root = self.entries.sum(), np.zeros((len(x), *self.entries.shape))
        (t, rise), by_log = self._scale(x), slopes * x
        by_root[:, self.entries] = slopes[:, :first] - (by_log @ self.is_scaled)[:, None] * rise
        by_others = np.where(self.is_scaled, slopes / t, slopes)[:, self.spreads :]
        return by_log[:, first : self.spreads] @ self.logs.T + by_others @ self.others.T, by_root

    def _scale(self, x: Floats) -> tuple[Floats, Floats]:
        """t, and the slopes of its log in the entries of F."""
        own = x[:, : self.entries.sum()]
        square = 1 + self.blur * np.vecdot(own, own)[:, None]
        return np.sqrt(square), self.blur * own / square


def shapes(variables: Variables) -> Iterator[Integers]:
    """Ever richer sets of terms, (term, factor). Variables count from 1, and 0 is no factor."""
    spreads, others = variables.spreads, variables.others.shape[1]
    for degrees in DEGREES:
        count = sum(comb(spreads + a, a) * comb(others + b - 1, b) for b, a in enumerate(degrees))
        if count <= MOST_TERMS:
            yield _terms(spreads, others, degrees)


@cache
def _terms(spreads: int, others: int, degrees: tuple[int, ...]) -> Integers:
    later = range(spreads + 1, spreads + others + 1)
    return np.array(
        [
            (0,) * (degrees[0] - a - b) + first + second
            for b, a in enumerate(degrees)
            for first in combinations_with_replacement(range(spreads + 1), a)
            for second in combinations_with_replacement(later, b)
        ]
    )


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A `Likelihood`: Σ coefficient × Π w[term], with w = (x - centre) @ whiten.

    Beyond `reach`, where it knows nothing and might rise again, it falls away like a normal.
    """

    variables: Variables
    centre: Floats
    whiten: Floats
    reach: float
    terms: Integers
    coefficients: Floats

    @classmethod
    def fitted(
        cls, variables: Variables, terms: Integers, cloud: Floats, seen: tuple[Floats, ...]
    ) -> Surrogate:
        """`seen` holds x with its values and slopes; `cloud` is a sample of the posterior's x."""
        x, values, slopes = seen
        centre = cloud.mean(axis=0)
        # A triangular root keeps the spreads apart from the other variables.
        colour = np.linalg.cholesky(np.cov(cloud.T).reshape(len(centre), -1))
        whiten = np.linalg.inv(colour).T
        white = (x - centre) @ whiten
        radii = np.linalg.norm(white, axis=1)
        # Points far out, where little of the posterior lies, must not spoil the fit inside.
        trust = 1 / (1 + np.maximum(radii - np.sqrt(len(centre)) - 1, 0) ** 4)
        design = np.concatenate([_products(white, terms)[:, None], _slopes(white, terms)], axis=1)
        target = np.column_stack([values - (level := np.median(values)), slopes @ colour])
        design = (design * trust[:, None, None]).reshape(-1, len(terms))
        gram = design.T @ design
        gram[np.diag_indices(len(terms))] *= 1 + 1e-11
        coefficients = np.linalg.solve(gram, (target * trust[:, None]).ravel() @ design)
        coefficients[0] += level
        reach = min(radii.max() + 0.5, np.sqrt(len(centre)) + 4)
        return cls(variables, centre, whiten, reach, terms, coefficients)

    @property
    def cost(self) -> float:
        return len(self.terms)

    def __call__(self, natural: Floats, root: Floats, need: Need) -> tuple[Any, ...]:
        x = self.variables(natural, root)
        white = (x - self.centre) @ self.whiten
        radii = np.maximum(np.linalg.norm(white, axis=1, keepdims=True), self.reach)
        inside = white * (self.reach / radii)
        parts = spans(len(x), BATCH_CELLS // len(self.terms))
        value = np.concatenate(
            [_products(inside[p], self.terms) @ self.coefficients for p in parts]
        )
        value -= (radii[:, 0] ** 2 - self.reach**2) / 2
        if not need.gradient:
            return value, None, None
        slopes = _slopes(inside, self.terms) @ self.coefficients
        radial = np.vecdot(slopes, white)[:, None] * self.reach / radii**3 + 1
        slopes = slopes * (self.reach / radii) - white * radial * (radii > self.reach)
        return value, *self.variables.pullback(x, slopes @ self.whiten.T)


def _products(white: Floats, terms: Integers) -> Floats:
    """(point, term)."""
    padded = np.vstack([np.ones(len(white)), white.T])
    products = padded[terms[:, -1]]
    for factors in terms.T[:-1]:
        used = np.flatnonzero(factors)
        products[used] *= padded[factors[used]]
    return products.T


def _slopes(white: Floats, terms: Integers) -> Floats:
    """(point, variable, term)."""
    slopes, each = np.zeros((white.shape[1] + 1, len(terms), len(white))), np.arange(len(terms))
    for place, factors in enumerate(terms.T):
        slopes[factors, each] += _products(white, np.delete(terms, place, axis=1)).T
    return slopes[1:].transpose(2, 0, 1)
