import mpmath
import numpy as np
import pytest

from tallies.special.rising import log_rising, log_rising_slope, rough_log_rising


@pytest.mark.parametrize("k", [0, 1, 2, 17, 1000, 1e8])
def test_against_mpmath_on_both_sides_of_every_switch(k):
    bases = np.array([1e-200, 1e-8, 0.3, 1, 7.9, 8.1, 99, 9999.9, 10000.1, 1e7, 1e15, 1e100])
    with mpmath.workdps(250):
        exact = [mpmath.mpf(a) for a in bases]
        values = [float(mpmath.loggamma(a + k) - mpmath.loggamma(a)) for a in exact]
        slopes = [float(a * (mpmath.digamma(a + k) - mpmath.digamma(a))) for a in exact]
    assert log_rising(bases, np.array([k])) == pytest.approx(values, rel=1e-10, abs=1e-10)
    assert log_rising_slope(bases, np.array([k])) == pytest.approx(slopes, rel=1e-10, abs=1e-10)


@pytest.mark.parametrize("k", [0, 1, 2, 17, 1000, 1e6])
def test_single_precision_loses_little_more_than_its_rounding(k):
    bases = np.float32([1e-30, 1e-8, 0.3, 1, 8, 99, 1e4, 1e7, 1e15])
    found = rough_log_rising(bases, np.float32([k]))
    assert found.dtype == np.float32
    assert found == pytest.approx(log_rising(bases.astype(float), np.array([k])), 1e-6, 4e-5)
