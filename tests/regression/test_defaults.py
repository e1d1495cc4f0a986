"""Default priors do not overrule the data, and the right mode is found."""

import numpy as np
import pytest
from scipy.special import expit, logit

import tallies as tl

FLAT = "Normal(0, 1000)"


def assert_close(name, fit, free, sds=0.4):
    ours, theirs = fit.summary().loc[name], free.summary().loc[name]
    assert ours["median"] == pytest.approx(theirs["median"], abs=sds * theirs["sd"])


@pytest.mark.parametrize("far", [None, 9999])
def test_a_very_strong_predictor_or_one_far_value(far):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300) if far else rng.lognormal(0, 1.5, 600) - 1
    x[0] = far or x[0]
    data = {"x": x, "y": rng.binomial(1, expit(3 * x))}
    fit = tl.fit("y ~ x", data, family="binomial", rng=0)
    flat = dict.fromkeys(["Intercept", "x"], FLAT)
    assert_close("x", fit, tl.fit("y ~ x", data, family="binomial", priors=flat, rng=0))
    assert len(fit.notes) == 1
    assert "widened" in fit.notes[0]


def test_cutpoints_give_way_to_a_skewed_predictor():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 2.5, 500)
    data = {"x": x, "y": np.searchsorted([0, 1, 2, 4], rng.logistic(x))}
    fit = tl.fit("y ~ x", data, family="ordinal", rng=0)
    flat = dict.fromkeys(["cutpoints", "x"], FLAT)
    assert_close("x", fit, tl.fit("y ~ x", data, family="ordinal", priors=flat, rng=0))
    assert "the cutpoints was widened" in fit.notes[0]


@pytest.mark.parametrize("odd", [0, 7])
def test_the_reference_level_is_like_any_other(odd):
    data = {"k": range(30), "n": [20] * 30, "y": np.where(np.arange(30) == odd, 2, 14)}
    fit = tl.fit("y | trials(n) ~ C(k)", data, family="binomial", rng=0)
    assert logit(fit.predict().summary()["median"][odd]) == pytest.approx(-1.87, abs=0.08)


def test_prior_draws_of_contrasts_are_correlated_as_in_a_fit():
    draws = tl.simulate_prior("y ~ k", {"k": list("abc")}, family="binomial", rng=0).draws
    contrasts = [draws["k[T.b]"].ravel(), draws["k[T.c]"].ravel()]
    assert np.cov(contrasts) == pytest.approx(2.5**2 * np.array([[1, 0.5], [0.5, 1]]), rel=0.1)
    assert np.median(draws["Intercept"]) == pytest.approx(0, abs=0.2)


def test_levels_that_stand_in_for_the_intercept_are_centred_like_it():
    site = np.arange(24) % 4
    data = {"k": ["a", "b", "c"] * 8, "s": site, "y": np.exp(11 + 0.3 * (site - 1.5)).round()}
    fit = tl.fit("y ~ 0 + k + (1 | s)", data, family="poisson", ess=400, rng=0)
    assert np.median(fit.draws["k[a]"]) == pytest.approx(11, abs=0.15)


def agreeing_and_differing(large, small):
    y = [20_000] * large + [0, 1, 4, 7, 10, 13] * (small // 6)
    return {"y": y, "n": [100_000] * large + [20] * small, "s": range(len(y))}


@pytest.mark.parametrize(("small", "tight"), [(30, True), (240, False)])
def test_the_heavier_of_two_modes_is_found(small, tight):
    data, options = agreeing_and_differing(20, small), {"ess": 200, "rng": 0}
    mixture = tl.fit("y | trials(n) ~ 1", data, family="beta_binomial", **options)
    grouped = tl.fit("y | trials(n) ~ (1 | s)", data, family="binomial", **options)
    assert (np.median(mixture.draws["concentration"]) > 1e4) == tight
    assert (np.median(grouped.draws["sd(Intercept|s)"]) < 0.01) == tight


def test_a_wall_that_a_pilot_would_miss_rules_out_the_approximations():
    """One far row forbids a negative slope, 1.7 sds from where the others put it."""
    x = np.append(np.repeat([-1.0, 1.0], 2000), 999)
    y = np.concatenate([np.arange(2000) < 973, np.arange(2000) < 1027, [True]])
    priors = dict.fromkeys(["Intercept", "x"], "Normal(0, 10)")
    for seed in range(10):
        fit = tl.fit("y ~ x", {"x": x, "y": y}, family="binomial", priors=priors, rng=seed)
        assert np.mean(fit.draws["x"] < 0) < 0.01
