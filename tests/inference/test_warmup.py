import numpy as np
import pytest

from tallies.inference.chains import QUARTER_TURN, Chains
from tallies.inference.warmup import SQUARED_ERROR, warm_up
from tallies.inference.whitening import Whitening


def skewed(points, need):
    """The logs of Poisson means, given counts of 100 each, in units of their sd."""
    means = 100 * np.exp(points / 10)
    return (10 * points - means).sum(axis=1), 10 - means / 10


@pytest.mark.parametrize("seed", range(6))
def test_warm_up_does_not_end_on_a_step_that_it_found_too_coarse(seed):
    whitening = Whitening(np.zeros(1000), np.eye(1), np.ones(999))
    chains = Chains(skewed, whitening, 16, np.random.default_rng(seed), lambda: None, 1)
    warm_up(chains, 1, QUARTER_TURN)
    assert np.square([chains.advance() for _ in range(10)]).mean() < 2 * SQUARED_ERROR
