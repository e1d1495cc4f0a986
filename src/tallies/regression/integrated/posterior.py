"""The log posterior of the top level and the covariances alone."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from tallies.arrays import Floats, consecutive
from tallies.inference.density import Need
from tallies.inference.mixing import Factor
from tallies.parallel.threads import quiet_map
from tallies.regression.density.blocks import add_up
from tallies.regression.density.packing import pack_local, pack_shared
from tallies.regression.density.posterior import Posterior
from tallies.regression.integrated.bundles import Bundle
from tallies.regression.integrated.quadrature import (
    Anchor,
    anchored,
    hermite_rule,
    inverse_root,
    log_likelihood,
)
from tallies.regression.layout import Layout
from tallies.regression.parameters import Parameters
from tallies.regression.priors.covariance import Covariance, added_variance
from tallies.regression.priors.terms import TermPriors


class Likelihood(Protocol):
    """A function of natural vectors and of F, a triangular root of the effects' covariance."""

    @property
    def cost(self) -> float:
        """See `Target.cost`."""

    def __call__(self, natural: Floats, root: Floats, need: Need) -> tuple[Any, ...]:
        """The value, and its slopes in both."""


@dataclass(frozen=True, eq=False)
class Integrated:
    """The `Likelihood` of some bundles, by a rule of `count` nodes for each effect.

    Attributes:
        weight: How many times as many groups they stand for.
        is_alone: Whether to keep to the calling thread, as a cluster's workers do.
    """

    layout: Layout
    bundles: Sequence[Bundle]
    count: int
    anchors: Sequence[Anchor | None] = ()
    _: KW_ONLY
    weight: float = 1.0
    is_alone: bool = False

    @property
    def cost(self) -> float:
        rule = hermite_rule(self.count, len(self.bundles[0].columns))
        return sum(each.weights.size for each in self.bundles) * (1 + len(rule.log_weights))

    def anchored_by(self, point: Parameters, root: Floats) -> Self:
        return replace(self, anchors=self.map(lambda each, old: anchored(each, point, root, old)))

    def __call__(self, natural: Floats, root: Floats, need: Need) -> tuple[Any, ...]:
        found = self.of(self.layout.parameters(natural), root, need)
        if need.rough and not all(np.isfinite(each).all() for each in found if each is not None):
            return self(natural, root, need._replace(rough=False))  # which overflows far later
        return tuple(None if each is None else self.weight * each for each in found)

    def of(self, top: Parameters, root: Floats, need: Need) -> tuple[Any, ...]:
        rule = hermite_rule(self.count, root.shape[1])
        return add_up(self.map(lambda b, anchor: log_likelihood(b, anchor, rule, top, root, need)))

    def map(self, function: Callable[..., Any]) -> list[Any]:
        """`function(bundle, anchor)` for each bundle."""
        anchors = self.anchors or [None] * len(self.bundles)
        fewest = len(anchors) + 1 if self.is_alone else 4
        return list(quiet_map(function, self.bundles, anchors, fewest=fewest))


@dataclass(frozen=True, eq=False)
class MarginalPosterior:
    """A `Target` whose points, and features, are the covariances' coordinates and the top level."""

    top: Posterior
    covariances: Sequence[Covariance]
    likelihood: Likelihood
    factor: Factor | None = None

    @cached_property
    def names(self) -> list[str]:
        return self.top.names + self._priors.names

    @property
    def cost(self) -> float:
        return self.likelihood.cost

    @property
    def hyper(self) -> int:
        return self._priors.size

    def arguments(self, points: Floats) -> tuple[Floats, Floats]:
        """Those of the likelihood."""
        natural = self.top.coordinates.at(points[:, self.hyper :]).natural
        return natural, self._root(self._priors.factors(points))

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        factors, coordinates = self._priors.factors(points), self.top.coordinates
        mapped, root = coordinates.at(free := points[:, self.hyper :]), self._root(factors)
        value, by_natural, by_root = self.likelihood(mapped.natural, root, need)
        variance = added_variance(self.covariances, factors)
        prior, prior_slopes, by_variance = self.top.prior(mapped.natural, need, variance)
        hyper = self._priors.density(points, factors, free, self.factor)
        if need.value:
            value = value + prior + mapped.log_jacobian + hyper.value
        if not need.gradient:
            return value, None
        by_factors = [
            each.from_frame.T @ _through_root(each, factor, root, by_root, at)
            for each, factor, at in zip(self.covariances, factors, self._columns, strict=True)
        ]
        by_free = coordinates.pullback(by_natural + prior_slopes, mapped) + hyper.by_free
        return value, np.hstack([hyper.pullback(by_factors, by_variance), by_free])

    def times(self, factor: Factor) -> MarginalPosterior:
        return replace(self, factor=factor)

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        natural = self.top.coordinates.at(points[:, self.hyper :]).natural
        shared = pack_shared(
            self.top.layout, natural, self.covariances, self._priors.factors(points)
        )
        return shared, pack_local((), len(points))

    def rebuilt(self, points: Floats) -> None:
        """These coordinates do not depend on where the posterior lies."""

    @cached_property
    def _priors(self) -> TermPriors:
        return TermPriors(self.covariances)

    @cached_property
    def _columns(self) -> list[slice]:
        return consecutive(each.width for each in self.covariances)

    def _root(self, factors: Sequence[Floats]) -> Floats:
        pairs = zip(self.covariances, factors, strict=True)
        return joint_root([each.from_frame @ factor for each, factor in pairs])


def joint_root(factors: Sequence[Floats]) -> Floats:
    """The lower triangular F of one or two effects, from each term's own factor."""
    if len(factors) > 1:
        return np.abs(np.concatenate(factors, axis=1)) * np.eye(len(factors))
    (factor,) = factors
    if factor.shape[1] == 1:
        return np.abs(factor)
    (a, b), (c, d) = factor.transpose(1, 2, 0)
    first = np.hypot(a, b)
    rows = [[first, 0 * first], [(a * c + b * d) / first, np.abs(a * d - b * c) / first]]
    return np.array(rows).transpose(2, 0, 1)


def _through_root(
    covariance: Covariance, factor: Floats, root: Floats, by_root: Floats, at: slice
) -> Floats:
    """Slopes in a term's own factor A, from those in the lower triangle of F.

    The likelihood depends on F Fᵀ = A Aᵀ alone. So with A = F R, its slopes are G R, where G fills
    in the upper triangle such that Fᵀ G is symmetric.
    """
    own, root, slopes = covariance.from_frame @ factor, root[:, at, at], by_root[:, at, at].copy()
    if covariance.width == 1:
        return slopes * np.sign(own)
    (f00, _), (f10, f11) = root.transpose(1, 2, 0)
    slopes[:, 0, 1] = (f11 * slopes[:, 1, 0] - f10 * slopes[:, 1, 1]) / f00
    return slopes @ inverse_root(root) @ own
