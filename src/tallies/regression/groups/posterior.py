"""The log posterior of a model with group terms."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.inference import Whitening
from tallies.inference.target import Need
from tallies.regression.groups.conditionals import Steps
from tallies.regression.groups.covariance import Covariance, reported
from tallies.regression.groups.elimination import eliminate
from tallies.regression.groups.order import Order, times
from tallies.regression.groups.quadratic import expand_around
from tallies.regression.posterior import Posterior


class GroupPosterior:
    """A `Target` whose points are the covariances' coordinates, the top level, then each z.

    Its coordinates are built around one estimate of everything, and are exact whatever that is.
    It reports as `reported` does; and, as local, the effects.

    Attributes:
        hyper: The number of the covariances' coordinates.
        estimate: The values around which the coordinates were built.
    """

    def __init__(
        self,
        top: Posterior,
        covariances: Sequence[Covariance],
        rows: Rows,
        hyper: Floats,
        free: Floats,
        effects: Sequence[Floats],
    ) -> None:
        """`hyper`, `free` and `effects` (column, group) are the estimate."""
        self.top, self.covariances, self.hyper = top, covariances, len(hyper)
        self.names = top.names + [name for each in covariances for name in each.names]
        edges = accumulate((len(each.names) for each in covariances), initial=0)
        self._spans = [slice(*edge) for edge in pairwise(edges)]
        self._top = slice(len(hyper), len(hyper) + len(free))

        factors = [factor[0] for factor in self._factors(hyper[None])]
        self._relative = [np.linalg.inv(factor) for factor in factors]
        bases = [
            each.from_frame @ factor for each, factor in zip(covariances, factors, strict=True)
        ]
        self.order = Order([each.term for each in covariances], bases, len(free))
        self.estimate = self.order.values(free, effects)
        self.conditionals = eliminate(
            expand_around(self.estimate, top, rows, self.order), self.order
        )
        self.cost = top.cost * (1 + len(covariances) / 2) + 2 * self.order.size

    def at_zero(self, hyper: Floats) -> Floats:
        """The points with these covariances, at which all else is at its conditional mode."""
        return np.hstack([hyper, np.zeros((len(hyper), self.order.size))])

    def values(self, points: Floats) -> Floats:
        return self._forward(points, self._factors(points))[0]

    def whitening(self, hyper: Floats, precision: Floats) -> Whitening:
        """The normal approximation, given the centre and precision of the covariances."""
        joint = np.zeros((self._top.stop, self._top.stop))
        joint[: self.hyper, : self.hyper] = precision
        joint[self._top, self._top] = self.conditionals.top_precision
        return Whitening.from_precision(self.at_zero(hyper[None])[0], joint)

    def top_moments(self, whitening: Whitening) -> tuple[Floats, Floats]:
        """The top level's mean, and a factor of its covariance, at the centre's covariances."""
        moved = np.eye(1 + self.order.top.stop, len(whitening.centre), self.hyper - 1)
        moved[0] = 0
        top = self.values(whitening.points(moved))[:, self.order.top]
        return top[0], (top[1:] - top[0]).T

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        order, factors = self.order, self._factors(points)
        values, steps, relative = self._forward(points, factors)
        value, by_top, by_effect = self.top.given(order.effects(values), values[:, order.top], need)
        parts = zip(self.covariances, self._spans, factors, strict=True)
        priors = [covariance.prior(points[:, span], factor) for covariance, span, factor in parts]
        if need.value:
            value += self.conditionals.log_density(steps) + sum(prior for prior, _ in priors)
        if not need.gradient:
            return value, None
        slopes = order.slopes(by_top, by_effect)
        by_top, by_z, by_relative = self.conditionals.pullback(slopes, relative, steps)
        by_hyper = [
            pullback(times(inverse.T, slope))
            for (_, pullback), inverse, slope in zip(
                priors, self._relative, by_relative, strict=True
            )
        ]
        return value, np.concatenate([*by_hyper, by_top, by_z], axis=1)

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        factors = self._factors(points)
        values = self._forward(points, factors)[0]
        top = self.top.report(values[:, self.order.top])[0]
        effects = [term.reshape(len(points), -1) for term in self.order.effects(values)]
        return reported(top, len(self.top.names), self.covariances, factors), np.hstack(effects)

    def _factors(self, points: Floats) -> list[Floats]:
        pairs = zip(self.covariances, self._spans, strict=True)
        return [covariance.factor(points[:, span]) for covariance, span in pairs]

    def _forward(self, points: Floats, factors: list[Floats]) -> tuple[Floats, Steps, list[Floats]]:
        relative = list(map(times, self._relative, factors))
        top, z = points[:, self._top], points[:, self._top.stop :]
        return *self.conditionals.forward(top, z, relative), relative
