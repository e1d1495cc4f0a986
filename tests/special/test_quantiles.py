"""Each quantile is bracketed by the tails at its neighbouring floats."""

import numpy as np
import pytest

import tallies as tl

SHAPES = np.array([1e-6, 0.01, 0.2, 1, 3.3, 50, 1000, 9e3, 2e5, 1e9, 1e16])
TAILS = np.array([1e-290, 1e-40, 1e-11, 1e-4, 0.025, 0.4, 0.5])


def assert_inverts(distribution, tails):
    for quantile, log_tail, sign in [("ppf", "logcdf", 1), ("isf", "logsf", -1)]:
        x = getattr(distribution, quantile)(tails)
        nudge = sign * (1e-13 * x + 1e-290)
        less, more = (getattr(distribution, log_tail)(x + side * nudge) for side in (-1, 1))
        np.testing.assert_array_less(less - np.log(tails), 1e-9)
        np.testing.assert_array_less(np.log(tails) - more, 1e-9)


def test_extreme_betas_together():
    assert_inverts(tl.Beta(SHAPES[:, None, None], SHAPES[:, None]), TAILS)


def test_extreme_gammas_together():
    assert_inverts(tl.Gamma(SHAPES[:, None], 2), TAILS)


@pytest.mark.parametrize("a", SHAPES[2:8])
def test_a_few_at_a_time(a):
    assert_inverts(tl.Beta(a, SHAPES[2:8, None]), TAILS[2:])
    assert_inverts(tl.Gamma(a, 1), TAILS[2:])


def test_many_ordinary_ones_have_nearly_every_digit():
    a, b = np.exp(np.random.default_rng(1).uniform(-1, 8, (2, 20_000)))
    for distribution in [tl.Beta(a, b), tl.Gamma(a, b)]:
        assert distribution.cdf(distribution.ppf(0.025)) == pytest.approx(0.025, rel=1e-10)
