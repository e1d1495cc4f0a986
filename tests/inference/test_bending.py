from types import SimpleNamespace

import numpy as np
import pytest

from tallies.inference import Whitening
from tallies.inference.bending import straightened
from tallies.inference.density import BOTH


def wall_and_normal(x, need):
    """The log of a half-normal, beside a normal."""
    wall = np.exp(2 * x[:, 0])
    return x[:, 0] - wall / 2 - x[:, 1] ** 2 / 2, np.column_stack([1 - wall, -x[:, 1]])


def test_only_the_lopsided_axis_is_bent_and_the_density_stays_right():
    target = SimpleNamespace(names=[], cost=1, density=wall_and_normal, report=lambda x: x)
    bent, _ = straightened(target, Whitening.from_precision(np.zeros(2), np.diag([2.0, 1])))
    grid = np.linspace(-7, 7, 14_000)
    points = np.column_stack([grid, np.ones_like(grid)])
    value, gradient = bent.density(points, BOTH)
    original = bent.report(points)
    assert original[:, 1] == pytest.approx(1)
    assert np.average(np.exp(original[:, 0]), weights=np.exp(value)) == pytest.approx(
        (2 / np.pi) ** 0.5
    )
    smooth = np.abs(grid[1:-1]) > 0.01
    assert np.gradient(value, grid)[1:-1][smooth] == pytest.approx(
        gradient[1:-1, 0][smooth], rel=1e-3, abs=1e-4
    )
