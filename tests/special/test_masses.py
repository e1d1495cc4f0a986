"""Log masses against mpmath, from tiny shapes to the binomial and Poisson limits."""

from itertools import product

import mpmath
import numpy as np
import pytest

import tallies as tl

mp = mpmath.MPContext()
mp.dps = 60
SHAPES = [1e-6, 0.03, 1, 7.5, 900, 1.9e4, 3e4, 1e8, 1e12, 1e16]


def exact(expected):
    return pytest.approx([float(each) for each in expected], rel=1e-9, abs=1e-9)


def log_choose(n, k):
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def counts_around(distribution):
    near = distribution.mean() + distribution.std() * np.array([-6, -1, 0, 2, 9])
    top = min(distribution.support()[1], 1e8)
    return np.unique(np.r_[0, 1, near, top - 1, top].round().clip(0, top)).tolist()


@pytest.mark.parametrize("n", [1, 20, 15_000, 10**8])
def test_beta_binomial(n):
    for a, b in product(map(mp.mpf, SHAPES), repeat=2):
        distribution = tl.BetaBinomial(n, a=float(a), b=float(b))
        counts = counts_around(distribution)
        truth = (log_choose(n, k) + log_beta(a + k, b + n - k) - log_beta(a, b) for k in counts)
        assert distribution.logpmf(counts) == exact(truth)


@pytest.mark.parametrize("mean", [1e-6, 2, 5e3, 1e8])
def test_gamma_poisson(mean):
    for shape in map(mp.mpf, SHAPES):
        distribution = tl.GammaPoisson(mean, shape=float(shape))
        counts, q = counts_around(distribution), mean / (mean + shape)
        truth = (
            log_choose(shape + k - 1, k) + shape * mp.log(1 - q) + k * mp.log(q) for k in counts
        )
        assert distribution.logpmf(counts) == exact(truth)


@pytest.mark.parametrize("n", [1, 20, 15_000, 10**8, 10**15])
@pytest.mark.parametrize("p", [1e-12, 0.3, 1 - 1e-9])
def test_binomial(n, p):
    counts = [*counts_around(tl.Binomial(n, p)), round(n * p)]
    truth = (log_choose(n, k) + k * mp.log(p) + (n - k) * mp.log1p(-p) for k in counts)
    assert tl.Binomial(n, p).logpmf(counts) == exact(truth)


@pytest.mark.parametrize("rate", [1e-9, 3, 2e4, 1e8, 1e16])
def test_poisson(rate):
    counts = counts_around(tl.Poisson(rate))
    truth = (k * mp.log(rate) - rate - mp.loggamma(k + 1) for k in counts)
    assert tl.Poisson(rate).logpmf(counts) == exact(truth)


def test_there_is_no_jump_on_the_way_to_the_binomial_limit():
    concentration = np.geomspace(1e3, 1e9, 2000)
    limit = float(log_choose(20, 5) + 5 * mp.log(0.25) + 15 * mp.log(0.75))
    gap = tl.BetaBinomial(20, p=0.25, concentration=concentration).logpmf(5) - limit
    assert gap == pytest.approx(-10 / concentration, rel=0.02, abs=1e-10)
