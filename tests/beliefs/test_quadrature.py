"""Awkward priors and likelihoods whose posteriors are known exactly."""

import math

import numpy as np
import pytest
from scipy import stats

import tallies as tl

LINE, HALF_LINE = (-np.inf, np.inf), (0, np.inf)
CHANCES = np.array([1e-7, 0.025, 0.3, 0.5, 0.9])


def normalised(function, support):
    return tl.update(function, likelihood=lambda x: 1, support=support).posterior


def assert_same(found, truth, rel=1e-8):
    x = truth.ppf(CHANCES)
    for method, argument in [("ppf", CHANCES), ("cdf", x), ("sf", x), ("pdf", x)]:
        expected = pytest.approx(getattr(truth, method)(argument), rel=rel, abs=1e-14)
        assert getattr(found, method)(argument) == expected
    assert found.mean() == pytest.approx(truth.mean(), rel=rel)
    assert found.var() == pytest.approx(truth.var(), rel=10 * rel, abs=0)


@pytest.mark.parametrize("shape", [1, 5])
def test_a_plain_function_gives_the_conjugate_answer(shape):
    exact = tl.update(tl.Beta(shape, shape), successes=12, trials=18)
    result = tl.update(lambda p: 7 * (p * (1 - p)) ** (shape - 1), successes=12, trials=18)
    assert_same(result.posterior, exact.posterior)
    assert result.log_evidence == pytest.approx(exact.log_evidence, abs=1e-10)
    assert result.posterior.mode() == pytest.approx(exact.posterior.mode(), abs=1e-8)
    np.testing.assert_allclose(result.posterior.hdi(), exact.posterior.hdi(), rtol=1e-8)
    assert result.posterior.logcdf(1e-30) == pytest.approx(exact.posterior.logcdf(1e-30), rel=1e-9)


@pytest.mark.parametrize(
    ("k", "n", "evidence"), [(123456, 10**6, 6.492898e-7), (3, 10**7, 2.399998e-13)]
)
@pytest.mark.parametrize("as_function", [False, True])
def test_very_narrow_peaks(k, n, evidence, as_function):
    data = {"successes": k, "trials": n}
    if as_function:
        data = {"likelihood": lambda p: stats.binom.pmf(k, n, p), "support": (0, 1)}
    result = tl.update(lambda p: p * (1 - p), **data)
    assert np.exp(result.log_evidence) == pytest.approx(evidence, rel=1e-6, abs=0)
    assert_same(result.posterior, tl.Beta(k + 2, n - k + 2))


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (0.1, 0.2), (3, 0.3)])
def test_poles_at_the_ends(a, b):
    found = normalised(lambda p: p ** (a - 1) * (1 - p) ** (b - 1), (0, 1))
    assert_same(found, tl.Beta(a, b))
    assert found.pdf(1) == np.inf


def test_mass_nearer_to_the_ends_than_floats_can_go():
    found = normalised(lambda x: (x - 2) ** -0.999 * (5 - x) ** -0.997, (2, 5))
    assert found.mean() == pytest.approx(2 + 3 * 0.25, rel=1e-9)


def test_several_narrow_peaks_of_different_sizes():
    truth = tl.Mixture(
        [tl.Normal(-40, 1e-3), tl.Normal(3, 1), tl.Normal(700, 0.05)], [0.2, 0.45, 0.35]
    )
    found = tl.update(np.ones_like, log_likelihood=truth.logpdf, support=LINE).posterior
    assert found.cdf([-39, 3, 700]) == pytest.approx([0.2, 0.425, 0.825], abs=1e-8)
    assert len(found.hdi(0.9)) == 3


def test_a_spike_on_a_floor():
    found = normalised(lambda p: 1 + stats.norm.pdf(p, 0.4321, 2e-5), (0, 1))
    assert found.cdf(0.5) == pytest.approx(0.75, abs=1e-8)


