import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import tallies as tl
from tallies.answers.check.tail_areas import upper_tail


def counts(rng, shape=1e9, zeros=0.0, sd=0.0, size=200):
    x, g = rng.normal(size=size), np.arange(size) % 10
    rate = 5 * np.exp(0.5 * x + rng.normal(0, sd, 10)[g]) * rng.gamma(shape, 1 / shape, size)
    return {"x": x, "g": g, "y": rng.poisson(rate) * (rng.random(size) >= zeros)}


def successes(rng, concentration=1e9):
    x = rng.normal(size=60)
    p = rng.beta(expit(x / 2) * concentration, expit(-x / 2) * concentration)
    return {"x": x, "n": 20, "y": rng.binomial(20, p)}


def ratings(rng, bend=0.0):
    x, z, cutpoints = rng.uniform(-1, 1, 600), rng.normal(size=600), np.arange(-1.5, 2)
    below = expit(cutpoints - np.outer(x, 0.5 + bend * cutpoints) - z[:, None] / 2)
    return {"x": x, "z": z, "y": (rng.random((600, 1)) > below).sum(axis=1)}


def millions(rng, shape=1e9):
    y = np.arange(40)
    masses = [stats.nbinom(shape, shape / (shape + mean)).pmf(y) for mean in (2, 3)]
    weights = [rng.multinomial(5_000_000, mass / mass.sum()) for mass in masses]
    return {"x": np.repeat([0, 1], 40), "y": np.tile(y, 2), "w": np.concatenate(weights)}


def checked(formula, data, family, **options):
    return tl.fit(formula, data, family=family, ess=400, rng=0, **options).check()


@pytest.mark.parametrize(
    ("formula", "simulate", "family"),
    [
        ("y ~ x", counts, "poisson"),
        ("y ~ x", lambda rng: counts(rng, shape=1), "gamma_poisson"),
        ("y | trials(n) ~ x", successes, "binomial"),
        ("y ~ x + z", ratings, "ordinal"),
        ("y | weights(w) ~ x", millions, "poisson"),
    ],
)
def test_quiet_on_data_from_the_model(formula, simulate, family):
    tables = (simulate(np.random.default_rng(seed)) for seed in range(25))
    alarms = sum(not checked(formula, data, family).passed for data in tables)
    assert stats.binomtest(alarms, 25, 0.03, "greater").pvalue > 0.01


@pytest.mark.parametrize(
    ("formula", "simulate", "family", "wider"),
    [
        ("y ~ x", lambda rng: counts(rng, shape=5), "poisson", "gamma_poisson"),
        ("y ~ x + (1 | g)", lambda rng: counts(rng, shape=5, sd=1), "poisson", "gamma_poisson"),
        ("y | weights(w) ~ x", lambda rng: millions(rng, shape=300), "poisson", "gamma_poisson"),
        ("y | trials(n) ~ x", lambda rng: successes(rng, 10), "binomial", "beta_binomial"),
    ],
)
def test_overdispersion_names_the_family_to_try(formula, simulate, family, wider):
    check = checked(formula, simulate(np.random.default_rng(0)), family)
    assert "overdispersed" in check.findings[0]
    assert f'family="{wider}"' in check.findings[0]
    assert "overdispersed" in repr(check)


def test_zeros_are_found_even_where_the_shape_hides_them():
    data = counts(np.random.default_rng(0), shape=5, zeros=0.25, size=300)
    assert any(
        "zero_inflation" in each for each in checked("y ~ x", data, "gamma_poisson").findings
    )
    assert checked("y ~ x", data, "gamma_poisson", zero_inflation="1").passed


def test_the_predictor_that_breaks_proportional_odds_is_named():
    (finding,) = checked("y ~ x + z", ratings(np.random.default_rng(0), 0.5), "ordinal").findings
    assert finding.startswith("x breaks proportional odds")


def test_a_mean_that_a_long_tailed_predictor_inflates_is_found():
    rng = np.random.default_rng(3)
    x = rng.exponential(size=260) ** 1.3
    y = rng.poisson(rng.gamma(0.5, 4 * np.exp(4 * np.tanh(x / 2))))
    fit = tl.fit("y ~ x", {"x": x, "y": y}, family="gamma_poisson", rng=0)
    mean = fit.check().table.loc["mean"]
    assert mean.misfit
    assert mean.observed == pytest.approx(y.mean())
    assert mean.replicated == pytest.approx(np.median(fit.predict().draws.mean(axis=1)), rel=0.15)
    assert checked("y ~ tanh", {"tanh": np.tanh(x / 2), "y": y}, "gamma_poisson").passed


