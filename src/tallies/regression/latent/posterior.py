"""The log posterior of a model with group terms, or other terms with a prior of their own."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from tallies.arrays import Floats, times
from tallies.design import Rows
from tallies.inference import Whitening
from tallies.inference.density import GRADIENT, VALUE, Density, Need
from tallies.inference.mixing import Factor
from tallies.inference.mode import covariance_factor
from tallies.regression.density.packing import pack_local, pack_shared
from tallies.regression.density.posterior import Posterior
from tallies.regression.latent.conditionals import Conditionals
from tallies.regression.latent.dilution import FAR, Dilution
from tallies.regression.latent.elimination import eliminate
from tallies.regression.latent.funnel import (
    Funnel,
    measure_drift,
    measure_ridge,
    measure_widths,
    mode_along,
    normal_probes,
)
from tallies.regression.latent.inflation import Inflated
from tallies.regression.latent.markov import MarkovPart
from tallies.regression.latent.order import Order
from tallies.regression.latent.quadratic import Quadratic, expand_around
from tallies.regression.latent.spectral import SpectralPart
from tallies.regression.priors.covariance import added_variance
from tallies.regression.priors.hyperprior import Hyperprior, TermPrior
from tallies.regression.priors.terms import TermPriors

NUDGE = 0.1  # sds
WIDE = 4  # times a link's noise: the variance at which a term's unit starts to follow its sd
COLUMN_OVERHEAD, INDEX_WORK, CACHED_VALUES = 4, 2000, 10  # from timings of batches of 1 to 32
CELLS_PER_ROW, CELLS_PER_BATCH = 400, 150_000  # likewise, for the cells of a dense matrix


class GroupPosterior:
    """A `Target` whose points are the covariances' coordinates, the top level, then each z.

    Its coordinates are built around one estimate of everything, and are exact whatever that is.
    Its features are the covariances' coordinates and the values of the top level.

    Attributes:
        hyper: The number of the covariances' coordinates.
        estimate: The values around which the coordinates were built.
        variance: What the group terms add to that of the linear predictor, at the estimate.
    """

    _factor: Factor | None = None
    _funnels: tuple[Funnel, ...] = ()  # a point passes through the last one first

    def __init__(
        self,
        top: Posterior,
        covariances: Sequence[TermPrior],
        rows: Rows,
        hyper: Floats,
        free: Floats,
        effects: Sequence[Floats],
        slopes: tuple[Floats, list[Floats]] | None = None,
    ) -> None:
        """`hyper`, `free` and `effects` (column, group) are the estimate.

        `slopes` stand in for the gradient there: some draws' own, as `Posterior.given` has them.
        """
        self._rows = rows
        self.top, self.covariances, self.hyper = top, covariances, len(hyper)
        self._priors = TermPriors(covariances)
        self.names = top.names + self._priors.names
        self._top = slice(len(hyper), len(hyper) + len(free))

        stacked = self._priors.factors(hyper[None])
        self.variance = float(np.sum(added_variance(covariances, stacked)))
        factors = [factor[0] for factor in stacked]
        self._relative = [each.frames(x)[1] for each, x in zip(covariances, factors, strict=True)]
        self.order = Order(covariances, factors, len(free))
        self.estimate = self.order.values(free, effects)
        quadratic = expand_around(self.estimate, top, rows, self.order, self.variance)
        if slopes is not None:
            quadratic = replace(quadratic, gradient=self.order.slopes(*slopes).mean(axis=0))
        self._dilution = self._dilute(quadratic)
        self.conditionals = eliminate(quadratic, self.order)
        self._map: Conditionals | Inflated = self.conditionals
        self._factors = factors
        self.cost = self._cost()

    def at_zero(self, hyper: Floats) -> Floats:
        """The points with these covariances, at which all else is at its conditional mode."""
        return np.hstack([hyper, np.zeros((len(hyper), self.order.coordinates))])

    def values(self, points: Floats) -> Floats:
        points = self._moved(points)
        return self._forward(points, self._priors.factors(points))[0]

    def whitening(self, hyper: Floats, precision: Floats) -> Whitening:
        """The normal approximation, given the centre and precision of the covariances.

        This settles the coordinates, by measuring each `Funnel` there.
        """
        joint = np.zeros((self._top.stop, self._top.stop))
        joint[: self.hyper, : self.hyper] = precision
        joint[self._top, self._top] = self.conditionals.top_precision
        centre = self.at_zero(hyper[None])[0]
        self._map, self._funnels = self.conditionals, ()
        if spread := self._spread():
            # The search's spread suits the values at their own mode, and so is too small.
            free = np.r_[: self.hyper, spread]
            centre[free] = mode_along(self.density, centre, free)[0]
            self._funnels = (measure_ridge(self.density, centre, spread[0], free[:-1]),)
            centre[free], found = mode_along(self.density, centre, free)
            joint[free] = joint[:, free] = 0
            joint[np.ix_(free, free)] = found
        if widths := self._widths_around(centre):
            self._funnels += (widths,)
        whitening = Whitening.from_precision(centre, joint)
        for term, prior in enumerate(self.covariances):
            is_series_or_map = isinstance(self.order.parts[term, 0], MarkovPart | SpectralPart)
            if is_series_or_map and isinstance(prior, Hyperprior) and prior.noise:
                self._inflate(term, prior, whitening)
        return whitening

    def rebuilt(self, points: Floats) -> tuple[GroupPosterior, Whitening] | None:
        """Coordinates around the mean of some draws.

        With many groups of a few binary rows the mode has far too small an sd, and coordinates
        built there tie every effect to it. With few groups the mode serves better. So it does
        for a diluted series or map, which must be expanded where its likelihood is narrowest.
        """
        is_inflated = self._map is not self.conditionals
        if is_inflated or all(self.order.parts[pair].dilution for pair in self.order.large):
            return None
        values, hyper = self.values(points), self._moved(points)[:, : self.hyper]
        free, effects = values[:, self.order.top], self.order.effects(values)
        slopes = self.top.given(effects, free, GRADIENT, self.variance)[1:3]
        means = hyper.mean(axis=0), free.mean(axis=0), [term.mean(axis=0) for term in effects]
        posterior = GroupPosterior(self.top, self.covariances, self._rows, *means, slopes)
        return posterior, posterior.whitening(means[0], np.diag(1 / hyper.var(axis=0)))

    def feature_moments(self, whitening: Whitening) -> tuple[Floats, Floats]:
        """The features' mean, and a factor of their covariance, to first order."""
        axes = self.hyper + self.order.top.stop - self.order.size + self.order.coordinates
        points = whitening.points(NUDGE * np.eye(1 + axes, len(whitening.centre), -1))
        hyper = self._moved(points)[:, : self.hyper]
        features = np.hstack([hyper, self.values(points)[:, self.order.top]])
        return features[0], (features[1:] - features[0]).T / NUDGE

    def times(self, factor: Factor) -> GroupPosterior:
        product = copy(self)
        product._factor = factor
        return product

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        density: Density = self._density
        for funnel in self._funnels:
            density = funnel.pull(density)
        return density(points, need)

    def _density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        order, factors = self.order, self._priors.factors(points)
        values, tapes, relative = self._forward(points, factors)
        free, variance = values[:, order.top], added_variance(self.covariances, factors)
        value, by_top, by_effect, by_variance = self.top.given(
            order.effects(values), free, need, variance
        )
        hyper = self._priors.density(points, factors, free, self._factor)
        if need.value:
            value += self._map.log_density(tapes) + hyper.value
        if not need.gradient:
            return value, None
        slopes = order.slopes(by_top + hyper.by_free, by_effect)
        by_top, by_z, by_relative = self._map.pullback(slopes, relative, tapes)
        by_factors = [times(a.T, b) for a, b in zip(self._relative, by_relative, strict=True)]
        return value, np.hstack([hyper.pullback(by_factors, by_variance), by_top, *by_z])

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        factors, values = self._priors.factors(self._moved(points)), self.values(points)
        natural = self.top.coordinates.at(values[:, self.order.top]).natural
        shared = pack_shared(self.top.layout, natural, self.covariances, factors)
        return shared, pack_local(self.order.effects(values), len(points))

    def _dilute(self, quadratic: Quadratic) -> Dilution | None:
        """Tell each series and map how its information changes with the extra spread."""
        order, layout, dilution = self.order, self.top.layout, None
        parts = [order.parts[pair] for pair in order.large]
        spreads = [
            order.top.start + at
            for at, name in enumerate(layout.names)
            if name.is_intercept and layout.predictors[name.predictor].governs == "spread"
        ]
        if not spreads or all(part.is_independent for part in parts):
            return None
        source = spreads[0]
        moves = np.outer([-FAR, FAR], np.arange(order.size) == source)
        below, above = (
            expand_around(values, self.top, self._rows, order, self.variance).diagonals
            for values in self.estimate + moves
        )
        for part, *found in zip(parts, quadratic.diagonals, below, above, strict=True):
            if not part.is_independent:
                dilution = part.dilution = Dilution.of(source, self.estimate[source], *found)
        return dilution

    def _inflate(self, term: int, prior: Hyperprior, whitening: Whitening) -> None:
        """Let the unit follow this term's sd, unless its rows fix its values on their own scale.

        That is judged at a wide sd, where the mean log density of normal points falls short of the
        sd's marginal by their misfit. A walk gets there only if it already outweighs the noise.
        """
        variance, wide = self._factors[term][0, -1], WIDE * prior.noise
        if not (prior.term.is_noise or variance > prior.noise):
            return
        driver, plain = self._priors.spans[term].start, self._map
        white = normal_probes(2, len(whitening.centre))
        white[:, : self.hyper] = 0
        points = whitening.points(white)
        points[:, driver] += max(np.log(wide / variance) / 2, 1)
        before = self.density(points, VALUE)[0].mean()
        frame = self.order, self.top, self.covariances, self._factors
        self._map = Inflated(plain, *frame, term, wide)
        if self.density(points, VALUE)[0].mean() > before:
            widths = 1 / np.linalg.norm(np.linalg.inv(whitening.factor), axis=0)
            self._funnels += (measure_drift(self.density, whitening.centre, driver, widths),)
        else:
            self._map = plain

    def _spread(self) -> list[int]:
        """The place in a point of the spread that dilutes, if one does."""
        return [self.hyper + self._dilution.source - self.order.top.start] if self._dilution else []

    def _widths_around(self, centre: Floats) -> Funnel | None:
        """It is driven by the spread and a map's share, and stretches the rest of the core."""
        order, spread = self.order, self._spread()
        maps = [term for (term, _), part in order.parts.items() if isinstance(part, SpectralPart)]
        drivers = spread + [self._priors.spans[term].stop - 1 for term in maps[:1]]
        if not drivers:
            return None
        small = max((order.without_top[pair].stop for pair in order.small), default=0)
        places = np.setdiff1d(np.arange(self.hyper, self._top.stop + small), spread)
        top, root = places[places < self._top.stop] - self.hyper, np.eye(len(places))
        if len(top):
            precision = self.conditionals.top_precision[np.ix_(top, top)]
            root[: len(top), : len(top)] = covariance_factor(precision).T
        return measure_widths(self.density, centre, drivers, places, root) if len(places) else None

    def _moved(self, points: Floats) -> Floats:
        for funnel in reversed(self._funnels):
            points = funnel.forward(points)[0]
        return points

    def _cost(self) -> float:
        """Every column adds to a batch's overhead, and its indices are read once for all points.

        Very many values take up memory, which keeps their batches small.
        """
        work = self.top.cost * (1 + len(self.covariances) / 2) + 2 * self.order.size
        overhead = COLUMN_OVERHEAD * (1 + len(self.order.parts)) + work / INDEX_WORK
        cells = sum(part.cells for part in self.order.parts.values())
        work, overhead = work + cells / CELLS_PER_ROW, overhead + cells / CELLS_PER_BATCH
        return work / overhead + self.order.size / CACHED_VALUES

    def _forward(self, points: Floats, factors: list[Floats]) -> tuple[Floats, Any, list[Floats]]:
        relative = list(map(times, self._relative, factors, strict=False))
        top, z = points[:, self._top], points[:, self._top.stop :]
        values, tapes = self._map.forward(top, z, relative)
        return values, tapes, relative
