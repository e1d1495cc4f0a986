import numpy as np
import pytest
from scipy.special import logsumexp
lazy from arviz_stats.base import array_stats

from tallies.answers.loo.psis import leave_one_out


def test_agrees_with_arviz():
    rng = np.random.default_rng(0)
    values = -np.geomspace(0.01, 30, 12)[:, None] * rng.normal(size=(12, 2000)) ** 2
    log_weights, pareto_k = array_stats.psislw(values.copy(), axis=-1)
    found = leave_one_out(values.copy())
    np.testing.assert_allclose(found.pareto_k, pareto_k, atol=1e-6)
    np.testing.assert_allclose(found.left_out, logsumexp(log_weights + values, axis=1), atol=1e-6)
    np.testing.assert_allclose(found.left_in, logsumexp(values, axis=1) - np.log(2000))


def test_recovers_a_known_tail():
    ratios = np.random.default_rng(0).random((200, 4000)) ** -0.6
    assert leave_one_out(-np.log(ratios)).pareto_k.mean() == pytest.approx(0.6, abs=0.03)


def test_constant_and_wild_rows_stay_finite():
    wild = -5000 * np.random.default_rng(0).random(1000) ** 40
    found = leave_one_out(np.array([np.full(1000, -2.0), wild]))
    assert found.left_out[0] == pytest.approx(-2)
    assert np.isnan(found.pareto_k[0])
    assert np.isfinite(found.left_out[1])
    assert found.pareto_k[1] > 1
