from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import tallies as tl
from tallies.answers import expansion
from tallies.answers.loo.likelihood import log_likelihood
from tallies.regression.parameters import linear_predictors

PRIORS = {"Intercept": "Normal(0, 2)"}


def exact_loo(y):
    """Each Poisson count's log density given the others, by quadrature."""
    grid = np.linspace(-6, 6, 4001)
    each = stats.poisson.logpmf(np.array(y)[:, None], np.exp(grid))
    joint = each.sum(axis=0) + stats.norm.logpdf(grid, 0, 2)
    return logsumexp(joint) - logsumexp(joint - each, axis=1)


def test_log_likelihood_is_the_distribution_s(fit):
    rows = fit.design.rows
    expected = fit.family.log_mass(
        linear_predictors(fit.parameters, rows), rows.outcome, rows.trials
    )
    np.testing.assert_allclose(log_likelihood(fit, fit.parameters, rows), expected, atol=1e-7)


def test_a_row_of_weight_w_counts_as_w_rows():
    data = pd.DataFrame({"y": [0, 1, np.nan, 2, 5, 1], "w": [3, 6, 1, 4, 1, 2]})
    loo = tl.fit("y | weights(w) ~ 1", data, family="poisson", priors=PRIORS, rng=0).loo()
    exact = exact_loo(data.y.repeat(data.w).dropna())
    assert loo.elpd == pytest.approx(exact.sum(), abs=0.1)
    assert loo.se == pytest.approx(exact.std(ddof=1) * np.sqrt(len(exact)), rel=0.03)
    assert loo.index.tolist() == [0, 1, 3, 4, 5]
    assert loo.pareto_k.shape == (5,)
    assert not loo.notes


def test_an_outlier_is_refitted():
    y = [9, 10, 12, 11, 8, 10, 9, 11, 12, 10, 9, 42]
    loo = tl.fit("y ~ 1", {"y": y}, family="poisson", priors=PRIORS, ess=4000, rng=0).loo()
    assert loo.refitted.tolist() == (loo.pareto_k > 0.7).tolist() == [False] * 11 + [True]
    assert loo.elpd == pytest.approx(exact_loo(y).sum(), abs=0.25)
    assert "refitted without each of 1 of 12 rows" in repr(loo)


def test_too_many_failures_are_reported():
    y = np.random.default_rng(0).poisson(np.exp(np.linspace(1, 9, 60)))
    loo = tl.fit("y ~ 1", {"y": y}, family="poisson", ess=200, rng=0).loo()
    assert loo.unreliable.sum() > 25
    assert "probably too high" in loo.notes[0]


def test_the_shortcut_for_huge_tables_agrees_with_importance_sampling(large, monkeypatch):
    sampled = large["gamma_poisson"].loo()
    monkeypatch.setattr(expansion, "MANY_CELLS", 0)
    quick = large["gamma_poisson"].loo()
    skipped = np.isnan(quick.pareto_k)
    assert skipped.mean() > 0.9
    assert f"No Pareto k was computed for {skipped.sum():,} of" in quick.notes[0]
    assert "largest Pareto k" in repr(sampled)
    assert "largest Pareto k" not in repr(replace(quick, pareto_k=quick.pareto_k[skipped]))
    assert quick.elpd == pytest.approx(sampled.elpd, abs=0.05)
    np.testing.assert_allclose(quick.pointwise, sampled.pointwise, atol=1e-4)
