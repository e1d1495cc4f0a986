"""The sampler's unconstrained coordinates for the top-level parameters.

Coefficients are free as they are, or as logs if their prior is confined to positive values. Of
cutpoints that must increase, one is free, and so is the log of each gap from there outwards.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtri_exp

from tallies.arrays import Floats, Integers
from tallies.regression.layout import Layout
from tallies.special.operators import Operator
from tallies.special.sums import log_complement

DIFFERENCE = 1e-6
LOG_ROOT_2PI = 0.9189385332046727


class Cutpoints(NamedTuple):
    """What the coordinates know of the cutpoints.

    Attributes:
        guess: A first estimate of each.
        counts: The number of ratings at each level.
        kept: Those that have a coordinate. Each of the others sits on a neighbour.
        weights: For each gap between those, the prior has a factor gap^(weight - 1). There are
            none if the cutpoints need no order.
    """

    guess: Floats
    counts: Floats
    kept: Integers
    weights: Floats


class Mapped(NamedTuple):
    """Natural vectors, each free coordinate's stretch, and the log Jacobian with its slopes."""

    natural: Floats
    stretch: Floats | None = None
    log_jacobian: Any = 0.0
    tilt: Any = 0.0


class FreeCoordinates:
    """natural = (each free coordinate, made positive where it must be) @ matrix."""

    def __init__(
        self, layout: Layout, positive: Collection[int], cutpoints: Cutpoints, with_jacobian: bool
    ) -> None:
        """`positive` lists constrained parameters. Without the Jacobian, modes are natural ones."""
        guess, counts, kept, weights = cutpoints
        self.coefficients = first = len(layout.names) - len(guess)
        self.size = first + len(kept)
        own = layout.own[np.append(np.arange(first), first + kept)]
        self.logged, self._from_natural = np.zeros(self.size, dtype=bool), own.copy()
        for index in positive:
            self.logged[index], self._from_natural[index] = True, layout.to_user[index]
        self._tilt = self.logged * 1.0
        # Gaps run outwards from the cutpoint that splits the data most evenly. An outer one may be
        # barely known, and would tie the rest to it along a curve.
        gaps = np.arange(len(weights))
        middle = np.abs(counts.cumsum()[kept] - counts.sum() / 2).argmin() if len(gaps) else 0
        at = first + gaps + (gaps >= middle)
        self._from_natural[at] = np.diff(own[first:], axis=0)[gaps]
        self.logged[at], self._tilt[at] = True, weights
        self._tilt *= with_jacobian

        is_empty = (counts[kept[gaps + 1]] == 0) & with_jacobian
        self._empty = at[is_empty]
        self.logged[self._empty], self._tilt[self._empty] = False, 0
        share = expit(guess[kept[gaps + 1]][is_empty])
        self._gaps = EmptyGaps(weights[is_empty], 1 / (counts.sum() * share * (1 - share) + 0.5))

        self._is_identity = self.size == own.shape[1] and not (len(kept) or self.logged.any())
        nearest = np.searchsorted(kept, np.arange(len(guess)), side="right").clip(1) - 1
        sources = np.append(np.arange(first), first + nearest)
        to_free = Operator(own).forward(self._from_natural)
        from_free = to_free if self._is_identity else np.linalg.inv(to_free)
        self.matrix = Operator(layout.embedding).back(from_free.T[:, sources])
        self._operator = Operator(self.matrix)

    def at(self, free: Floats) -> Mapped:
        if self._is_identity:
            return Mapped(free)
        stretch = np.exp(free * self.logged)
        values, log_jacobian = np.where(self.logged, stretch, free), free @ self._tilt
        tilt = self._tilt
        if len(empty := self._empty):
            tilt = np.tile(tilt, (len(free), 1))
            values[:, empty], stretch[:, empty], logs, tilt[:, empty] = self._gaps(free[:, empty])
            log_jacobian += logs.sum(axis=1)
        return Mapped(self._operator.back(values), stretch, log_jacobian, tilt)

    def pullback(self, slopes: Floats, mapped: Mapped) -> Floats:
        """Slopes in free coordinates, those of the log Jacobian included."""
        if mapped.stretch is None:
            return slopes
        return self._operator.forward(slopes) * mapped.stretch + mapped.tilt

    def jacobian(self, mapped: Mapped) -> Floats:
        """(free, natural), at one point."""
        return self.matrix if mapped.stretch is None else self.matrix * mapped.stretch.T

    def bend(self, slopes: Floats, free: Floats) -> Floats:
        """What the map's own curvature adds to the diagonal of a precision, at one point."""
        if self._is_identity:
            return np.zeros(self.size)
        here, beyond = self.pullback(slopes, self.at(np.array([free, free + DIFFERENCE])))
        return (here - beyond) / DIFFERENCE

    def free(self, natural: Floats) -> Floats:
        """The inverse of `at`, for one point, which is moved inside the constraints."""
        values = self._from_natural @ natural
        positive = np.where(values > 0, values, 0.1)
        values[self._empty] = self._gaps.inverse(positive[self._empty])
        return np.where(self.logged, np.log(positive), values)


class EmptyGaps(NamedTuple):
    """Coordinates x for the widths of levels that nobody chose.

    Such a width is about Gamma(weight) in its `unit`, and with a small weight its log has a very
    long tail beside a wall. The width g = -log(1 - Φ(x)^(1 / weight)) has nearly that distribution
    if x is standard normal.
    """

    weights: Floats
    unit: Floats

    def __call__(self, x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The widths and their slopes; the log of g^(weight - 1) dg/dx, and its slope."""
        log_cdf, power = log_ndtr(x), self.weights - 1
        log_root = np.maximum(log_cdf / self.weights, -600)
        by_log_root = np.exp(-x * x / 2 - LOG_ROOT_2PI - log_cdf) / self.weights
        g = -log_complement(log_root)
        slope = by_log_root * np.exp(log_root + g)
        log = power * (np.log(g) - log_root) + g - x * x / 2
        return self.unit * g, self.unit * slope, log, power * (slope / g - by_log_root) + slope - x

    def inverse(self, widths: Floats) -> Floats:
        return ndtri_exp(self.weights * log_complement(-widths / self.unit)).clip(-3, 3)
