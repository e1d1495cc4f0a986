"""The log posterior of a model with group terms."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.inference import Whitening
from tallies.inference.target import GRADIENT, Need
from tallies.regression.groups.column import Tape
from tallies.regression.groups.covariance import Covariance
from tallies.regression.groups.elimination import Conditionals, eliminate
from tallies.regression.groups.order import Order
from tallies.regression.groups.quadratic import expand_around
from tallies.regression.posterior import Posterior

Steps = dict[tuple[int, int], tuple[Floats, Tape]]


class GroupPosterior:
    """A `Target` whose points are the covariances' coordinates, the top level, then each z.

    Correlated effects are built column by column: with L a term's Cholesky factor and n the
    innovations, column k has the prior mean Σ L_kl n_l over earlier l, and the sd L_kk.
    It reports what is shown, the natural vector and each L; and, as local, the effects.
    """

    def __init__(
        self,
        top: Posterior,
        covariances: Sequence[Covariance],
        rows: Rows,
        order: Order,
        conditionals: Conditionals,
    ) -> None:
        self.top, self.covariances, self.order = top, covariances, order
        self.rows, self.conditionals = rows, conditionals
        self.names = top.names + [name for each in covariances for name in each.names]
        self.cost = top.cost * (1 + len(covariances) / 2) + 2 * order.size
        edges = list(accumulate((len(each.names) for each in covariances), initial=0))
        self._covariance_spans = [slice(*edge) for edge in pairwise(edges)]
        self.hyper = edges[-1]
        self._top = slice(self.hyper, self.hyper + len(top.names))
        self._small = slice(order.top.start)
        self._z = {}
        for pairs, shift in [(order.small, self._top.stop), (order.large, self.hyper)]:
            for term, column in pairs:
                span = order.spans[term][column]
                self._z[term, column] = slice(span.start + shift, span.stop + shift)

    def factors(self, points: Floats) -> list[Floats]:
        pairs = zip(self.covariances, self._covariance_spans, strict=True)
        return [covariance.factor(points[:, span]) for covariance, span in pairs]

    def forward(self, points: Floats, factors: Sequence[Floats]) -> tuple[Floats, Steps]:
        """The values in their `Order`, and each column's innovations and tape."""
        order, conditionals = self.order, self.conditionals
        values = np.empty((len(points), order.size))
        steps: Steps = {}

        def build(pairs: Sequence[tuple[int, int]]) -> None:
            for term, k in pairs:
                row = factors[term][:, k]
                mean = sum(row[:, i, None] * steps[term, i][0] for i in range(k)) if k else None
                z = points[:, self._z[term, k]]
                steps[term, k] = conditionals.columns[term, k].forward(
                    values, z, row[:, k : k + 1], mean
                )

        build(order.small)
        centre = conditionals.top_mean - values[:, self._small] @ conditionals.shear
        values[:, order.top] = centre + points[:, self._top]
        build(order.large)
        return values, steps

    def whitening(self, hyper: Floats, precision: Floats) -> Whitening:
        """The normal approximation, given the centre and precision of the covariances."""
        joint = np.zeros((self._top.stop, self._top.stop))
        joint[: self.hyper, : self.hyper] = precision
        joint[self._top, self._top] = self.conditionals.top_precision
        return Whitening.from_precision(np.append(hyper, np.zeros(self.order.size)), joint)

    def rebuilt(self, points: Floats) -> tuple["GroupPosterior", Whitening]:
        """Coordinates from an expansion at the mean of some draws, with their mean gradient.

        They beat those from the mode where the likelihood is far from quadratic, as it is for
        groups of few binary rows, or of only zeros.
        """
        order, factors = self.order, self.factors(points)
        values = self.forward(points, factors)[0]
        _, by_top, by_effect = self.top.given(order.effects(values), values[:, order.top], GRADIENT)
        gradient = order.fill(np.empty_like(values), by_top, by_effect).mean(axis=0)
        quadratic = expand_around(values.mean(axis=0), self.top, self.rows, order)
        quadratic = replace(quadratic, gradient=gradient)
        sds = [np.median(np.linalg.norm(factor, axis=2), axis=0) for factor in factors]
        conditionals = eliminate(quadratic, order, sds)
        posterior = GroupPosterior(self.top, self.covariances, self.rows, order, conditionals)
        hyper = points[:, : self.hyper]
        return posterior, posterior.whitening(hyper.mean(axis=0), np.diag(1 / hyper.var(axis=0)))

    def top_moments(self, whitening: Whitening) -> tuple[Floats, Floats]:
        """The top level's mean, and a factor of its covariance, at the centre's covariances."""
        moved = np.arange(self.hyper, self.hyper + self.order.top.stop)
        white = np.zeros((1 + len(moved), len(whitening.centre)))
        white[1 + np.arange(len(moved)), moved] = 1
        points = whitening.points(white)
        points[:, : self.hyper] = points[0, : self.hyper]
        top = self.forward(points, self.factors(points))[0][:, self.order.top]
        return top[0], (top[1:] - top[0]).T

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        order, columns = self.order, self.conditionals.columns
        factors = self.factors(points)
        values, steps = self.forward(points, factors)
        value, by_top, by_effect = self.top.given(order.effects(values), values[:, order.top], need)
        parts = zip(self.covariances, self._covariance_spans, factors, strict=True)
        priors = [covariance.prior(points[:, span], factor) for covariance, span, factor in parts]
        if need.value:
            value += sum(prior for prior, _ in priors)
            value += sum(columns[pair].log_density(tape) for pair, (_, tape) in steps.items())
        if not need.gradient:
            return value, None
        slopes = order.fill(np.empty_like(values), by_top, by_effect)
        gradient, by_factor = self._pullback(slopes, factors, steps)
        for span, (_, pullback), slope in zip(
            self._covariance_spans, priors, by_factor, strict=True
        ):
            gradient[:, span] = pullback(slope)
        return value, gradient

    def _pullback(
        self, slopes: Floats, factors: Sequence[Floats], steps: Steps
    ) -> tuple[Floats, list[Floats]]:
        """`forward` in reverse: from slopes in the values to those in the point and in each L."""
        order, conditionals = self.order, self.conditionals
        gradient = np.empty((len(slopes), self.hyper + order.size))
        by_factor = [np.zeros(factor.shape) for factor in factors]
        by_innovation: dict[tuple[int, int], Floats] = {}

        def unbuild(pairs: Sequence[tuple[int, int]]) -> None:
            for term, k in reversed(pairs):
                column, later = conditionals.columns[term, k], by_innovation.get((term, k))
                by_z, by_sd, by_mean = column.pullback(steps[term, k][1], slopes, later, k > 0)
                gradient[:, self._z[term, k]], by_factor[term][:, k, k] = by_z, by_sd
                for i in range(k):
                    by_factor[term][:, k, i] = np.vecdot(by_mean, steps[term, i][0])
                    through_mean = factors[term][:, k, i, None] * by_mean
                    by_innovation[term, i] = by_innovation.get((term, i), 0) + through_mean

        unbuild(order.large)
        gradient[:, self._top] = by_top = slopes[:, order.top]
        slopes[:, self._small] -= by_top @ conditionals.shear.T
        unbuild(order.small)
        return gradient, by_factor

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        factors = self.factors(points)
        values = self.forward(points, factors)[0]
        shown, natural = np.hsplit(
            self.top.report(values[:, self.order.top])[0], [len(self.top.names)]
        )
        spreads = [
            each.shown(factor) for each, factor in zip(self.covariances, factors, strict=True)
        ]
        shared = [
            shown,
            *spreads,
            natural,
            *(factor.reshape(len(points), -1) for factor in factors),
        ]
        effects = [term.reshape(len(points), -1) for term in self.order.effects(values)]
        return np.hstack(shared), np.hstack(effects)
