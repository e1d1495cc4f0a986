"""Truncated counts, hurdles and the COM-Poisson, against sums in mpmath."""

import mpmath as mp
import numpy as np
import pytest

import tallies as tl
from tallies.distributions.com_poisson_series import FEWEST_TILED, solve


@pytest.fixture(autouse=True)
def digits():
    with mp.workdps(40):
        yield


def poisson(rate):
    return lambda k: mp.exp(k * mp.log(rate) - rate - mp.loggamma(k + 1))


def gamma_poisson(mean, shape):
    q = mp.mpf(mean) / (mp.mpf(mean) + shape)
    return lambda k: mp.rf(shape, k) / mp.factorial(k) * (1 - q) ** shape * q**k


def assert_is(ours, counts, terms, x):
    """`terms` are in proportion to the masses of all `counts` that matter."""
    total = mp.fsum(terms)
    masses = [each / total for each in terms]
    mean = mp.fdot(masses, counts)
    variance = mp.fdot(masses, [(k - mean) ** 2 for k in counts])
    at = counts.index(x)
    assert ours.mean() == pytest.approx(float(mean), rel=1e-9, abs=0)
    assert ours.var() == pytest.approx(float(variance), rel=1e-6, abs=1e-13 * float(mean) ** 2)
    found = ours.logpmf(x), ours.logcdf(x), ours.logsf(x)
    exact = masses[at], mp.fsum(masses[: at + 1]), mp.fsum(masses[at + 1 :])
    assert found == pytest.approx([float(mp.log(each)) for each in exact], rel=1e-8, abs=1e-11)


@pytest.mark.parametrize(
    ("base", "mass", "lower", "upper", "x"),
    [
        (tl.Poisson(1e-12), poisson(1e-12), 1, np.inf, 2),
        (tl.Poisson(0.01), poisson(0.01), 30, np.inf, 31),
        (tl.Poisson(3), poisson(3), 4, np.inf, 9),
        (tl.Poisson(3), poisson(3), 300, 400, 301),
        (tl.Poisson(5000), poisson(5000), 2, 49, 40),
        (tl.Poisson(5000), poisson(5000), 2, 50, 40),
        (tl.GammaPoisson(1e-9, shape=2), gamma_poisson(1e-9, 2), 1, np.inf, 1),
        (tl.GammaPoisson(1e-8, shape=1e-8), gamma_poisson(1e-8, 1e-8), 1, np.inf, 3),
        (tl.GammaPoisson(4, shape=1e12), gamma_poisson(4, 1e12), 3, np.inf, 20),
        (tl.GammaPoisson(1e9, scale=2e9), gamma_poisson(1e9, 0.5), 0, 100, 7),
    ],
    ids=lambda each: "" if callable(each) else repr(each),
)
def test_truncation_is_exact_in_the_far_tails(base, mass, lower, upper, x):
    counts = list(range(lower, int(min(upper, lower + 120)) + 1))
    assert_is(tl.Truncated(base, lower, upper), counts, list(map(mass, counts)), x)


@pytest.mark.parametrize(("rate", "log_odds"), [(1e-10, 0.3), (4, -40), (4, 40)])
def test_a_hurdle_is_exact_with_hardly_any_zeros_or_counts(rate, log_odds):
    counts, mass = list(range(60)), poisson(rate)
    terms = [mp.exp(log_odds) * (1 - mass(0)), *map(mass, counts[1:])]
    assert_is(tl.Hurdle(tl.Poisson(rate), log_odds=log_odds), counts, terms, 1)


@pytest.mark.parametrize(
    ("log_rate", "decay", "counts", "x"),
    [
        (1, 1.5, range(60), 25),
        (-25, 3, range(8), 1),
        (-0.8, 50, range(8), 1),
        (275, 200, range(12), 4),
        (-0.1, 1e-9, range(500), 70),
        (0.02, 0.02, range(900), 100),
        (41.4, 3, range(976_000, 993_000), 985_000),
    ],
)
def test_the_com_poisson_is_the_series_whose_mean_it_is_given(log_rate, decay, counts, x):
    counts, rate = list(counts), mp.exp(log_rate)
    terms = [mp.mpf(1)]
    for k in counts[1:]:
        terms.append(terms[-1] * rate / mp.mpf(k) ** decay)
    mean = float(mp.fdot(terms, counts) / mp.fsum(terms))
    assert_is(tl.ComPoisson(mean, decay), counts, terms, x)
    if not counts[0]:
        assert_is(tl.Truncated(tl.ComPoisson(mean, decay), 1), counts[1:], terms[1:], x)


