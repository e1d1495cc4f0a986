import numpy as np
import pytest

import tallies as tl
from tallies.regression.summary import describe


@pytest.mark.parametrize(("shape", "size"), [(1, 4001), (9, 200), (9, 399), (9, 4000), (9, 4001)])
@pytest.mark.parametrize("mass", [0.1, 0.8, 0.95, 0.9999])
def test_quantiles_and_moments(shape, size, mass):
    draws = np.random.default_rng(0).gamma(shape, size=(3, size))
    found = describe(draws, mass)
    shares = [0.5, (1 - mass) / 2, (1 + mass) / 2]
    expected = [*np.quantile(draws, shares, axis=1), draws.mean(1), draws.std(1, ddof=1)]
    assert np.array(list(found.values())) == pytest.approx(np.array(expected))


def test_moments_are_missing_where_a_tail_is_too_heavy():
    rng = np.random.default_rng(0)
    draws = [rng.exponential(size=4000) ** -2, rng.standard_cauchy(4000), rng.standard_t(5, 4000)]
    assert np.isnan(describe(np.array(draws), 0.95)["sd"]).tolist() == [True, True, False]


@pytest.mark.parametrize("mass", [0, 1, 95, "0.9", np.nan])
def test_a_bad_mass(mass):
    with pytest.raises(tl.InputError, match="mass"):
        describe(np.arange(10.0), mass)


def test_group_effects_are_in_the_users_units():
    x, slopes = np.tile(np.arange(100.0, 120), 6), np.linspace(-0.05, 0.05, 6)
    data = {
        "x": x,
        "g": np.repeat(list("uvwxyz"), 20),
        "y": np.exp(8 + slopes.repeat(20) * (x - 110)).round(),
    }
    effects = tl.fit("y ~ x + (1 + x | g)", data, family="poisson", ess=200, rng=0).group_effects()
    assert effects.xs("x", level="term")["median"].to_numpy() == pytest.approx(slopes, abs=0.008)


@pytest.mark.parametrize("size", [2, 3, 5, 41, 1000])
@pytest.mark.parametrize("mass", [0.01, 0.5, 0.95, 0.9999])
def test_bounded_draws_are_not_sorted_but_have_the_same_quantiles(size, mass):
    draws = np.random.default_rng(size).random((30, size)).round(2)
    found = describe(draws, mass, bounded=True)
    expected = np.quantile(draws, [0.5, (1 - mass) / 2, (1 + mass) / 2], axis=-1)
    np.testing.assert_allclose([found[name] for name in ("median", "lower", "upper")], expected)
