"""Ratings with other links, unequal spread, and a coefficient at each cutpoint."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl
from tallies.families import Linear, Noise, get_family


@pytest.fixture(scope="module")
def polarised():
    """Arm b has the same middle as arm a, and twice the spread."""
    rng = np.random.default_rng(0)
    arm, x, g = rng.integers(2, size=1500), rng.normal(10, 1, 1500), np.arange(1500) % 30
    score = 0.8 * (x - 10) + rng.normal(0, 0.5, 30)[g] + rng.normal(size=1500) * 2.0**arm
    y = np.searchsorted([-1.2, -0.3, 0.4, 1.3], score)
    return pd.DataFrame({"y": y, "x": x, "g": g, "arm": np.array(["a", "b"])[arm]})


def assert_covered(fit, truth):
    summary = fit.summary(0.999)
    for name, value in truth.items():
        assert summary.loc[name, "lower"] < value < summary.loc[name, "upper"], name


@pytest.mark.parametrize("priors", [None, {"cutpoints": "Normal(8, 5)"}])
def test_unequal_spread_is_recovered_in_the_reference_levels_unit(polarised, priors, tmp_path):
    options = {"family": "ordinal", "link": "probit", "dispersion": "arm", "priors": priors}
    fit = tl.fit("y ~ x + arm + (1 | g)", polarised, **options, ess=400, rng=1)
    truth = {"log_scale:arm[T.b]": np.log(2), "x": 0.8, "cutpoint[0|1]": 6.8}
    assert_covered(fit, truth | {"sd(Intercept|g)": 0.5})
    assert fit.check().passed

    # The draws that are shown give the predictions, by the model's own formula.
    draws = {name: each[:, :: fit.thinning].ravel() for name, each in fit.draws.items()}
    effect = fit.parameters.effects[0][:, 0, 3]
    edge = draws["cutpoint[0|1]"] - 9 * draws["x"] - draws["arm[T.b]"] - effect
    expected = stats.norm.cdf(edge / np.exp(draws["log_scale:arm[T.b]"]))
    fit.save(tmp_path / "fit.tallies")
    found = tl.load(tmp_path / "fit.tallies").predict({"x": [9], "arm": ["b"], "g": [3]})
    assert found.draws[:, 0, 0] == pytest.approx(expected, rel=1e-5)
    assert fit.parameters.factors[0].ravel() == pytest.approx(draws["sd(Intercept|g)"])


def test_the_origin_of_the_dispersion_changes_no_prediction(polarised):
    few = polarised[:60]
    first, second = (
        tl.fit("y ~ x", few, family="ordinal", dispersion=text, ess=4000, rng=1)
        .predict(few[:5])
        .summary()["upper"]
        for text in ("x", "center(x)")
    )
    assert first.to_numpy() == pytest.approx(second.to_numpy(), rel=0.08)


def test_the_checks_advice_mends_the_misfit(polarised):
    finding, *_ = tl.fit("y ~ x + arm", polarised, family="ordinal", rng=1).check().findings
    assert "dispersion formula" in finding
    assert 'family="ordinal_adjacent", with cs(arm)' in finding
    options = {"family": "ordinal_adjacent", "ess": 400, "rng": 1}
    at_the_top = np.outer(polarised["arm"] == "b", [0, 0, -1.5])
    data = polarised.assign(y=tl.AdjacentCategory(10 + at_the_top, polarised["x"]).rvs(rng=0))
    assert "cs(arm)" in tl.fit("y ~ x + arm", data, **options).check().findings[0]
    assert tl.fit("y ~ x + cs(arm)", data, **options).check().passed


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_a_sequential_step_with_cs_is_a_binomial_regression(polarised, link, tmp_path):
    options = {"link": link, "rng": 1}
    fit = tl.fit("y ~ cs(x + arm)", polarised, family="ordinal_sequential", **options)
    step = tl.fit("I(y > 2) ~ x + arm", polarised.query("y >= 2"), family="binomial", **options)
    fit.save(tmp_path / "fit.tallies")
    draws = tl.load(tmp_path / "fit.tallies").draws
    for name, theirs in step.draws.items():
        ours = -draws["cutpoint[2|3]"] if name == "Intercept" else draws[f"cutpoint[2|3]:{name}"]
        assert ours.mean() == pytest.approx(theirs.mean(), abs=0.15 * theirs.std())
        assert ours.std() == pytest.approx(theirs.std(), rel=0.1)


@pytest.mark.parametrize("family", ["ordinal_sequential", "ordinal_adjacent"])
def test_levels_that_nobody_chose_get_little(family):
    y = np.repeat([6, 7, 8, 9, 10], [10, 20, 50, 80, 40]) * 2
    fit = tl.fit("y ~ 1", {"y": y}, family=family, levels=range(21), ess=200, rng=1)
    assert fit.predict({"y": [0]}).draws.mean(axis=0)[0, y.min() :: 2].sum() > 0.95


def test_the_prior_alone_leaves_cutpoints_unordered(polarised):
    options = {"family": "ordinal_adjacent", "levels": [1, 2, 3], "rng": 1}
    draws = tl.simulate_prior("z ~ cs(arm)", polarised, **options).draws
    assert np.mean(draws["cutpoint[1|2]"] > draws["cutpoint[2|3]"]) == pytest.approx(0.5, abs=0.04)


def test_the_mean_is_averaged_over_noise_in_the_scale_too():
    family, rng = get_family("ordinal", "cloglog", dispersion="x"), np.random.default_rng(0)
    one, cutpoints = np.ones((1, 1)), np.array([[-1.0, 0.5]])
    noise = Noise([({"mean": 1}, one), ({"dispersion": 1}, 0.25 * one)])
    found = family.marginal_mean(Linear(one, dispersion=0.2 * one, cutpoints=cutpoints), noise)
    eta, log_scale = rng.normal([[1], [0.2]], [[1], [0.5]], (2, 400_000))
    latent = eta + np.exp(log_scale) * np.log(rng.exponential(size=len(eta)))
    shares = np.bincount(np.searchsorted(cutpoints[0], latent)) / len(eta)
    assert found[0, 0] == pytest.approx(shares, abs=0.003)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ cs(x)", {"family": "ordinal"}, "ordinal_sequential and ordinal_adjacent"),
        ("y ~ x + cs(x)", {"family": "acat"}, "holds all of the effect of x"),
        ("y ~ arm:cs(x)", {"family": "sratio"}, "out of place"),
        ("y ~ cs(s(x))", {"family": "sratio"}, r"s\(x\) is out of place"),
        ("y ~ x", {"family": "acat", "link": "probit"}, "takes 'logit'"),
        ("y ~ x", {"family": "ordinal", "dispersion": "~ 1"}, "has no intercept"),
        ("y ~ x", {"family": "ordinal", "dispersion": "I(x + 2000)"}, r"center\(\)"),
    ],
)
def test_errors_name_the_fix(polarised, formula, options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.fit(formula, polarised, **options)


def test_a_cloglog_coefficient_of_ratings_is_not_called_a_log_hazard_ratio():
    x = np.arange(2000) % 2
    years = np.random.default_rng(0).exponential(2 / (1 + x)).astype(int).clip(max=3)
    fit = tl.fit("y ~ x", {"x": x, "y": years}, family="ordinal_sequential", link="cloglog", rng=0)
    assert np.exp(-np.median(fit.draws["x"])) == pytest.approx(2, rel=0.1)
    assert "on the negative log hazard scale" in str(fit)
    assert "exp(-coefficient)" in str(fit)


def test_bands_are_ratings_in_their_own_order():
    bands = ["0", "1-4", "5-9", "10-19", "20+"]
    fit = tl.fit("y ~ 1", {"y": bands[::-1] * 9}, family="ordinal", ess=100, rng=0)
    assert " < ".join(bands) in str(fit)
    for unclear in (["1-4", "3-9", "10+"], ["0", "1-4", "many"]):
        with pytest.raises(tl.InputError, match="no order"):
            tl.fit("y ~ 1", {"y": unclear * 9}, family="ordinal")
