import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl
from tallies.distributions import DirichletMultinomial

ALPHA = [0.5, 2, 7]


def test_agrees_with_scipy():
    ours, theirs, x = tl.Dirichlet(ALPHA), stats.dirichlet(ALPHA), [0.1, 0.3, 0.6]
    assert ours.logpdf([x, [0.5, 0.5, 0.5]]) == pytest.approx([theirs.logpdf(x), -np.inf])
    assert ours.mean() == pytest.approx(theirs.mean())
    assert ours.var() == pytest.approx(theirs.var())
    assert ours.marginal(1) == tl.Beta(2, 7.5)


def test_draws_are_shares_even_for_tiny_alpha():
    draws = tl.Dirichlet([1e-5, 3e-5]).rvs(4000, rng=0)
    assert draws.sum(axis=1) == pytest.approx(1)
    assert draws[:, 0].mean() == pytest.approx(0.25, abs=0.03)


def test_predicted_counts():
    counts = DirichletMultinomial(9, ALPHA)
    assert counts.pmf([1, 0, 8]) == pytest.approx(
        stats.dirichlet_multinomial.pmf([1, 0, 8], ALPHA, 9)
    )
    assert counts.pmf([1, 0, 7]) == 0
    assert counts.rvs(5000, rng=0).mean(axis=0) == pytest.approx(counts.mean(), abs=0.08)


def test_an_unknown_category_is_refused():
    with pytest.raises(tl.InputError, match="from 0 to 2"):
        tl.Dirichlet(ALPHA).marginal(3)


def test_named_categories_are_matched_by_name():
    prior = tl.Dirichlet({"low": 1, "middle": 2, "high": 3})
    result = tl.update(prior, counts=pd.Series(["high", "high", "low"]).value_counts())
    assert result.posterior == tl.Dirichlet([2, 2, 5], ["low", "middle", "high"])
    assert result.posterior != tl.Dirichlet([2, 2, 5])
    assert result.posterior.marginal("high") == result.posterior.marginal(2) == tl.Beta(5, 4)
    assert result.posterior.score({"high": 9, "low": -9, "middle": 0}).mean() == 3
    assert "middle: mean" in str(result.predictive(10))
    with pytest.raises(tl.InputError, match="Did you mean 'high'"):
        tl.update(prior, counts={"hihg": 2})


def test_names_that_are_numbers_are_no_positions():
    stars = tl.update(tl.Dirichlet([1, 1, 1]), counts={1: 0, 3: 2, 5: 5}).posterior
    assert stars.marginal(1) == tl.Beta(1, 9)
    assert stars.score().mean() == pytest.approx(4)
    with pytest.raises(tl.InputError, match="Unknown category '0'"):
        stars.marginal(0)


def test_elicitation_meets_the_means_and_the_range():
    prior = tl.Dirichlet.elicit({"a": 20, "b": 30, "c": 50}, 0.4, 0.65, 0.9, category="c")
    assert prior.mean() == pytest.approx([0.2, 0.3, 0.5])
    assert np.diff(prior.marginal("c").cdf([0.4, 0.65])) == pytest.approx(0.9)
    assert tl.Dirichlet.elicit([1, 3], concentration=8) == tl.Dirichlet([2, 6])
