import mpmath as mp
import numpy as np
import pytest

import tallies as tl


@pytest.mark.parametrize(
    ("cutpoints", "eta", "concentration", "x"),
    [((-1, 2), 0.3, 6, 0.4), ((-3, 2), -40, 1e3, 1e-9), ((1, 1 + 1e-9), 30, 0.5, 0.999)],
)
def test_it_is_exact_at_the_extremes(cutpoints, eta, concentration, x):
    ours = tl.OrderedBeta(cutpoints, eta, concentration=concentration)
    with mp.workdps(60):
        zero, below_one = (mp.sigmoid(mp.mpf(each) - eta) for each in cutpoints)
        between, one, p = below_one - zero, 1 - below_one, mp.sigmoid(eta)
        a, b = p * concentration, (1 - p) * concentration
        density = mp.mpf(x) ** (a - 1) * (1 - mp.mpf(x)) ** (b - 1) / mp.beta(a, b)
        below = zero + between * mp.betainc(a, b, 0, x, regularized=True)
        mean = one + between * p
        variance = one + between * p * (a + 1) / (concentration + 1) - mean**2
        exact = [zero, between * density, one, below, 1 - below, mean, variance]
    found = [*ours.pdf([0, x, 1]), ours.cdf(x), ours.sf(x), ours.mean(), ours.var()]
    assert found == pytest.approx([float(each) for each in exact], rel=1e-9, abs=0)


def test_quantiles_regions_and_draws_have_the_ends():
    share = tl.OrderedBeta([-1, 1], concentration=8)
    end = 1 / (1 + np.e)
    assert share.ppf([0, end - 1e-9, 0.5, 1 - end + 1e-9, 1]) == pytest.approx([0, 0, 0.5, 1, 1])
    assert share.isf(share.sf(0.3)) == pytest.approx(0.3)
    assert share.cdf([-1, 0, 1]) == pytest.approx([0, end, 1])
    zero, (low, high), one = share.hdi(0.8)
    assert (zero, one) == ((0, 0), (1, 1))
    assert share.cdf(high) - share.cdf(low) + 2 * end == pytest.approx(0.8)
    draws = share.rvs(20_000, rng=0)
    found = [np.mean(draws == 0), np.mean(draws == 1), draws.var()]
    assert found == pytest.approx([end, end, share.var()], abs=0.01)