def test_steps_in_a_function_that_takes_only_scalars():
    found = normalised(lambda p: 0 if p < 0.1 else 3 if p < math.pi / 10 else 1, (0, 1))
    total = 3 * (math.pi / 10 - 0.1) + 1 - math.pi / 10
    assert found.cdf([0.09, 0.2, 0.9]) == pytest.approx(
        [0, 0.3 / total, 1 - 0.1 / total], abs=1e-11
    )


def test_a_function_that_sums_over_its_data_is_called_one_point_at_a_time():
    data = np.arange(7.0)
    result = tl.update(
        lambda x: 1, log_likelihood=lambda x: -((data - x) ** 2).sum() / 2, support=LINE
    )
    assert_same(result.posterior, tl.Normal(3, 7**-0.5))


def test_a_distant_peak_that_underflows_around_it():
    found = normalised(lambda x: math.exp(-(((x - 1000) / 0.01) ** 2) / 2), LINE)
    assert_same(found, tl.Normal(1000, 0.01), rel=1e-7)


def test_half_lines_and_overflow_far_out():
    assert_same(normalised(lambda x: x**11 * math.exp(-2 * x), HALF_LINE), tl.Gamma(12, 2))
    assert normalised(lambda x: np.exp(x - 4), (-np.inf, 4)).median() == pytest.approx(
        4 - np.log(2)
    )


def test_heavy_tails_have_quantiles_but_not_moments():
    found = tl.update(stats.halfcauchy(), log_likelihood=lambda x: 0 * x).posterior
    assert found.isf(1e-9) == pytest.approx(stats.halfcauchy.isf(1e-9))
    assert found.mean() == found.var() == np.inf
    assert_same(normalised(stats.t(2.5, 1).pdf, LINE), tl.StudentT(2.5, 1, 1))


def test_an_improper_prior_gives_a_posterior_but_no_evidence():
    result = tl.update(lambda rate: 1 / rate, events=4, exposure=2)
    assert_same(result.posterior, tl.Gamma(4, 2))
    assert result.log_evidence is None


def test_a_posterior_does_not_follow_later_changes_to_its_function():
    belief, flips = tl.Beta(1, 1), [1, 1, 0] * 4
    for flip in flips:
        belief = tl.update(belief, likelihood=lambda p: p if flip else 1 - p).posterior  # noqa: B023
    assert_same(belief, tl.Beta(9, 5))


@pytest.mark.parametrize(
    ("prior", "likelihood", "support", "message"),
    [
        (lambda p: 1 / p, lambda p: 1 - p, (0, 1), "improper: it has infinite mass towards 0"),
        (lambda p: 1 / (1 - p), lambda p: p, (0, 1), "infinite mass towards 1"),
        (lambda x: 1, lambda x: 1 / (1 + abs(x)), LINE, "improper"),
        (lambda x: 1 / (x * np.log(x)), lambda x: 1, (2, np.inf), "improper"),
        (lambda x: 1, np.exp, HALF_LINE, "improper"),
        (lambda x: 1 / abs(x - 0.3), lambda x: 1, (0, 1), "improper"),
        (lambda p: p < 0.3, lambda p: p > 0.6, (0, 1), "zero everywhere"),
        (lambda p: p - 0.5, lambda p: p, (0, 1), "may not be negative"),
        (lambda p: 1, lambda p: np.where(p < 0.5, 1, np.nan), (0, 1), "not a number near 0.5"),
        (tl.Beta(1, 1), lambda p: (p * (1 - p)) ** 495, None, "log_likelihood="),
        (lambda p: 1, lambda p: None, (0, 1), "returned None"),
        (lambda p: 1, lambda p: 1, None, "needs support="),
    ],
)
def test_there_is_no_posterior_and_the_error_says_why(prior, likelihood, support, message):
    with pytest.raises(tl.InputError, match=message):
        tl.update(prior, likelihood=likelihood, support=support)