def test_a_misfit_lies_outside_the_range_that_is_printed():
    found = 0
    for seed in range(4):
        data = counts(np.random.default_rng(seed), shape=5, zeros=0.25, size=300)
        misfits = checked("y ~ x", data, "gamma_poisson").table.query("misfit")
        assert not misfits.observed.between(misfits.lower, misfits.upper).any()
        found += "zeros" in misfits.index
    assert found >= 3


@pytest.mark.parametrize(("dispersion", "advice"), [(None, "a dispersion formula"), ("x", "lacks")])
def test_advice_is_a_step_that_the_model_has_not_taken(dispersion, advice):
    data = counts(np.random.default_rng(0), shape=20, size=1000)
    data["y"][0] = 200
    findings = checked("y ~ x", data, "gamma_poisson", dispersion=dispersion).findings
    (largest,) = (each for each in findings if each.startswith("The largest"))
    assert largest.endswith(f"{advice}.")


def test_the_verdict_says_what_was_tested(fits):
    assert checked("y ~ 1", {"y": [0, 0, 1, 1]}, "binomial").verdict == (
        "No misfit was found. The check tested the mean. The order of the rows was not tested, "
        "since they are sorted by the outcome."
    )
    assert (
        fits["poisson"]
        .check()
        .verdict.endswith(
            "the extremes, patterns by predictor, patterns by group and likeness of neighbours."
        )
    )


def test_one_wild_count_is_found():
    data = counts(np.random.default_rng(0))
    data["y"][0] = 90
    assert checked("y ~ x", data, "poisson").table.misfit["largest"]


def test_frequencies_count_every_observation(fit):
    frequencies = fit.check().frequencies
    assert frequencies.observed.sum() == fit.observations
    assert frequencies.expected.sum() == pytest.approx(fit.observations)


def test_large_weights_are_replicated_like_repeated_rows():
    data = pd.DataFrame({"y": [0, 1, 2, 3], "w": [3680, 3680, 1840, 800]})
    zeros = checked("y | weights(w) ~ 1", data, "poisson").frequencies.iloc[0]
    chance = np.exp(-np.average(data.y, weights=data.w))
    sd = np.sqrt(10_000 * (chance * (1 - chance) - chance**2 * np.log(chance)))
    assert zeros.expected == pytest.approx(10_000 * chance, abs=10)
    assert zeros.upper - zeros.lower == pytest.approx(2 * 1.96 * sd, rel=0.12)


@pytest.mark.parametrize("y", [[0] * 8, [1] * 8, [0, 1] * 4])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_tiny_tables_raise_no_alarm(y, family):
    assert checked("y ~ 1", {"y": y[:4]}, family).passed


def test_few_replicates_give_no_more_small_p_values_than_chance():
    rng = np.random.default_rng(0)
    p = np.array([upper_tail(each[0], each[1:], 1e-9) for each in rng.gumbel(size=(4000, 31))])
    assert (p < 0.005).mean() < 0.008
    assert upper_tail(8, rng.normal(size=30), 1e-9) < 0.001


def test_a_prior_cannot_be_checked_or_cross_validated():
    prior = tl.simulate_prior("y ~ 1", {"y": [1, 2]}, family="poisson", rng=0)
    for task in (prior.check, prior.loo):
        with pytest.raises(tl.InputError, match="simulate_prior"):
            task()


def test_large_counts_get_bins_of_a_round_width():
    counts = np.random.default_rng(0).negative_binomial(3, 0.002, 300)
    check = tl.fit("y ~ 1", {"y": counts}, family="gamma_poisson", ess=100, rng=0).check()
    assert check.frequencies.start.tolist()[:4] == [0, 1, 201, 401]


@pytest.mark.parametrize("term", ["ar1", "rw"])
def test_holidays_that_a_series_absorbs_are_named(term):
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=150)
    level = 7 + (rng.normal(0, 0.05, 150).cumsum() if term == "rw" else rng.normal(0, 0.05, 150))

    def checked(dip):
        data = {"day": days, "y": rng.poisson(np.exp(level - dip * (days == "2024-03-29")))}
        return tl.fit(f"y ~ {term}(day)", data, family="poisson", ess=200, rng=0).check()

    assert not checked(0).table.loc[f"jumps in {term}(day)", "misfit"]
    said = " ".join(checked(0.6).findings).replace(" and 2024-03-30", "")
    assert "usual step, at 2024-03-29. " in said
