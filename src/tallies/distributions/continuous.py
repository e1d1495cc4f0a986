"""Distributions with a density."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from tallies.arrays import Booleans, Floats, frozen
from tallies.distributions import checks
from tallies.distributions.base import Distribution, Pieces, outside_tail, quietly
from tallies.distributions.regions import densest_region, highest_point
from tallies.special.patching import everywhere
from tallies.special.roots import first_float

# Tail probabilities from 1/2 to 1e-300, close together where the mass is.
LADDER = expit(-np.r_[0:8:0.5, 8:20:1.5, 20:44:4, 44 * 1.32 ** np.arange(11)])
_LARGEST = float(np.finfo(float).max)


class Continuous(Distribution):
    """A distribution with a density."""

    def pdf(self, x: ArrayLike) -> Floats:
        """The density."""
        with quietly():
            return np.exp(self.logpdf(x))

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log of the density."""
        x = self._points(x)
        lowest, highest = self.support()
        inside = (x >= lowest) & (x <= highest) & (np.abs(x) < np.inf)
        with quietly():
            if everywhere(inside):
                return self._log_density(x)[()]
            density = self._log_density(np.where(inside, x, self._interior()))
        return np.where(inside, density, np.where(np.isnan(x), np.nan, -np.inf))[()]

    def mode(self) -> Floats:
        """The point of highest density."""
        self._require_single("mode")
        return highest_point(self)

    def hdi(self, mass: float = 0.95) -> Pieces:
        """The smallest region that holds `mass`, as a list of `(lower, upper)` pieces."""
        self._require_single("hdi")
        return densest_region(self, checks.mass(mass))

    @cached_property
    def knots(self) -> Floats:
        """Rising points that span the mass, between which the density is smooth and simple.

        Quadrature, searches and figures build their grids on them.
        """
        self._require_single("This")
        points = np.concatenate([self._landmarks(), self.support()])
        return frozen(np.unique(points[np.abs(points) < 1e300]))

    def _landmarks(self) -> Floats:
        return np.concatenate([self.ppf(LADDER), self.isf(LADDER[1:]), self._approaches()])

    def _approaches(self) -> Floats:
        """Points that close in on the ends of the support by thirds, as a pole there needs."""
        bulk = np.array(self.interval(1 - 1e-14))
        points = [np.empty(0)]
        for end, inwards in zip(self.support(), (1, -1), strict=True):
            if abs(end) < np.inf:
                near, far = np.log(
                    np.sort(abs(bulk - end)).clip(max(1e-300, np.spacing(end)), 1e300)
                )
                points.append(end + inwards * np.exp(np.arange(near, far, np.log(3))))
        return np.concatenate(points)

    def _interior(self) -> float:
        """Some point inside the support, to stand in for arguments that are not."""
        lowest, highest = self.support()
        if highest - lowest < np.inf:
            return (lowest + highest) / 2
        return min(max(0.0, lowest + 1), highest - 1)

    def _log_probability(self, x: ArrayLike, upper: bool) -> Floats:
        x = self._points(x)
        lowest, highest = self.support()
        inside = (x > lowest) & (x < highest)
        with quietly():
            if everywhere(inside):
                return self._log_tail(x, upper)[()]
            tail = self._log_tail(np.where(inside, x, self._interior()), upper)
        return np.where(inside, tail, outside_tail(x, x <= lowest, upper))[()]

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        """Each quantile is found from its nearer end, where the tail has all its digits."""
        far = tail > 0.5
        if not far.any():
            return self._near_quantile(tail, upper)
        if far.all():
            return self._near_quantile(1 - tail, not upper)
        if self.batch_shape:
            near = np.minimum(tail, 1 - tail)
            return np.where(
                far, self._near_quantile(near, not upper), self._near_quantile(near, upper)
            )
        points = np.empty(tail.shape)
        points[~far] = self._near_quantile(tail[~far], upper)
        points[far] = self._near_quantile(1 - tail[far], not upper)
        return points

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        """The quantile for a tail of at most 1/2: by bisection, unless a subclass knows better."""
        target = self._each(np.log(tail))

        def reached(x: Floats) -> Booleans:
            log_tail = self._log_probability(x, upper)
            return log_tail <= target if upper else log_tail >= target

        lowest, highest = np.clip(self.support(), -_LARGEST, _LARGEST)
        return first_float(reached, np.full(target.shape, lowest), np.full(target.shape, highest))


class Prior(Continuous):
    """A continuous distribution that can be the prior of a regression's parameter."""

    @abstractmethod
    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        """The log density up to a constant, and its derivative, for x inside the support.

        Nothing is checked: this is the sampler's inner loop.
        """


class Symmetric(Prior):
    """A prior on the whole line that is symmetric about its peak at `loc`."""

    loc: Floats

    def support(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def mean(self) -> Floats:
        return self.mode()

    def mode(self) -> Floats:
        return self._each(self.loc)
