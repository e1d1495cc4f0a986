import numpy as np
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
