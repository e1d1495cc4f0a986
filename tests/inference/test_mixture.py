"""The mixture proposal, on shapes whose marginals are known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_expit

from tallies.inference import Whitening, difference_curvature, find_mode, sample, sampler
from tallies.inference.arms import lacks_an_arm
from tallies.inference.importance import find_proposal
from tallies.inference.weighing import Weigher


class Banana:
    """x is standard normal, and y is normal around x² with an sd of 0.3."""

    names, cost = ("x", "y"), 10.0

    def density(self, points, need):
        x, y = points.T
        off = (y - x**2) / 0.3
        return -(x**2 + off**2) / 2, np.column_stack([2 * x * off / 0.3 - x, -off / 0.3])

    def report(self, points):
        return points, np.empty((len(points), 0))


def test_a_bent_posterior_needs_no_trajectories():
    whitening = Whitening.from_precision(np.zeros(2), np.diag([1, 0.3**-2]))
    assert find_proposal(Weigher(Banana(), 2000), whitening, np.random.default_rng(0)) is None
    draws = sample(Banana(), whitening, 2000, np.random.default_rng(0))
    assert draws.method == "proposals"
    x, y = draws.shared.reshape(2, -1)
    for scores in (x, (y - x**2) / 0.3):
        for share in (0.01, 0.2, 0.5, 0.99):
            error = np.sqrt(share * (1 - share) / 2000)
            assert np.mean(scores < stats.norm.ppf(share)) == pytest.approx(share, abs=4 * error)


class Plateaus:
    """Three heavy-tailed values that the data bound on one side, and ten that follow them a way."""

    names, cost = tuple(f"x{i}" for i in range(13)), 10.0
    follow = np.random.default_rng(0).normal(size=(3, 10))

    @staticmethod
    def log_marginal(x):
        return (
            np.log(0.02 + np.exp(-x * x / 2)) + log_expit(6 - 2 * x) - 2.5 * np.log1p(x * x / 100)
        )

    def density(self, points, need):
        x, rest = np.hsplit(points, [3])
        off, peak = rest - np.tanh(x / 2) @ self.follow, np.exp(-x * x / 2)
        by_x = -x * peak / (0.02 + peak) - 2 * expit(2 * x - 6) - 5 * x / (100 + x * x)
        by_x += off @ self.follow.T * (1 - np.tanh(x / 2) ** 2) / 2
        value = self.log_marginal(x).sum(axis=1) - np.vecdot(off, off) / 2
        return value, np.hstack([by_x, -off])

    report = Banana.report


@pytest.mark.parametrize("seed", range(2))
def test_mixtures_give_long_arms_their_mass(seed, monkeypatch):
    monkeypatch.setattr(sampler, "find_proposal", lambda *arguments: None)
    target, grid = Plateaus(), np.arange(-300, 20, 0.01)
    mode = find_mode(lambda x: difference_curvature(target.density, x), np.zeros(13))
    draws = sample(target, Whitening.from_precision(*mode), 2000, np.random.default_rng(seed))
    assert draws.method == "proposals"
    below = np.exp(target.log_marginal(grid)).cumsum()
    for share in (0.01, 0.03, 0.1, 0.5):
        edge, error = grid[below.searchsorted(share * below[-1])], np.sqrt(share / 3 / 2000)
        assert np.mean(draws.shared[:3] < edge) == pytest.approx(share, abs=3.5 * error)


@pytest.mark.parametrize("seed", [1, 4, 8])
def test_a_proposal_whose_weights_hide_an_arm_is_passed_over(seed, monkeypatch):
    target, grid = Plateaus(), np.arange(-300, 20, 0.01)
    mode = find_mode(lambda x: difference_curvature(target.density, x), np.zeros(13))
    masses = np.exp(target.log_marginal(grid))
    truth = masses[grid < -4].sum() / masses.sum()

    def found():
        draws = sample(target, Whitening.from_precision(*mode), 2000, np.random.default_rng(seed))
        return np.mean(draws.shared[:3] < -4)

    assert found() == pytest.approx(truth, abs=4 * np.sqrt(truth / 3 / 2000))
    monkeypatch.setattr(sampler, "lacks_an_arm", lambda *arguments: False)
    assert found() < truth / 4


@pytest.mark.parametrize(("lowest", "is_lacking"), [(-np.inf, False), (-4, True)])
def test_a_long_tail_is_no_fault_if_the_draws_have_it(lowest, is_lacking):
    def density(points, need):
        return stats.t(3).logpdf(points).sum(axis=1), -4 * points / (3 + points**2)

    whitening = Whitening.from_precision(np.zeros(2), np.eye(2))
    draws = np.random.default_rng(0).standard_t(3, (4000, 2)).clip(lowest)
    assert lacks_an_arm(density, whitening, draws, 0.002) == is_lacking
