import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.answers.sensitivity import _slope
from tallies.regression.fitting import log_prior


def found(prior, counts):
    priors = {"Intercept": prior}
    fit = tl.fit("y ~ 1", {"y": counts}, family="poisson", priors=priors, ess=2000, rng=0)
    return fit.sensitivity().iloc[0]


def test_the_distance_is_that_of_arviz():
    draws = stats.gamma.ppf((np.arange(4000) + 0.5) / 4000, 5)
    slopes = _slope(draws, -draws), _slope(draws, 4 * np.log(draws))
    assert slopes == pytest.approx((0.5326, 0.3747), rel=0.005)  # arviz_stats 0.8.0's psense


def test_a_conflict_a_strong_prior_and_a_weak_one():
    assert "conflict" in found("Normal(0, 0.3)", [3, 5, 4, 6]).diagnosis
    assert "prior decides" in found("Normal(0, 0.05)", [1]).diagnosis
    assert found("Normal(0, 5)", [30, 50, 40]).diagnosis == ""


def test_the_log_prior_is_that_of_the_stated_priors(table):
    priors = {"Intercept": "Normal(1, 2)", "x": "Normal(0, 1)", "shape": "Gamma(2, 1)"}
    priors |= {"sd": "Exponential(2)", "cor": "LKJ(3)"}
    formula = "count ~ x + (1 + x | site)"
    fit = tl.simulate_prior(formula, table, family="gamma_poisson", priors=priors, ess=100, rng=0)
    intercept, slope, shape, first, second, cor = (each.ravel() for each in fit.draws.values())
    expected = stats.norm.logpdf(intercept, 1, 2) + stats.norm.logpdf(slope)
    expected += stats.gamma.logpdf(shape, 2) - 2 * (first + second) + 2 * np.log1p(-(cor**2))
    assert np.ptp(log_prior(fit) - expected) < 1e-8


def test_every_family_gets_a_row_for_each_parameter(fit):
    table = fit.sensitivity()
    assert table.index.tolist() == list(fit.draws)
    assert table.loc["x", "likelihood"] > table.loc["x", "prior"] >= 0


def test_the_log_prior_of_a_series(table):
    priors = {"Intercept": "Normal(0, 1)", "sd": "Exponential(2)", "cor": "LKJ(3)"}
    data = table.assign(t=range(80))
    fit = tl.simulate_prior("count ~ ar1(t)", data, family="poisson", priors=priors, ess=100, rng=0)
    intercept, sd, cor = (each.ravel() for each in fit.draws.values())
    assert np.ptp(log_prior(fit) + intercept**2 / 2 + 2 * sd - 2 * np.log1p(-(cor**2))) < 1e-8


def test_the_origin_of_a_scale_formula_leaves_the_log_prior_alone(table):
    first, second = (
        log_prior(tl.fit("rating ~ x", data, family="ordinal", dispersion="days", ess=100, rng=0))
        for data in (table, table.assign(days=table.days + 5))
    )
    np.testing.assert_allclose(first, second, atol=1e-3)
