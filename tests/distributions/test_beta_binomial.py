import numpy as np
import pytest

import tallies as tl


def test_the_binomial_limit():
    distribution = tl.BetaBinomial(20, p=0.25, concentration=1e15)
    assert distribution.logpmf(5) == pytest.approx(-1.597849558, abs=1e-9)
    assert distribution.cdf(5) == pytest.approx(0.6171726544, abs=1e-10)


def test_far_tails():
    assert tl.BetaBinomial(100, a=2, b=50).sf(80) == pytest.approx(6.392906497e-23, rel=1e-9, abs=0)
    assert tl.BetaBinomial(10000, a=500, b=500).logcdf(10) == pytest.approx(-1294.492866, abs=1e-6)


def test_p_is_the_mean_of_the_beta():
    distribution = tl.BetaBinomial(10, p=0.25, concentration=8)
    assert (distribution.a, distribution.b, distribution.mean()) == (2, 6, 2.5)


def test_a_bare_beta_is_refused():
    with pytest.raises(tl.InputError, match="by name"):
        tl.BetaBinomial(10, 2, 6)


@pytest.mark.parametrize("concentration", [1e-8, 5, 1e20])
def test_certain_chances_and_no_trials(concentration):
    distribution = tl.BetaBinomial([3, 3, 0], p=[0, 1, 0.4], concentration=concentration)
    assert distribution.pmf([0, 3, 0]) == pytest.approx(1)
    assert distribution.pmf(1).tolist() == [0, 0, 0]
    assert distribution.cdf(1).tolist() == [1, 0, 1]
    assert distribution.rvs(rng=0).tolist() == distribution.median().tolist() == [0, 3, 0]


def test_the_mode_of_every_shape():
    a, b = np.meshgrid([0.2, 0.9, 1.3, 6.1], [0.3, 1.1, 4.3])
    distribution = tl.BetaBinomial(15, a=a, b=b)
    assert (
        distribution.mode() == distribution.pmf(np.arange(16)[:, None, None]).argmax(axis=0)
    ).all()


def test_quantiles_of_very_many_trials():
    assert tl.BetaBinomial(10**8, a=1, b=1).ppf([0.25, 0.9]).tolist() == [25_000_000, 90_000_000]
