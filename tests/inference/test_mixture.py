"""The mixture proposal, on shapes whose marginals are known."""

import numpy as np
import pytest
from scipy import stats

from tallies.inference import Whitening, sample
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
