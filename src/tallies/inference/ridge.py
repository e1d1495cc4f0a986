"""Coordinates that follow a posterior's ridge out along its longest tail.

Where the data bound a parameter on one side only, its tail is long, and the others' best values
move along a curve as it goes out. No straight axis stays on that curve, but a traced one does.
The change of coordinates is exact however well the curve was traced.
"""

from typing import Any

import numpy as np
from scipy.special import ndtri

from tallies.arrays import Floats
from tallies.inference.bending import drops
from tallies.inference.target import BOTH, Density, Need, Target
from tallies.inference.whitening import Whitening

LONG_TAIL = 3.0  # a drop at three sds that is under this, where a normal's is 4.5
MAX_RIDGES = 3
MAX_SIZE = 100  # among more axes, the few longest tails are seldom all that is wrong
MIN_COST = 300  # of a point; with cheaper ones, tracing takes longer than the draws that it saves
KNOTS = np.sinh(np.linspace(-6, 6, 49))  # sds along the axis, out to 200
FINE = np.sinh(np.linspace(-6, 6, 2000))
CLIMBS = 8
TEMPER = 0.8  # the ridge's height says nothing of its width, so its tails get some to spare
GRID = np.linspace(-4, 4, 321)  # of the new coordinate; beyond, the path goes straight on


@np.errstate(all="ignore")  # the far knots may overflow
def along_ridges(target: Target, whitening: Whitening) -> tuple[Target, Whitening]:
    """The same posterior with its longest tails traced, if it has any."""
    size, traced = len(whitening.centre), (target, whitening)
    if len(whitening.scales) or size > MAX_SIZE or target.cost < MIN_COST:
        return traced
    least = drops(target, whitening, size).min(axis=0)
    for axis in least.argsort()[:MAX_RIDGES]:
        if least[axis] < LONG_TAIL:
            traced = _along_ridge(*traced, int(axis)) or traced
    return traced


def _along_ridge(
    target: Target, whitening: Whitening, axis: int
) -> tuple[Target, Whitening] | None:
    """None if the tail is longer than the knots reach."""
    size = len(whitening.centre)
    identity = np.eye(size)
    # After this reflection, the other axes leave the parameter where it is.
    mirror = whitening.factor[axis] / np.linalg.norm(whitening.factor[axis]) + identity[axis]
    turned = whitening.after(np.zeros(size), identity - np.outer(mirror, mirror) / mirror[axis])
    points, values = _trace(turned.pull(target.density), size, axis)
    mass = np.exp(TEMPER * np.interp(FINE, KNOTS, values - values.max())) * np.gradient(FINE)
    scores = ndtri(np.clip((mass.cumsum() - mass / 2) / mass.sum(), 1e-12, 1 - 1e-12))
    if not scores[0] < GRID[0] < GRID[-1] < scores[-1]:
        return None
    places = np.interp(GRID, scores, FINE)
    path = np.array([np.interp(places, KNOTS, each) for each in points.T]).T
    return _Ridge(target, turned, axis, path), Whitening(np.zeros(size), identity, np.ones(0))


def _trace(density: Density, size: int, axis: int) -> tuple[Floats, Floats]:
    """About the highest point across each knot, and the log density there."""
    points, rates = np.outer(KNOTS, np.eye(size)[axis]), np.ones(len(KNOTS))
    values, slopes = density(points, BOTH)
    slopes[:, axis] = 0
    for _ in range(CLIMBS):
        steps = rates[:, None] * slopes
        new_values, new_slopes = density(points + steps, BOTH)
        new_slopes[:, axis] = 0
        better = new_values > values
        secant = np.vecdot(steps, steps) / np.vecdot(steps, slopes - new_slopes)
        rates = np.where(better, np.nan_to_num(secant, nan=1).clip(0.05, 4), rates / 3)
        points[better] += steps[better]
        values[better], slopes[better] = new_values[better], new_slopes[better]
    return points, np.fmax(values, np.fmax.reduce(values) - 700)


class _Ridge:
    """A `Target` whose coordinate `axis` runs along a path, and whose others lie across it."""

    def __init__(self, target: Target, whitening: Whitening, axis: int, path: Floats) -> None:
        self.names, self.cost = target.names, target.cost
        self._target, self._whitening, self._axis = target, whitening, axis
        self._path, self._tangents = path, np.diff(path, axis=0) / (GRID[1] - GRID[0])
        self._log_slopes = np.log(self._tangents[:, axis])
        self._tilts = np.gradient(self._log_slopes, GRID[1] - GRID[0])
        self._density = whitening.pull(target.density)

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        white, piece = self._white(points)
        value, gradient = self._density(white, need)
        if need.value:
            value = value + self._log_slopes[piece]
        if need.gradient:
            gradient[:, self._axis] = (
                np.vecdot(gradient, self._tangents[piece]) + self._tilts[piece]
            )
        return value, gradient

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        return self._target.report(self._whitening.points(self._white(points)[0]))

    def rebuilt(self, points: Floats) -> None:
        """The path is as good as it gets."""

    def _white(self, points: Floats) -> tuple[Floats, Any]:
        along, across = points[:, self._axis], points.copy()
        across[:, self._axis] = 0
        piece = np.searchsorted(GRID[1:-1], along)
        on_path = self._path[piece] + (along - GRID[piece])[:, None] * self._tangents[piece]
        return on_path + across, piece
