"""Coordinates in which a whole linear predictor grows with the sd of a series or a map.

Where each value has one yes or no, or one rating, the rows show only ratios to the latent noise,
of which the term is a part. Its sd then has a long tail, along which every coefficient, cutpoint
and effect grows in proportion. So the conditionals work in a unit of

    κ = √((noise + the term's variance) / (noise + its estimate)),

in which that sd is bounded and the likelihood hardly changes. A normal prior keeps its form in any
unit, so every κ gives the exact posterior.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats
from tallies.regression.density.posterior import Posterior
from tallies.regression.latent.conditionals import Conditionals
from tallies.regression.latent.order import Order
from tallies.regression.priors.hyperprior import TermPrior


class InflatedTape(NamedTuple):
    """`factors` are those in the unit κ, which `shrinks` have made them. `log` is that of κ."""

    inner: Any
    total: Floats
    log: Floats
    shrinks: list[Floats]
    factors: list[Floats]
    stretch: Floats
    values: Floats


class Inflated:
    """`Conditionals` whose values are multiplied by κ, in the block of predictors of one term."""

    def __init__(
        self,
        inner: Conditionals | Inflated,
        order: Order,
        top: Posterior,
        priors: Sequence[TermPrior],
        factors: Sequence[Floats],
        term: int,
        noise: float,
    ) -> None:
        """`factors` are those of the estimate. A series' or a map's ends with its variance."""
        self._inner, self._term, self._noise = inner, term, noise
        self._estimate = noise + factors[term][0, -1]
        blocks = [top.layout.block(prior.term.loadings) for prior in priors]
        own, logged = top.blocks_of_predictors == blocks[term], top.coordinates.logged
        self._grows, self._shifts = np.zeros((2, order.size))  # a log grows by a shift
        self._grows[order.top], self._shifts[order.top] = own & ~logged, own & logged
        self._count = self._grows.sum()  # the effects' Jacobian is in their prior
        self._degrees: list[Any] = [0] * len(priors)
        for (at, column), part in order.parts.items():
            if blocks[at] == blocks[term] and (at, column) in order.random:
                self._grows[order.spans[at][column]] = 1
                self._degrees[at] = part.degrees(factors[at].shape[-1])

    def forward(
        self, top: Floats, z: Floats, factors: Sequence[Floats]
    ) -> tuple[Floats, InflatedTape]:
        total = self._noise + factors[self._term][:, :, -1]
        log = np.log(total / self._estimate) / 2
        shrinks = [np.exp(-log[..., None] * degrees) for degrees in self._degrees]
        inner = [factor * shrink for factor, shrink in zip(factors, shrinks, strict=True)]
        values, tape = self._inner.forward(top, z, inner)
        stretch = np.where(self._grows, np.exp(log), 1)
        values = values * stretch + log * self._shifts
        return values, InflatedTape(tape, total, log, shrinks, inner, stretch, values)

    def log_density(self, tape: InflatedTape) -> Floats:
        return self._inner.log_density(tape.inner) + self._count * tape.log[:, 0]

    def pullback(
        self, slopes: Floats, factors: Sequence[Floats], tape: InflatedTape
    ) -> tuple[Floats, list[Floats], list[Floats]]:
        by_log = self._count + (slopes * tape.values) @ self._grows + slopes @ self._shifts
        by_top, by_z, found = self._inner.pullback(slopes * tape.stretch, tape.factors, tape.inner)
        for own, factor, degrees in zip(found, tape.factors, self._degrees, strict=True):
            by_log -= (own * factor * degrees).sum(axis=(1, 2))
        by_factors = [own * shrink for own, shrink in zip(found, tape.shrinks, strict=True)]
        by_factors[self._term][:, 0, -1] += by_log / tape.total[:, 0] / 2
        return by_top, by_z, by_factors
