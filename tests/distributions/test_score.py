import numpy as np
import pytest
from scipy import integrate, stats

import tallies as tl

SHARES = np.array([1e-6, 0.001, 0.025, 0.3, 0.5, 0.9, 0.999])


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.2, 1000), (0.1, 0.4), (3e6, 1e7)])
def test_two_scores_give_a_beta(a, b):
    score, beta = tl.Dirichlet([a / 2, b, a / 2]).score([10, 0, 10]), stats.beta(a, b, scale=10)
    assert score.cdf(beta.ppf(SHARES)) == pytest.approx(SHARES, abs=1e-7)
    assert score.pdf(beta.ppf(SHARES[1:])) == pytest.approx(beta.pdf(beta.ppf(SHARES[1:])), 1e-4)
    assert beta.sf(score.isf(SHARES[1:])) == pytest.approx(SHARES[1:], abs=1e-7)


@pytest.mark.parametrize("alpha", [(13, 31, 49), (0.5, 400, 0.5), (0.4, 0.4, 900), (1, 1, 1)])
def test_a_net_score_agrees_with_quadrature(alpha):
    # It is (1 - passives) × (2 × the promoters' share of the rest - 1), which are independent.
    rest, promoters = stats.beta(alpha[0] + alpha[2], alpha[1]), stats.beta(alpha[2], alpha[0])
    score, u = tl.Dirichlet(alpha).score([-1, 0, 1]), np.sin(np.linspace(0, np.pi / 2, 8001)) ** 2
    found = score.ppf([0.025, 0.4, 0.975])[:, None]
    below = promoters.cdf((found / rest.ppf(u).clip(1e-300) + 1) / 2)
    assert integrate.trapezoid(below, u) == pytest.approx([0.025, 0.4, 0.975], abs=1e-5)


def test_scores_can_be_compared_as_arms():
    a, b = tl.Dirichlet([3, 1, 2, 9, 20]).score(), tl.Dirichlet([0.2, 0.2, 5, 3, 6]).score()
    gaps = a.rvs(400_000, rng=1) - b.rvs(400_000, rng=2)
    comparison = tl.compare_arms({"a": a, "b": b})
    assert comparison.table.loc["a", "p_best"] == pytest.approx((gaps > 0).mean(), abs=0.003)
    assert comparison.difference("a", "b").std() == pytest.approx(gaps.std(), rel=0.005)