def test_the_tiles_of_many_com_poissons_agree_with_each_alone():
    rng = np.random.default_rng(0)
    x, y = rng.normal(1, 3, 200), rng.normal(0, 1.5, 200)
    few = FEWEST_TILED - 1
    alone = [solve(x[at : at + few], y[at : at + few]) for at in range(0, 200, few)]
    assert np.array(solve(x, y)) == pytest.approx(np.hstack(alone), abs=1e-9)


def test_draws_reach_a_range_that_the_base_hardly_does():
    rates = np.array([1e-6, 2, 900])
    draws = tl.Truncated(tl.Poisson(rates), 5, 9).rvs((4000, 3), rng=0)
    terms = np.array([[float(poisson(r)(k) / poisson(r)(5)) for k in range(5, 10)] for r in rates])
    assert draws.mean(axis=0) == pytest.approx(terms @ range(5, 10) / terms.sum(axis=1), abs=0.04)


def test_the_base_is_part_of_the_value():
    hurdle = tl.Hurdle(tl.Poisson(2), 0.25)
    assert repr(hurdle) == "Hurdle(Poisson(2), zero=0.25)"
    assert hurdle == tl.Hurdle(**hurdle.parameters) != tl.Hurdle(tl.Poisson(3), 0.25)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tl.Truncated(tl.Beta(1, 1), 1), "takes a distribution of counts"),
        (lambda: tl.Truncated(tl.Poisson(1), 3, 2), "upper is 2; it must be at least lower"),
        (lambda: tl.Truncated(tl.Poisson(0), 1), "that the base can reach"),
        (lambda: tl.Truncated(tl.Poisson(1), lb=1), "Write lower="),
        (lambda: tl.Hurdle(tl.Poisson(1), psi=0.2), "zero=1 - psi"),
        (lambda: tl.ComPoisson(2, dispersion=2), "decay=1 / dispersion"),
        (lambda: tl.ComPoisson(2, 1e9), "decay is 1000000000"),
    ],
)
def test_bad_arguments_are_errors(make, message):
    with pytest.raises(tl.InputError, match=message):
        make()


@pytest.mark.parametrize("mean", [0.01, 60, 170, 3000, 1e6])
def test_a_long_range_is_the_sum_of_its_masses_on_either_side_of_the_median(mean):
    lower, upper = np.array([0, 50, 150, 2900]), np.array([99, 200, 249, 3100])
    for each in (tl.Poisson(mean), tl.GammaPoisson(mean, shape=[[0.001], [3]])):
        found = each.log_between(lower, upper)
        for at, ends in enumerate(zip(lower, upper + 1, strict=True)):
            summed = np.logaddexp.reduce(each.logpmf(np.arange(*ends)), axis=-1)
            assert found[..., at] == pytest.approx(summed, rel=1e-10, abs=1e-10)
            alone = each.log_between(lower[at], upper[at])
            assert np.ravel(alone) == pytest.approx(np.ravel(summed), rel=1e-10, abs=1e-10)


def test_a_mixture_takes_components_with_several_lower_bounds():
    parts = [tl.Truncated(tl.Poisson(2), lower=[1, 3]), tl.Truncated(tl.Poisson(2), lower=2)]
    mixture = tl.Mixture(parts, [1, 1])
    mass = [float(poisson(2)(k)) for k in range(3)]
    from_one, from_two = mass[2] / (1 - mass[0]), mass[2] / (1 - mass[0] - mass[1])
    assert mixture.support()[0].tolist() == [1, 2]
    assert mixture.pmf(2) == pytest.approx([(from_one + from_two) / 2, from_two / 2])
    assert mixture.ppf(0.01).tolist() == [1, 2]
