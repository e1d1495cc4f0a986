"""A misfit names a model that mends it, and that model then passes."""

import numpy as np
import pytest
from scipy.special import expit

import tallies as tl

RNG = np.random.default_rng(0)
X, N = RNG.normal(size=500), RNG.integers(8, 14, 500)
MEAN, CHANCE = np.exp(0.7 + 0.4 * X), expit(0.6 * X)
POISSON = tl.Poisson(MEAN)
COUNTS = POISSON.rvs(rng=1)
STEADY = np.clip(np.round(N * CHANCE + RNG.normal(0, 0.7, 500)), 0, N)
SUCCESSES = {"formula": "y | trials(n) ~ x", "family": "binomial"}
LABELS = np.array(["0", "1", "2", "3", "4+"])
BANDS = np.array(["0", "1-2", "3-5", "6+"])


def rated(log_scale):
    noise = np.random.default_rng(1).logistic(size=500)
    return np.searchsorted([-1.5, -0.4, 0.4, 1.5], 0.5 * X + np.exp(log_scale) * noise)


# The advice: the outcome, the wrong model and the right one.
CASES = {
    'family="com_poisson"': (tl.ComPoisson(MEAN, 2.5).rvs(rng=1), {}, {"family": "com_poisson"}),
    'Try hurdle="~ 1"': (tl.Hurdle(POISSON, 0.03).rvs(rng=1), {}, {"hurdle": "~ 1"}),
    "trunc(lb=1)": (tl.Truncated(POISSON, 1).rvs(rng=1), {}, {"formula": "y | trunc(lb=1) ~ x"}),
    "trunc(ub=": (tl.Truncated(POISSON, 0, 4).rvs(rng=1), {}, {"formula": "y | trunc(ub=4) ~ x"}),
    "as a band": (np.minimum(COUNTS, 4), {}, {"formula": "labels ~ x"}),
    "Add it to the hurdle": (
        tl.Hurdle(POISSON, log_odds=X).rvs(rng=1),
        {"hurdle": "1"},
        {"hurdle": "x"},
    ),
    'Try family="gamma_poisson"': (
        BANDS[np.searchsorted([0, 2, 5], tl.GammaPoisson(MEAN, shape=1).rvs(rng=1))],
        {},
        {"family": "gamma_poisson"},
    ),
    'try family="ordinal"': (
        LABELS[np.minimum(np.where((COUNTS == 3) & (N > 10), 2, COUNTS), 4)],
        {"family": "com_poisson"},
        {"family": "ordinal"},
    ),
    'hurdle="~ x"': (
        tl.Beta(mean=CHANCE, concentration=8).rvs(rng=1) * tl.Binomial(1, 1 - CHANCE).rvs(rng=2),
        {"family": "ordered_beta"},
        {"family": "ordered_beta", "hurdle": "~ x"},
    ),
    'of successes as the outcome, with family="ordered_beta"': (
        STEADY,
        SUCCESSES,
        {"formula": "I(y / n) ~ x", "family": "ordered_beta"},
    ),
    'level\'s share as the outcome, with family="ordered_beta"': (
        STEADY,
        {"formula": "cbind(y, n - y) ~ x", "family": "multinomial"},
        {"formula": "I(y / n) ~ x", "family": "ordered_beta"},
    ),
    "the failures as the outcome": (
        np.where(RNG.random(500) < 0.15, N, RNG.binomial(N, CHANCE)),
        SUCCESSES | {"family": "beta_binomial"},
        SUCCESSES | {"formula": "I(n - y) | trials(n) ~ x", "zero_inflation": "~ 1"},
    ),
    "Add it to the dispersion": (
        tl.Beta(mean=CHANCE, concentration=np.exp(3 + 0.6 * X)).rvs(rng=1),
        {"family": "beta"},
        {"family": "beta", "dispersion": "x"},
    ),
    "add it to the dispersion": (
        rated(0.5 * X),
        {"family": "ordinal"},
        {"family": "ordinal", "dispersion": "x"},
    ),
    'family="ordinal_adjacent", with cs(x)': (
        tl.AdjacentCategory(np.outer(X, [-1, 0.5, -1]), 0 * X).rvs(rng=1),
        {"family": "ordinal"},
        {"formula": "y ~ cs(x)", "family": "ordinal_adjacent"},
    ),
    "Write cs(x)": (
        tl.Sequential(np.outer(X, [-1, 0.5, -1]) - 1, 0 * X).rvs(rng=1),
        {"family": "ordinal_sequential"},
        {"formula": "y ~ cs(x)", "family": "ordinal_sequential"},
    ),
}


@pytest.mark.parametrize("advice", CASES)
def test_the_advice_mends_the_misfit(advice):
    outcome, wrong, right = CASES[advice]
    data = {"x": X, "n": N, "y": outcome, "labels": LABELS[np.minimum(COUNTS, 4)]}
    plain = {"formula": "y ~ x", "data": data, "family": "poisson", "ess": 100, "rng": 0}
    assert advice in " ".join(tl.fit(**plain | wrong).check().findings)
    assert tl.fit(**plain | right).check().findings == ()


def test_bands_that_spread_too_little_are_not_sent_to_a_wider_family():
    steady = LABELS[np.minimum(tl.ComPoisson(MEAN, 4).rvs(rng=1), 4)]
    fit = tl.fit("y ~ x", {"x": X, "y": steady}, family="poisson", ess=100, rng=0)
    of_bands = [each for each in fit.check().findings if each.startswith("The rows with")]
    assert of_bands
    assert all("com_poisson" in each for each in of_bands)


def test_zeros_that_follow_the_mean_need_no_hurdle():
    data = {"x": X, "y": tl.OrderedBeta([-1, 2], X, concentration=8).rvs(rng=2)}
    check = tl.fit("y ~ x", data, family="ordered_beta", ess=100, rng=0).check()
    assert "chance of a zero by x" in check.table.index
    assert check.passed
