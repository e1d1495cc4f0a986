import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from tallies.inference.diagnostics import diagnose, local_shortfall


def autoregressive(correlation, shape, seed=0):
    return lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=shape))


@pytest.mark.parametrize("correlation", [-0.4, 0, 0.5, 0.95])
@pytest.mark.parametrize("ties", [False, True])
def test_they_are_those_of_arviz(correlation, ties):
    draws = np.exp(autoregressive(correlation, (5, 4, 600)))
    if ties:
        draws[..., 1::3] = draws[..., ::3]
    bulk, tail, rhat = diagnose(draws)
    assert bulk == pytest.approx(array_stats.ess(draws, method="bulk"), rel=0.005)
    assert tail == pytest.approx(array_stats.ess(draws, method="tail", prob=0.05), rel=0.005)
    assert rhat == pytest.approx(array_stats.rhat(draws), abs=1e-4)


def test_a_quantity_that_never_moves_never_passes():
    assert diagnose(np.ones((1, 4, 100))).shortfall(10) == np.inf


def test_many_local_quantities_pass_together_but_one_stray_chain_is_seen():
    draws = np.random.default_rng(0).normal(size=(4, 100, 5000))
    assert local_shortfall(draws, 200) < 1
    draws[0, :, 17] += 1.5
    assert local_shortfall(draws, 200) > 1
