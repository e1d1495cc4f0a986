"""Stretching the coordinates whose width depends on one or two others.

Where a series or a map has a value for each row, large counts fix the sum of all that adds to a
row. A walk's level is then known as well as the extra spread is small, and a map's as well as its
independent part is too. Such widths are measured on a grid of those *drivers*, and their logs are
interpolated with a normal kernel. Any widths give the exact posterior; good ones make it easy.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.inference.target import GRADIENT, Density

SPACING = 2.0  # of the grid, in a driver's own unit: a log of a variance
NODES = range(-4, 5)  # beyond these, a tail that falls as exp(-x / 2) has under 2% left
KERNEL = 0.6 * SPACING  # the narrowest that interpolates a line without ripples
STEP = 0.01  # sds, for differences of gradients
LEAST_CHANGE = 1.5  # of a curvature, for its axis to be stretched


class FunnelTape(NamedTuple):
    weights: Floats
    scales: Floats
    along: Floats


class Funnel(NamedTuple):
    """point + (point @ onto) × (scales - 1) @ axes, for the coordinates at `places`.

    Attributes:
        drivers, grid: Their places in a point, and their values at each node, (node, driver).
        logs: Of the scales, (node, axis).
    """

    places: Integers
    onto: Floats
    axes: Floats
    drivers: list[int]
    grid: Floats
    logs: Floats

    def forward(self, points: Floats) -> tuple[Floats, Floats, FunnelTape]:
        """The stretched points, and the log of the Jacobian."""
        nearness = -np.square((points[:, None, self.drivers] - self.grid) / KERNEL).sum(axis=2) / 2
        weights = np.exp(nearness - nearness.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        logs, along, stretched = (
            weights @ self.logs,
            points[:, self.places] @ self.onto,
            points.copy(),
        )
        scales = np.exp(logs)
        stretched[:, self.places] += (along * (scales - 1)) @ self.axes
        return stretched, logs.sum(axis=1), FunnelTape(weights, scales, along)

    def pullback(self, tape: FunnelTape, slopes: Floats) -> None:
        """Turn slopes in the stretched points into those in the points, with the Jacobian's."""
        weights, scales, along = tape
        by_axis = slopes[:, self.places] @ self.axes.T
        slopes[:, self.places] += (by_axis * (scales - 1)) @ self.onto.T
        by_weight = (by_axis * along * scales + 1) @ self.logs.T
        by_nearness = weights * (by_weight - np.vecdot(weights, by_weight)[:, None])
        slopes[:, self.drivers] += by_nearness @ self.grid / KERNEL**2


def measure_funnel(
    density: Density, centre: Floats, drivers: list[int], places: Integers, root: Floats
) -> Funnel | None:
    """None if no width changes.

    The coordinates at `places` are zero at the centre. `root`, (axis, place), has roughly
    their widths. The funnel's axes are those along which the curvature changes most and least.
    """

    def curvature(node: Floats, axes: Floats) -> Floats:
        points = np.tile(centre, (1 + len(axes), 1))
        points[:, drivers] = node
        points[1:, places] += STEP * axes
        slopes = density(points, GRADIENT)[1][:, places] @ axes.T
        return np.nan_to_num(slopes[0] - slopes[1:], nan=1, posinf=1, neginf=1) / STEP

    change = curvature(centre[drivers] + SPACING, root) - curvature(centre[drivers] - SPACING, root)
    turn = np.linalg.eigh(change + change.T)[1]
    axes, onto = turn.T @ root, np.linalg.solve(root, turn)
    grid = centre[drivers] + SPACING * np.array(list(product(NODES, repeat=len(drivers))))
    logs = -np.log(np.abs([curvature(node, axes).diagonal() for node in grid]) + 1e-12) / 2
    kept = 2 * np.ptp(logs, axis=0) > np.log(LEAST_CHANGE)
    if not kept.any():
        return None
    return Funnel(places, onto[:, kept], axes[kept], drivers, grid, logs[:, kept])
