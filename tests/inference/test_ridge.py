from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from tallies.inference import Whitening, sample
from tallies.inference.ridge import along_ridges
from tallies.inference.target import BOTH


def curved_tail(x, need):
    """The log of an Exponential(1), and a normal whose mean bends away along its tail."""
    first, off = x[:, 0], x[:, 1] - 0.15 * x[:, 0] ** 2
    slope = 1 - np.exp(first) + off * 0.3 * first
    return first - np.exp(first) - off**2 / 2, np.column_stack([slope, -off])


TARGET = SimpleNamespace(
    names=["a", "b"], cost=1000, density=curved_tail, report=lambda x: (x, x[:, :0])
)


def test_draws_follow_a_curved_tail_without_trajectories():
    whitening = Whitening(np.zeros(2), np.eye(2), np.ones(0))
    draws = sample(TARGET, whitening, 20_000, np.random.default_rng(0))
    first, second = draws.shared.reshape(2, -1)
    assert draws.method == "proposals"
    assert stats.kstest(np.exp(first), "expon").statistic < 0.01
    assert stats.kstest(second - 0.15 * first**2, "norm").statistic < 0.01
    assert np.mean(first < np.log(0.002)) == pytest.approx(0.002, rel=0.3)


def test_the_traced_density_keeps_its_mass_and_its_slopes():
    whitening = Whitening(np.zeros(2), np.array([[0.9, 0.1], [0.1, 1]]), np.ones(0))
    traced, _ = along_ridges(TARGET, whitening)
    assert traced is not TARGET
    grid = np.arange(-6, 6, 0.025) + 0.0125
    points = np.stack(np.meshgrid(grid, grid, indexing="ij"), axis=-1).reshape(-1, 2)
    value, gradient = traced.density(points, BOTH)
    weights = np.exp(value)
    mass = weights.sum() * 0.025**2 * np.linalg.det(whitening.factor)
    assert mass == pytest.approx((2 * np.pi) ** 0.5, rel=2e-3)
    assert np.average(gradient * points, 0, weights) == pytest.approx([-1, -1], abs=0.02)


def test_a_tail_beyond_the_knots_is_left_alone():
    def cauchy(x, need):
        return -np.log1p(x[:, 0] ** 2), -2 * x / (1 + x**2)

    target = SimpleNamespace(names=["a"], cost=1000, density=cauchy)
    assert along_ridges(target, Whitening.from_precision(np.zeros(1), 2 * np.eye(1)))[0] is target
