"""Fits against closed forms, quadrature and published estimates."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

import tallies as tl


def test_a_logistic_prior_on_the_intercept_gives_a_beta_posterior(assert_quantiles):
    data, priors = {"y": [12], "n": [18]}, {"Intercept": "Logistic(0, 1)"}
    fit = tl.fit("y | trials(n) ~ 1", data, family="binomial", priors=priors, rng=0)
    grid = np.linspace(1e-4, 1 - 1e-4, 5000)
    assert_quantiles(expit(fit.draws["Intercept"]), grid, stats.beta(13, 7).logpdf(grid))


@pytest.mark.parametrize(
    "counts",
    [
        [200, 0, 0, 0, 0],
        [0, 1, 2, 1, 0],
        [250, 500, 0, 3, 250],
        [0, 0, 9, 0, 0, 0, 30, 0, 4, 1, 0, 0],
    ],
)
def test_default_cutpoints_give_a_dirichlet_posterior(counts, assert_quantiles):
    levels = range(1, len(counts) + 1)
    fit = tl.fit("y ~ 1", {"y": np.repeat(levels, counts)}, family="ordinal", levels=levels, rng=1)
    assert list(fit.draws) == [f"cutpoint[{k}|{k + 1}]" for k in levels[:-1]]
    grid, alpha = np.linspace(-40, 40, 40_000), np.add(counts, 5 / len(counts))
    for k, draws in enumerate(fit.draws.values(), 1):
        log_density = -alpha[:k].sum() * np.logaddexp(0, -grid) - alpha[k:].sum() * np.logaddexp(
            0, grid
        )
        assert_quantiles(draws, grid, log_density)


@pytest.mark.parametrize("y", [[4, 5, 6] * 10, [0, 0, 1, 30, 2, 0, 9, 0]])
def test_gamma_poisson_with_default_priors(y, assert_quantiles):
    fit = tl.fit("y ~ 1", {"y": y}, family="gamma_poisson", rng=2)
    intercept, log_shape = np.linspace(-3, 14, 1000), np.linspace(-8, 22, 500)
    mean, shape = np.exp(intercept)[:, None], np.exp(log_shape)
    joint = sum(y.count(k) * stats.nbinom.logpmf(k, shape, shape / (shape + mean)) for k in set(y))
    joint += stats.t.logpdf(intercept, 4, np.log((sum(y) + 0.5) / len(y)), 2.5)[:, None]
    joint += stats.t.logpdf(shape**-0.5, 4) - log_shape / 2
    assert_quantiles(fit.draws["Intercept"], intercept, logsumexp(joint, axis=1))
    assert_quantiles(np.log(fit.draws["shape"]), log_shape, logsumexp(joint, axis=0))


@pytest.mark.parametrize(
    ("prior", "truth"),
    [("Normal(0.5, 0.02)", stats.norm(0.5, 0.02)), ("Gamma(2, 10)", stats.gamma(2, scale=0.1))],
)
def test_given_priors_apply_in_the_users_units(prior, truth, assert_quantiles):
    x, y = np.array([10.0, 11, 12, 14, 17]), np.array([3, 1, 4, 2, 6])
    priors = {"Intercept": "Normal(-2, 1)", "x": prior}
    fit = tl.fit("y ~ x", {"x": x, "y": y}, family="poisson", priors=priors, rng=3)
    intercept, slope = np.linspace(-8, 4, 900), np.linspace(1e-4, 0.7, 900)
    eta = intercept[:, None, None] + slope[:, None] * x
    joint = (y * eta - np.exp(eta)).sum(axis=2) + truth.logpdf(slope)
    joint += stats.norm.logpdf(intercept, -2, 1)[:, None]
    assert_quantiles(fit.draws["Intercept"], intercept, logsumexp(joint, axis=1))
    assert_quantiles(fit.draws["x"], slope, logsumexp(joint, axis=0))


@pytest.mark.parametrize(
    "y", [[20, 21, 19], [0, 25, 38], [0, 0, 1, 3, 0, 9, 2, 0], [2, 3, 5, 4, 1, 7, 3] * 12]
)
def test_a_group_sd_against_quadrature(y, assert_quantiles):
    data = {"y": y, "g": range(len(y)), "n": [40] * len(y)}
    priors = {"Intercept": "Normal(0, 2.5)"}
    fit = tl.fit("y | trials(n) ~ (1 | g)", data, family="binomial", priors=priors, rng=4)
    # Each group's likelihood, blurred by Normal(0, sd), on one grid for effect and intercept.
    grid, log_sd = np.linspace(-60, 60, 2**13, endpoint=False), np.linspace(-9, 3.3, 200)
    frequency = 2 * np.pi * np.fft.rfftfreq(len(grid), grid[1] - grid[0])
    blur = np.exp(-((np.exp(log_sd)[:, None] * frequency) ** 2) / 2)
    joint = (
        stats.norm.logpdf(grid, 0, 2.5)
        + (stats.t.logpdf(np.exp(log_sd) / 2.5, 3) + log_sd)[:, None]
    )
    for k in set(y):
        spectrum = np.fft.rfft(stats.binom.pmf(k, 40, expit(grid)))
        joint += y.count(k) * np.log(np.fft.irfft(spectrum * blur).clip(1e-300))
    assert_quantiles(np.log(fit.draws["sd(Intercept|g)"]), log_sd, logsumexp(joint, axis=1))
    assert_quantiles(fit.draws["Intercept"], grid, logsumexp(joint, axis=0))


def test_berkeley_gives_the_odds_ratio_of_its_totals():
    fit = tl.fit(
        "admit | trials(applications) ~ gender", tl.dataset("admissions"), family="binomial", rng=5
    )
    row = fit.summary().loc["gender[T.male]"]
    assert row["median"] == pytest.approx(np.log(1198 * 1278 / (1493 * 557)), abs=0.007)
    assert row["sd"] == pytest.approx(np.sqrt(1 / 1198 + 1 / 1278 + 1 / 1493 + 1 / 557), rel=0.06)
