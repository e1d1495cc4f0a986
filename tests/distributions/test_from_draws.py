import numpy as np
import pytest
from scipy import stats

import tallies as tl


@pytest.mark.parametrize(
    ("truth", "family"),
    [
        (tl.Mixture(["Beta(40, 10)", "Beta(2, 8)"], [0.7, 0.3]), "beta"),
        (tl.Beta(3e5, 9e6), "beta"),
        (tl.Beta(0.3, 900), "beta"),
        (tl.LogNormal(-9, 0.7), "gamma"),
    ],
)
def test_the_mixture_matches_the_draws_source(truth, family):
    found = tl.Mixture.from_draws(truth.rvs((4, 5000), rng=2), family)
    shares = np.linspace(0.005, 0.995, 50)
    assert found.cdf(truth.ppf(shares)) == pytest.approx(shares, abs=0.01)


def test_one_component_is_the_maximum_likelihood_fit():
    draws = np.random.default_rng(1).beta(3, 9, 3000)
    (found,) = tl.Mixture.from_draws(draws).components
    assert (found.a, found.b) == pytest.approx(stats.beta.fit(draws, floc=0, fscale=1)[:2], 1e-4)
    assert len(tl.Mixture.from_draws(draws, components=3).components) == 3


@pytest.mark.parametrize(("draws", "message"), [([0.5] * 50, "not all the same"), ([3], "gamma")])
def test_unusable_draws_are_refused(draws, message):
    with pytest.raises(tl.InputError, match=message):
        tl.Mixture.from_draws(draws)
