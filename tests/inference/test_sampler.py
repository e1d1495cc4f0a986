"""The sampler alone, on densities with known answers."""

import numpy as np
import pytest
from scipy import stats

from tallies.errors import ConvergenceError
from tallies.inference import Whitening, difference_curvature, find_mode, record, sample
from tallies.inference.diagnostics import diagnose

ESS = 4000


class Target:
    cost = 10

    def __init__(self, density, size, shared=None):
        self._density, self.size = density, size
        self.names = [f"x{i}" for i in range(shared or size)]

    def density(self, points, need):
        return self._density(points)

    def rebuilt(self, points):
        return None

    def report(self, points):
        return np.hsplit(points, [len(self.names)])


def run(density, size, seed=0, ess=ESS):
    target = Target(density, size)
    with np.errstate(all="ignore"):
        found = find_mode(lambda x: difference_curvature(target.density, x), np.full(size, 0.1))
    return sample(target, Whitening.from_precision(*found), ess, np.random.default_rng(seed))


def assert_distributed(draws, truth, ess=ESS):
    for p in (0.01, 0.05, 0.5, 0.95, 0.99):
        assert abs(np.mean(draws < truth.ppf(p)) - p) < 4.5 * np.sqrt(p * (1 - p) / ess), p


def log_gamma(shape):
    return lambda x: ((shape * x - np.exp(x)).sum(axis=1), shape - np.exp(x))


def student(df):
    def density(x):
        return -(df + 1) / 2 * np.log1p(x**2 / df).sum(axis=1), -(df + 1) * x / (df + x**2)

    return density


def funnel(spread):
    def density(x):
        v, rest = x[:, 0], x[:, 1:]
        squares, count = (rest**2).sum(axis=1) * np.exp(-2 * v), rest.shape[1]
        value = -(v**2) / (2 * spread**2) - count * v - squares / 2
        by_v = -v / spread**2 - count + squares
        return value, np.column_stack([by_v, -rest * np.exp(-2 * v)[:, None]])

    return density


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [0.5, 2, 30])
def test_skewed(shape, seed):
    for draws in run(log_gamma(shape), 3, seed).shared:
        assert_distributed(draws, stats.loggamma(shape))


@pytest.mark.parametrize("seed", range(3))
def test_heavy_tailed(seed):
    for draws in run(student(3), 2, seed).shared:
        assert_distributed(draws, stats.t(3))


def test_badly_scaled_and_correlated():
    scales = np.array([1e-4, 1, 1e5])
    mixing = np.linalg.cholesky(np.full((3, 3), 0.999) + 0.001 * np.eye(3)) * scales[:, None]
    unmixing = np.linalg.inv(mixing)

    def density(x):
        white = x @ unmixing.T
        return -np.logaddexp(white, -white).sum(axis=1), -np.tanh(white) @ unmixing

    draws = run(density, 3).shared.reshape(3, -1)
    for white in unmixing @ draws:
        assert_distributed(white, stats.hypsecant())


def test_mild_funnel():
    assert_distributed(run(funnel(0.5), 4).shared[0], stats.norm(0, 0.5))


def test_a_steep_funnel_is_refused_with_what_was_drawn():
    with pytest.raises(ConvergenceError, match=r"diverged|stuck|mixes too slowly") as caught:
        run(funnel(4), 10, ess=1000)
    assert caught.value.draws["x0"].shape[0] == 4


@pytest.mark.parametrize(("shape", "method"), [(1e6, "normal"), (200, "skewed"), (3, "proposals")])
def test_the_pilot_picks_the_cheapest_method_that_is_accurate(shape, method):
    result = run(log_gamma(shape), 4)
    assert result.method == method
    assert_distributed(result.shared[0], stats.loggamma(shape))


def test_one_skewed_direction_among_many_normal_ones_rules_out_the_approximations():
    shapes = np.array([1e7] * 19 + [3])
    assert all(
        run(log_gamma(shapes), 20, seed, 1000).method in ("proposals", "chains")
        for seed in range(5)
    )


def test_the_accuracy_asked_for_is_reached_and_a_seed_repeats():
    first, second = run(log_gamma(1), 2, 5), run(log_gamma(1), 2, 5)
    assert np.array_equal(first.shared, second.shared)
    bulk, tail, rhat = diagnose(first.shared)
    assert min(*bulk, *tail) >= ESS
    assert rhat.max() <= 1.01


def test_local_quantities_are_thinned_in_step_with_the_shared_ones(monkeypatch):
    monkeypatch.setattr(record, "LOCAL_CELLS", 1)
    target = Target(log_gamma(5), 6, shared=1)
    target.report = lambda points: (points[:, :1], points)
    whitening = Whitening(np.full(6, 1.5), np.array([[0.5]]), np.full(5, 0.5))
    result = sample(target, whitening, 1000, np.random.default_rng(0))
    assert 150 <= result.local[..., 0].size <= 400
    assert np.allclose(result.local[..., 0], result.shared[0][:, :: result.thinning], atol=1e-6)
