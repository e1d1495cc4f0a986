import numpy as np
import pytest

import tallies as tl


def test_the_poisson_limit():
    assert tl.GammaPoisson(2, shape=1e15).logpmf(3) == pytest.approx(-1.712317928, abs=1e-9)


@pytest.mark.parametrize(("spread", "variance"), [({"shape": 2}, 60), ({"scale": 2}, 30)])
def test_the_two_spreads_in_density_and_simulation(spread, variance):
    distribution, k = tl.GammaPoisson(10, **spread), np.arange(1000)
    assert distribution.var() == variance
    assert distribution.pmf(k) @ (k - 10) ** 2 == pytest.approx(variance)
    assert distribution.rvs(100_000, rng=0).var() == pytest.approx(variance, rel=0.03)


def test_a_bare_second_argument_is_refused():
    with pytest.raises(tl.InputError, match=r"shape=.*scale="):
        tl.GammaPoisson(10, 2)


@pytest.mark.parametrize("name", ["shape", "scale"])
def test_a_mean_of_zero(name):
    distribution = tl.GammaPoisson(0, **{name: [1e-8, 1, 1e20]})
    assert distribution.pmf(0) == pytest.approx(1)
    assert not distribution.pmf(1).any()
    assert not distribution.sf(0).any()
    assert not distribution.rvs(rng=0).any()


def test_a_quantile_far_beyond_the_sd():
    distribution = tl.GammaPoisson(5, shape=1e-3)
    k = distribution.isf(1e-30)
    assert distribution.sf(k) <= 1e-30 < distribution.sf(k - 1)
