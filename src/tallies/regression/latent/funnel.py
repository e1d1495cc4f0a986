"""Moving and stretching the coordinates whose centre or width depends on one or two others.

Where a series or a map has a value for each row, large counts fix the sum of all that adds to a
row. A walk's level is then known as well as the extra spread is small, and a map's as well as its
independent part is too; and what the spread does not explain, the term's sd must. Such centres and
widths are measured on a grid of those *drivers*, and interpolated with a normal kernel. Any values
give the exact posterior; good ones make it easy.
"""

from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.inference import difference_curvature, find_mode
from tallies.inference.density import GRADIENT, Density, Need

# The grids, in a driver's own unit, which is a log of a variance. Widths change over all of a
# long tail; centres change faster, and only while the spread is a good part of the variance.
WIDTH_NODES, RIDGE_NODES = np.linspace(-8, 8, 9), np.linspace(-4, 4, 17)
DRIFT_NODES = np.arange(-2, 3.1, 0.5)  # of a log sd
DRIFT_PAIRS, DRIFT_STEPS, DAMPING = 32, 4, 0.7
KERNEL = 0.6  # of a grid's spacing: the narrowest that interpolates a line without ripples
STEP = 0.01  # sds, for differences of gradients
LEAST_CHANGE = 1.5  # of a curvature, for its axis to be stretched


class FunnelTape(NamedTuple):
    weights: Floats
    growth: Floats
    along: Floats


class Funnel(NamedTuple):
    """point + ((point - origin) @ onto × (scales - 1) + shifts) @ axes, at `places`.

    Attributes:
        frame: `onto` and `axes`, unless they are the identity.
        drivers, grid: Their places in a point, and their values at each node, (node, driver).
        kernel: Its sd.
        logs, shifts: The logs of the scales, and the shifts, as (node, axis).
    """

    places: Integers | slice
    origin: Floats
    frame: tuple[Floats, Floats] | None
    drivers: list[int]
    grid: Floats
    kernel: float
    logs: Floats
    shifts: Floats

    def forward(self, points: Floats) -> tuple[Floats, Floats, FunnelTape]:
        """The moved points, and the log of the Jacobian."""
        distances = np.square((points[:, None, self.drivers] - self.grid) / self.kernel).sum(axis=2)
        weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
        weights /= weights.sum(axis=1, keepdims=True)
        logs, along = weights @ self.logs, points[:, self.places] - self.origin
        along = along @ self.frame[0] if self.frame else along
        growth, moved = np.exp(logs) - 1, points.copy()
        change = along * growth + weights @ self.shifts
        moved[:, self.places] += change @ self.frame[1] if self.frame else change
        return moved, logs.sum(axis=1), FunnelTape(weights, growth, along)

    def pull(self, density: Density) -> Density:
        """A density of the moved points, as one of the points."""

        def pulled(points: Floats, need: Need) -> tuple[Any, Any]:
            moved, log_jacobian, (weights, growth, along) = self.forward(points)
            value, slopes = density(moved, need)
            if need.gradient:
                by_axis = slopes[:, self.places]
                by_axis = by_axis @ self.frame[1].T if self.frame else by_axis
                more = by_axis * growth
                by_weight = ((by_axis + more) * along + 1) @ self.logs.T + by_axis @ self.shifts.T
                slopes[:, self.places] += more @ self.frame[0].T if self.frame else more
                by_log = weights * (by_weight - np.vecdot(weights, by_weight)[:, None])
                slopes[:, self.drivers] += by_log @ self.grid / self.kernel**2
            return value + log_jacobian if need.value else None, slopes

        return pulled


def mode_along(density: Density, centre: Floats, places: Integers) -> tuple[Floats, Floats]:
    """The mode of some coordinates and their precision, with all others held at the centre."""

    def along(some: Floats, need: Need) -> tuple[Any, Any]:
        points = np.tile(centre, (len(some), 1))
        points[:, places] = some
        value, gradient = density(points, need)
        return value, gradient[:, places]

    return find_mode(partial(difference_curvature, along), centre[places], tolerance=1)


