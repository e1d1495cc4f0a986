"""Where a `Continuous` is highest: its peak, and the smallest region that holds a given mass."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats
from tallies.distributions.base import Pieces, quietly
from tallies.special.roots import find_root

_NEWTON_STEPS = 10
_ZOOM = np.linspace(0, 1, 65)
_HIGHEST_LOG = 1e4  # stands for a pole or, negated, for zero density
_FLAT_TILT = 1e-6  # breaks ties along a flat stretch in favour of the middle


class WithDensity(Protocol):
    """What these searches need of a `Continuous`, which calls them."""

    @property
    def knots(self) -> Floats: ...
    def support(self) -> tuple[Any, Any]: ...
    def logpdf(self, x: ArrayLike) -> Floats: ...
    def cdf(self, x: ArrayLike) -> Floats: ...
    def ppf(self, q: ArrayLike) -> Floats: ...


def subdivided(knots: Floats, parts: int) -> Floats:
    """The knots, with each gap cut into equal parts."""
    inner = knots[:-1, None] + np.diff(knots)[:, None] * (np.arange(parts) / parts)
    return np.unique(np.append(inner, knots[-1]))


def highest_point(distribution: WithDensity) -> Floats:
    """The mode, by zooming in on the best point of a grid."""
    grid = subdivided(distribution.knots, 2)
    for _ in range(12):
        heights = distribution.logpdf(grid)
        best = int(heights.argmax())
        if heights[best] == np.inf:
            break
        for end in (0, -1):
            if grid[end] in distribution.support() and heights[end] > heights[best] - 1e-12:
                return grid[end]
        around = slice(max(best - 1, 0), best + 2)
        x, y = grid[around], heights[around]
        if np.unique(x).size == 3 and 0 < y[1] - y[0] < 1e-6 and 0 <= y[1] - y[2] < 1e-6:
            # Closer in, heights differ by rounding alone; a parabola's vertex does not mind.
            (left, right), (rise, fall) = np.diff(x), np.diff(y) / np.diff(x)
            return x[1] + (rise * right + fall * left) / (2 * (rise - fall))
        if x[0] == x[-1]:
            break
        grid, best = x[0] + (x[-1] - x[0]) * _ZOOM, _ZOOM.size // 2
    return grid[best]


def densest_region(distribution: WithDensity, mass: float) -> Pieces:
    """The points whose density is above the level at which they hold `mass`."""
    grid = np.union1d(subdivided(distribution.knots, 2), highest_point(distribution))
    pieces = _level_set(distribution, distribution.logpdf, grid, mass)
    if abs(_mass_of(distribution, pieces) - mass) < 1e-9:
        return pieces
    lower, middle, upper = distribution.ppf([0.25, 0.5, 0.75])

    def tilted(x: Floats) -> Floats:
        return distribution.logpdf(x) - _FLAT_TILT * np.log1p(abs(x - middle) / (upper - lower))

    with quietly():
        other = _level_set(distribution, tilted, grid, mass)
    return min(pieces, other, key=lambda each: abs(_mass_of(distribution, each) - mass))


def region_by_newton(
    distribution: WithDensity, grid: Floats, heights: Floats, mass: float
) -> Pieces | None:
    """`densest_region` with few calls of a costly density; None unless its ends are plain slopes.

    Rough log densities on a grid place the pieces. Newton's steps then move the level and all the
    ends together.
    """
    fine = subdivided(grid, 16)
    rough = np.interp(fine, grid, heights)
    if not np.isfinite(rough).all():
        return None
    cells = np.exp(rough - rough.max()) * np.gradient(fine)
    level = _level_of(rough, cells / cells.sum(), mass)
    changes = np.flatnonzero(np.diff(rough >= level))
    if not changes.size or max(rough[0], rough[-1]) >= level:
        return None
    ends, nudge = fine[changes], 1e-4 * np.diff(fine)[changes]
    signs = np.resize([-1, 1], ends.size)
    for _ in range(_NEWTON_STEPS):
        here, near = distribution.logpdf([ends, ends + nudge])
        slopes = (near - here) / nudge
        gains = signs * np.exp(here) / slopes  # the mass that each end adds as the level rises
        if not (gains < 0).all():
            return None
        level = (mass - signs @ distribution.cdf(ends) + gains @ here) / gains.sum()
        ends = ends + (level - here) / slopes
        if abs(level - here).max() < 1e-6:
            inside = np.searchsorted(ends, grid) % 2 == 1
            agrees = (np.diff(ends) > 0).all() and (inside == (heights >= level)).all()
            return [(low, high) for low, high in ends.reshape(-1, 2).tolist()] if agrees else None
    return None


def _level_set(
    distribution: WithDensity, height: Callable[..., Floats], grid: Floats, mass: float
) -> Pieces:
    heights = height(grid).clip(-_HIGHEST_LOG, _HIGHEST_LOG)

    def above(level: float) -> Pieces:
        def crossing(i: int) -> float:
            if i in (0, grid.size):
                return float(grid[min(i, grid.size - 1)])
            return find_root(lambda x: float(height(x)) - level, grid[i - 1], grid[i])

        changes = np.flatnonzero(np.diff(heights >= level, prepend=False, append=False))
        return [(crossing(start), crossing(end)) for start, end in changes.reshape(-1, 2).tolist()]

    # Cells wholly above a level hold less than the region does, and cells partly above it more.
    cells = np.diff(distribution.cdf(grid))
    lowest = _level_of(np.minimum(heights[:-1], heights[1:]), cells, mass)
    highest = _level_of(np.maximum(heights[:-1], heights[1:]), cells, mass)
    level = find_root(
        lambda level: _mass_of(distribution, above(level)) - mass, lowest, highest, 1e-15
    )
    return above(level)


def _level_of(heights: Floats, cells: Floats, mass: float) -> float:
    order = np.argsort(-heights)
    return heights[order[np.searchsorted(cells[order][:-1].cumsum(), mass)]].item()


def _mass_of(distribution: WithDensity, pieces: Pieces) -> float:
    return float(np.diff(distribution.cdf(np.reshape(pieces, (-1, 2)))).sum())
