"""The coordinates of all the terms' priors, side by side at the start of a point."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats, consecutive
from tallies.inference.mixing import Factor
from tallies.regression.priors.hyperprior import TermPrior


class Hyperdensity(NamedTuple):
    """The log prior of those coordinates, with any log factor that gives a mode its part.

    Attributes:
        by_free: Its slopes in the top level.
        pullback: From the rest's slopes in each factor and in `added_variance`, to the whole
            gradient in those coordinates.
    """

    value: Any
    by_free: Any
    pullback: Callable[[Sequence[Floats], Floats | None], Floats]


class TermPriors:
    """Some terms' priors, and the `spans` of their coordinates, which number `size`."""

    def __init__(self, priors: Sequence[TermPrior]) -> None:
        self._priors, self.size = priors, sum(each.size for each in priors)
        self.spans = consecutive(each.size for each in priors)
        self.names = [name for each in priors for name in each.names]

    def factors(self, points: Floats) -> list[Floats]:
        pairs = zip(self._priors, self.spans, strict=True)
        return [prior.factor(points[:, span]) for prior, span in pairs]

    def density(
        self, points: Floats, factors: Sequence[Floats], free: Floats, part: Factor | None
    ) -> Hyperdensity:
        """`part` is a function of these coordinates and of the top level's, which are `free`."""
        terms = list(zip(self._priors, self.spans, factors, strict=True))
        found = [prior.prior(points[:, span], factor) for prior, span, factor in terms]
        value, by_own, by_free = sum(each for each, _ in found), np.zeros(1), np.zeros(1)
        if part:
            log, slopes = part(np.hstack([points[:, : self.size], free]))
            value, (by_own, by_free) = value + log, np.hsplit(slopes, [self.size])

        def pullback(by_factors: Sequence[Floats], by_variance: Floats | None) -> Floats:
            gradient = []
            for (prior, _, factor), (_, back), slopes in zip(terms, found, by_factors, strict=True):
                if by_variance is not None:
                    slopes += by_variance[:, None, None] * prior.variance_slopes(factor)
                gradient.append(back(slopes))
            return np.concatenate(gradient, axis=1) + by_own

        return Hyperdensity(value, by_free, pullback)
