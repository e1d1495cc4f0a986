from itertools import product

import mpmath
import numpy as np
import pytest

import tallies as tl

mp = mpmath.MPContext()
mp.dps = 60


def exact(expected):
    return pytest.approx(np.array(expected, dtype=float), rel=1e-9, abs=1e-9)


def masses(n, a, b, count):
    """The first masses, each from the one before."""
    a, b = mp.mpf(a), mp.mpf(b)
    mass = mp.exp(mp.loggamma(b + n) + mp.loggamma(a + b) - mp.loggamma(b) - mp.loggamma(a + b + n))
    for k in range(count):
        yield mass
        mass *= (n - k) * (a + k) / ((k + 1) * (b + max(n - k - 1, 0)))


@pytest.mark.parametrize(("a", "b"), list(product([1e-6, 0.5, 40, 1e7, 1e16], repeat=2)))
def test_both_tails_of_a_table(a, b):
    every = np.array(list(masses(120, a, b, 121)))
    distribution = tl.BetaBinomial(120, a=a, b=b)
    assert distribution.logcdf(range(121)) == exact([mp.log(x) for x in every.cumsum()])
    assert distribution.logsf(range(120)) == exact([mp.log(x) for x in every[:0:-1].cumsum()[::-1]])


@pytest.mark.parametrize("n", [30_000, 30_001, 10**8])
@pytest.mark.parametrize(
    ("a", "b"), [(1e-6, 1e-6), (0.5, 3), (500, 500), (1e10, 1e16), (1e16, 1e16)]
)
def test_the_first_counts_of_many_trials(n, a, b):
    sums, counts = np.cumsum(list(masses(n, a, b, 400))), np.array([0, 17, 99, 399])
    distribution = tl.BetaBinomial(n, a=a, b=b)
    assert distribution.logcdf(counts) == exact([mp.log(x) for x in sums[counts]])
    assert tl.BetaBinomial(n, a=b, b=a).logsf(n - 100) == exact(mp.log(sums[99]))


@pytest.mark.parametrize("b", [1e-6, 0.5, 40, 1e7, 1e16])
@pytest.mark.parametrize("k", [12_345, 50_000_001, 10**8 - 3])
def test_the_closed_form_when_a_is_one(b, k):
    n, big = 10**8, mp.mpf(b)
    upper = (
        mp.loggamma(n + 1)
        - mp.loggamma(n - k)
        + mp.loggamma(n - k + big)
        - mp.loggamma(n + 1 + big)
    )
    distribution = tl.BetaBinomial(n, a=1, b=b)
    assert distribution.logsf(k) == exact(upper)
    assert distribution.logcdf(k) == exact(mp.log1p(-mp.exp(upper)))


@pytest.mark.parametrize("concentration", [1e7, 1e16])
def test_blocks_agree_with_a_sum_of_every_mass_around_a_narrow_peak(concentration):
    distribution = tl.BetaBinomial(10**8, p=0.3, concentration=concentration)
    k = np.arange(3e7 - 14 * distribution.std(), 3e7 + 14 * distribution.std()).round()
    every, places = distribution.pmf(k), (k.size * np.array([0.2, 0.45, 0.5, 0.8])).astype(int)
    assert distribution.logcdf(k[places]) == exact(np.log(every.cumsum()[places]))
    assert distribution.logsf(k[places]) == exact(np.log(every[::-1].cumsum()[::-1][places + 1]))


def test_mixed_parameters_broadcast():
    n, a, k = np.array([[0], [900], [5], [10**6]]), np.array([0.5, 2, 30]), np.array([4, 0, 700])
    singly = [[tl.BetaBinomial(m, a=a[j], b=3).sf(k[j]) for j in range(3)] for m in n.flat]
    assert tl.BetaBinomial(n, a=a, b=3).sf(k) == pytest.approx(np.array(singly), rel=1e-12)