def measure_ridge(density: Density, centre: Floats, driver: int, places: Integers) -> Funnel:
    """The coordinates at `places` follow their mode, which is traced outwards from the centre."""
    grid, middle = centre[driver] + RIDGE_NODES, len(RIDGE_NODES) // 2
    modes, logs = np.empty((2, len(grid), len(places)))
    for side in range(middle, len(grid)), range(middle, -1, -1):
        point = centre.copy()
        for node in side:
            point[driver] = grid[node]
            modes[node], precision = mode_along(density, point, places)
            point[places], logs[node] = modes[node], _log_widths(precision.diagonal())
    origin, kernel = centre[places], KERNEL * (grid[1] - grid[0])
    changes = logs - logs[middle], modes - origin
    return Funnel(places, origin, None, [driver], grid[:, None], kernel, *changes)


def measure_widths(
    density: Density, centre: Floats, drivers: list[int], places: Integers, root: Floats
) -> Funnel | None:
    """None if no width changes.

    `root`, (axis, place), has roughly the widths of the coordinates at `places`. The funnel's axes
    are those along which the curvature changes most and least.
    """

    def curvature(node: Floats, axes: Floats) -> Floats:
        points = np.tile(centre, (1 + len(axes), 1))
        points[:, drivers] = node
        points[1:, places] += STEP * axes
        slopes = density(points, GRADIENT)[1][:, places] @ axes.T
        return np.nan_to_num(slopes[0] - slopes[1:], nan=1, posinf=1, neginf=1) / STEP

    spacing = WIDTH_NODES[1] - WIDTH_NODES[0]
    change = curvature(centre[drivers] + spacing, root) - curvature(centre[drivers] - spacing, root)
    turn = np.linalg.eigh(change + change.T)[1]
    axes, onto = turn.T @ root, np.linalg.solve(root, turn)
    grid = centre[drivers] + np.array(list(product(WIDTH_NODES, repeat=len(drivers))))
    logs = np.array([_log_widths(curvature(node, axes).diagonal()) for node in grid])
    kept = 2 * np.ptp(logs, axis=0) > np.log(LEAST_CHANGE)
    if not kept.any():
        return None
    frame, logs = (centre[places], (onto[:, kept], axes[kept])), logs[:, kept]
    return Funnel(places, *frame, drivers, grid, KERNEL * spacing, logs, np.zeros_like(logs))


def _log_widths(curvatures: Floats) -> Floats:
    return -np.log(np.nan_to_num(np.abs(curvatures), nan=1, posinf=1) + 1e-12) / 2


def measure_drift(density: Density, centre: Floats, driver: int, widths: Floats) -> Funnel:
    """All other coordinates follow their mean and width, as a log sd goes from small to vast.

    `widths` are those of the leading coordinates at the centre, and the rest share one, of 1 there.
    At each node, a few steps bring normal points' mean gradient to 0 and their curvature to 1.
    """
    probes, dense = normal_probes(DRIFT_PAIRS, len(centre)), len(widths)
    probes[:, driver] = 0
    middle = int(np.abs(DRIFT_NODES - centre[driver]).argmin())
    means, logs = np.empty((2, len(DRIFT_NODES), len(centre)))
    for side in range(middle, len(DRIFT_NODES)), range(middle, -1, -1):
        mean, sd = centre.copy(), np.append(widths, np.ones(len(centre) - dense))
        for node in side:
            mean[driver] = DRIFT_NODES[node]
            for _ in range(DRIFT_STEPS):
                slopes = density(mean + sd * probes, GRADIENT)[1] * sd
                curvature = -np.mean(slopes * probes, axis=0)
                curvature[dense:], slopes[:, driver] = curvature[dense:].mean(), 0
                if np.isfinite(curvature).all():
                    mean += DAMPING * sd * (slopes.mean(axis=0) / curvature.clip(1)).clip(-1, 1)
                    sd *= curvature.clip(0.5, 4) ** (-DAMPING / 2)
            means[node], logs[node] = mean, np.log(sd)
    means[:, driver] = logs[:, driver] = 0
    grid, kernel = DRIFT_NODES[:, None], KERNEL * (DRIFT_NODES[1] - DRIFT_NODES[0])
    changes = logs - logs[middle], means - means[middle]
    return Funnel(slice(None), means[middle], None, [driver], grid, kernel, *changes)


def normal_probes(pairs: int, size: int) -> Floats:
    """Always the same points and their mirror images, with a variance of 1 on each axis."""
    points = np.random.default_rng(0).normal(size=(pairs, size))
    return np.vstack([points, -points]) / np.sqrt(np.square(points).mean(axis=0))
