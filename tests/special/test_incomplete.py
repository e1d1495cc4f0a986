"""Log densities and log tails against mpmath's quadrature, in both tails."""

from itertools import combinations_with_replacement

import mpmath
import numpy as np
import pytest

import tallies as tl

mp = mpmath.MPContext()
mp.dps = 45
SHAPES = [1e-6, 0.4, 30, 9e4, 1e9, 1e16]


def exact(expected):
    return pytest.approx(float(expected), rel=1e-9, abs=1e-9)


def beta_tails(a, b, x):
    """Both log tails, by Lentz's continued fraction or, for two huge shapes, by quadrature."""
    a, b, x = mp.mpf(a), mp.mpf(b), mp.mpf(x)
    if x > (a + 1) / (a + b + 2):
        return beta_tails(b, a, 1 - x)[::-1]
    front = a * mp.log(x) + b * mp.log1p(-x) + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
    if min(a, b) > 1e6:
        step = 1 / (abs(a - (a + b) * x) + mp.sqrt((a + b) * x * (1 - x)))
        area = outward(lambda s: -a * s - (a + b) * mp.log1p(x * mp.expm1(-s)), step)
    else:
        c, d = 1, 1 / (1 - (a + b) * x / (a + 1))
        area, m = d / a, 0
        while m == 0 or abs(c * d - 1) > 1e-20:
            m += 1
            even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
            odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
            for term in (even, odd):
                c, d = 1 + term / c, 1 / (1 + term * d)
                area *= c * d
    lower = front + mp.log(area)
    return lower, mp.log1p(-mp.exp(lower))


def outward(log_function, step):
    def function(s):
        return mp.exp(log_function(s * step))

    return step * mp.quad(function, [0, 8, 50], method="gauss-legendre", maxdegree=4)


def gamma_tails(shape, x):
    """A gamma is the limit of a beta whose second shape is enormous."""
    with mp.workdps(110):
        return beta_tails(shape, mp.mpf(10) ** 60, mp.mpf(x) / mp.mpf(10) ** 60)


def points_of(distribution):
    near = distribution.mean() + distribution.std() * np.array([-50, -3, 0.3, 7, 50])
    points = np.r_[near, 1e-200, 0.3, 1 - 1e-12]
    return points[(points > 0) & (points < distribution.support()[1])].tolist()


@pytest.mark.parametrize(("a", "b"), list(combinations_with_replacement(SHAPES, 2)))
def test_beta(a, b):
    for first, second in [(a, b), (b, a)][: 1 + (a != b)]:
        distribution = tl.Beta(first, second)
        first, second = mp.mpf(first), mp.mpf(second)
        constant = mp.loggamma(first + second) - mp.loggamma(first) - mp.loggamma(second)
        for x in points_of(distribution):
            lower, upper = beta_tails(first, second, x)
            assert distribution.logcdf(x) == exact(lower)
            assert distribution.logsf(x) == exact(upper)
            density = (first - 1) * mp.log(x) + (second - 1) * mp.log1p(-x) + constant
            assert distribution.logpdf(x) == exact(density)


@pytest.mark.parametrize("shape", SHAPES)
def test_gamma(shape):
    distribution = tl.Gamma(shape, 0.3)
    for x in [*points_of(distribution), 1e4, 1e18]:
        z = mp.mpf(0.3) * x
        lower, upper = gamma_tails(shape, z)
        assert distribution.logcdf(x) == exact(lower)
        assert distribution.logsf(x) == exact(upper)
        assert distribution.logpdf(x) == exact(
            shape * mp.log(z) - z - mp.loggamma(shape) - mp.log(x)
        )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("mean", [1e-3, 40, 1e8])
def test_gamma_poisson(mean, shape):
    distribution = tl.GammaPoisson(mean, shape=shape)
    near = mean + distribution.std() * np.array([-40, -2, 0, 5, 60])
    for k in np.unique(np.r_[0, near, 1e8].round().clip(0)):
        lower, upper = beta_tails(shape, k + 1, shape / (mp.mpf(shape) + mean))
        assert distribution.logcdf(k) == exact(lower)
        assert distribution.logsf(k) == exact(upper)


@pytest.mark.parametrize("k", [0, 7, 29_990_000, 30_000_000, 30_200_000, 10**8 - 1])
def test_binomial_and_poisson(k):
    binomial, poisson = tl.Binomial(10**8, 0.3), tl.Poisson(3e7)
    upper, lower = beta_tails(k + 1, 10**8 - k, 0.3)
    assert (binomial.logcdf(k), binomial.logsf(k)) == (exact(lower), exact(upper))
    upper, lower = gamma_tails(k + 1, 3e7)
    assert (poisson.logcdf(k), poisson.logsf(k)) == (exact(lower), exact(upper))


@pytest.mark.parametrize("df", [0.01, 1, 5, 1e6, 1e16])
@pytest.mark.parametrize("x", [0.01, 2, 60, 1e30])
def test_student(df, x):
    df, distribution = mp.mpf(df), tl.StudentT(df, 0, 1)
    with mp.workdps(80):
        outer = beta_tails(df / 2, 0.5, df / (df + mp.mpf(x) ** 2))[0] - mp.log(2)
    assert distribution.logsf(x) == distribution.logcdf(-x) == exact(outer)
    peak = mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(mp.pi * df) / 2
    assert distribution.logpdf(x) == exact(peak - (df + 1) / 2 * mp.log1p(x * x / df))
