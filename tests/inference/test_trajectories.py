"""Trajectories on a density whose single precision is off."""

import numpy as np
import pytest
from scipy import stats

from tallies.inference import Whitening
from tallies.inference.trajectories import Run


class Normal:
    """A standard normal, which is `rough` instead where single precision will do."""

    cost, names = 10, ("x",)

    def __init__(self, rough):
        self._rough = rough

    def density(self, points, need):
        return self._rough(points) if need.rough else normal(points)

    def report(self, points):
        return np.hsplit(points, [1])


def normal(x):
    return -(x[:, 0] ** 2) / 2, -x


def overflowing(x):
    value, gradient = normal(x)
    return np.where(x[:, 0] > 1, -np.inf, value), np.where(x < -1, np.nan, gradient)


@pytest.mark.parametrize(
    ("rough", "is_used"),
    [
        (lambda x: normal(x - 0.003), True),
        (lambda x: normal(x - 0.03), False),
        (lambda x: normal(x - 0.5), False),
        (overflowing, True),
    ],
)
def test_single_precision_is_used_only_where_it_is_accurate(rough, is_used):
    whitening = Whitening.from_precision(np.zeros(1), np.eye(1))
    run = Run(Normal(rough), whitening, 2000, np.random.default_rng(0), lambda share: None)
    with np.errstate(all="ignore"):
        draws = run.draws().shared.ravel()
    assert run.chains.is_rough == is_used
    assert stats.kstest(draws, "norm").statistic < 0.04
