"""Single precision is used only where double precision agrees with it."""

import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.inference.weighing import Weigher


class Rounded:
    """A standard normal whose rough log density is off by `fault(points)`."""

    cost = 1000

    def __init__(self, fault):
        self.fault, self.exact_points = fault, 0

    def density(self, points, need):
        self.exact_points += len(points) * (not need.rough)
        return -(points[:, 0] ** 2) / 2 + (self.fault(points[:, 0]) if need.rough else 0), None


@pytest.mark.parametrize(
    ("fault", "is_kept"),
    [
        (lambda x: 1e-3 * np.sin(1000 * x), True),
        (lambda x: np.where(x > 3, np.nan, 0), True),
        (lambda x: 0.1 * np.sin(1000 * x), False),
        (lambda x: np.where(x > 3, -1.0, 0), False),
    ],
    ids=["slight rounding", "overflow", "coarse rounding", "wrong in a tail"],
)
def test_weights_are_right_whatever_single_precision_does(fault, is_kept):
    target, x = Rounded(fault), np.random.default_rng(0).normal(0, 1.3, 4000)
    log_proposal = -((x / 1.3) ** 2) / 2
    found = Weigher(target, 2000).weigh(x[:, None], log_proposal).log_weights
    assert found == pytest.approx(-x * x / 2 - log_proposal, abs=1.1e-3)
    assert (target.exact_points < 100) == is_kept


def test_counts_too_large_for_single_precision_keep_their_posterior():
    """The second arm's rate is skewed, so proposals are drawn. The first has a billion events."""
    y = np.append(np.random.default_rng(0).poisson(1e7, 150), [1, 0, 1])
    data = {"y": y, "arm": ["a"] * 150 + ["b"] * 3}
    flat = {"coefficients": "Normal(0, 1000)"}
    fit = tl.fit("y ~ 0 + arm", data, family="poisson", priors=flat, rng=0)
    assert fit.method == "importance resampling"
    for arm, own in (("a", y[:150]), ("b", y[150:])):
        ranks = stats.gamma(own.sum(), scale=1 / len(own)).cdf(np.exp(fit.draws[f"arm[{arm}]"]))
        assert np.quantile(ranks, [0.05, 0.5, 0.95]) == pytest.approx([0.05, 0.5, 0.95], abs=0.03)
