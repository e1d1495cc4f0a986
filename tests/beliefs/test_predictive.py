import numpy as np
import pytest
from scipy import stats

import tallies as tl


def assert_same(found, truth):
    k = truth.ppf([0.001, 0.3, 0.99])
    for method in ["pmf", "cdf", "sf"]:
        assert getattr(found, method)(k) == pytest.approx(getattr(truth, method)(k), rel=1e-7)
    assert (found.mean(), found.var()) == pytest.approx((truth.mean(), truth.var()))
    assert found.median() == truth.median()
    assert found.rvs(2000, rng=0).mean() == pytest.approx(truth.mean(), abs=0.1 * truth.std())


@pytest.mark.parametrize("trials", [1, 10, 100_000])
def test_successes_after_quadrature(trials):
    result = tl.update(stats.beta(0.5, 0.5), successes=0, trials=8)
    assert_same(result.predictive(trials=trials), tl.BetaBinomial(trials, a=0.5, b=8.5))


@pytest.mark.parametrize("exposure", [0.5, 3000])
def test_events_after_quadrature(exposure):
    result = tl.update(lambda rate: np.exp(-rate), events=5, exposure=2)
    assert_same(result.predictive(exposure=exposure), tl.GammaPoisson(2 * exposure, shape=6))
