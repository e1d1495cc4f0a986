"""A misfit of counts names a model that mends it, and that model then passes."""

import numpy as np
import pytest

import tallies as tl

X = np.random.default_rng(0).normal(size=500)
MEAN = np.exp(0.7 + 0.4 * X)
POISSON = tl.Poisson(MEAN)
CASES = {
    'family="com_poisson"': (tl.ComPoisson(MEAN, 2.5), {}, {"family": "com_poisson"}),
    'Try hurdle="~ 1"': (tl.Hurdle(POISSON, 0.03), {}, {"hurdle": "~ 1"}),
    "trunc(lb=1)": (tl.Truncated(POISSON, 1), {}, {"formula": "y | trunc(lb=1) ~ x"}),
    "Add it to the hurdle": (tl.Hurdle(POISSON, log_odds=X), {"hurdle": "1"}, {"hurdle": "x"}),
}


@pytest.mark.parametrize("advice", CASES)
def test_the_advice_mends_the_misfit(advice):
    truth, wrong, right = CASES[advice]
    data = {"x": X, "y": truth.rvs(rng=1)}
    plain = {"formula": "y ~ x", "data": data, "family": "poisson", "ess": 200, "rng": 0}
    assert advice in " ".join(tl.fit(**plain | wrong).check().findings)
    assert tl.fit(**plain | right).check().passed
