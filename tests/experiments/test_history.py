import numpy as np
import pytest

import tallies as tl

PLACEBO = {"r": [23, 12, 19, 9, 39, 6, 9, 10], "n": [107, 44, 51, 39, 139, 20, 78, 35]}


def test_the_published_ankylosing_spondylitis_prior():
    priors = {"Intercept": "Normal(0, 2)", "sd": "HalfNormal(1)"}
    prior = tl.historical_prior(PLACEBO, successes="r", trials="n", priors=priors, rng=1)
    assert prior.mean() == pytest.approx(0.258, abs=0.003)
    assert prior.std() == pytest.approx(0.087, abs=0.004)
    assert prior.ppf(0.975) == pytest.approx(0.469, abs=0.012)
    assert isinstance(tl.update(prior.robust().text, successes=1, trials=6).posterior, tl.Mixture)


def test_many_large_studies_give_the_spread_of_their_rates():
    rng = np.random.default_rng(1)
    rates, years = rng.lognormal(-6, 0.3, 60), rng.uniform(1e5, 1e6, 60)
    data = {"y": rng.poisson(rates * years), "person years": years}
    prior = tl.historical_prior(data, events="y", exposure="person years", ess=500, rng=1)
    assert prior.mean() == pytest.approx(rates.mean(), rel=0.03)
    assert prior.std() == pytest.approx(rates.std(), rel=0.15)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"r": [1, None], "n": [5, 5]}, "'r' is missing in row 1"),
        ({"r": [1, 6], "n": [5, 5]}, "6 of 5 trials in row 1"),
        ({"r": [0, 3], "n": [0, 9]}, "two studies or more"),
    ],
)
def test_bad_studies_are_named(data, message):
    with pytest.raises(tl.InputError, match=message):
        tl.historical_prior(data, successes="r", trials="n")


def test_a_few_studies_of_rates_still_have_an_effective_size():
    prior = tl.historical_prior(
        {"y": [3, 9, 4], "t": [20, 30, 11]}, events="y", exposure="t", rng=1
    )
    assert 0 < prior.robust().effective_size() < 61
