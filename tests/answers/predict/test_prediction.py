import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tallies as tl
from tallies.answers import expansion

NEW = pd.DataFrame({"x": 0.3, "arm": "b", "site": "s1", "days": [1.0, 10.0], "n": 50})


def flat(fit, name):
    return fit.draws[name].ravel()


@pytest.mark.parametrize("groups", ["own", "typical", "population"])
@pytest.mark.parametrize("kind", ["mean", "outcome"])
def test_summary_agrees_with_the_draws(fit, table, kind, groups):
    new = pd.concat([table, table.head(5)]).assign(site=lambda t: t.site.replace("s2", "new"))
    summary = fit.predict(new, kind, groups, rng=3).summary(0.8)
    draws = fit.predict(new, kind, groups, rng=3).draws
    assert summary.index.equals(new.index)
    method = "linear" if kind == "mean" else "nearest"
    for name, share in [("lower", 0.1), ("median", 0.5), ("upper", 0.9)]:
        # Halfway between two draws, either is nearest.
        sides = np.quantile(draws, [share - 1e-12, share + 1e-12], axis=0, method=method)
        assert np.isclose(summary[name].to_numpy(float), sides, rtol=1e-7, atol=0).any(axis=0).all()


def test_mean_follows_from_the_named_parameters(fits):
    fit = fits["gamma_poisson"]
    log_rate = flat(fit, "Intercept") + 0.3 * flat(fit, "x") + flat(fit, "arm[T.b]")
    zero = expit(flat(fit, "zero_inflation:Intercept") + 0.3 * flat(fit, "zero_inflation:x"))
    np.testing.assert_allclose(fit.predict(NEW).draws[:, 0], np.exp(log_rate) * (1 - zero))


def test_outcomes_average_to_the_mean(fit):
    new = pd.concat([NEW.head(1)] * 100)
    means = fit.predict(NEW.head(1), groups="population").draws[:, 0]
    outcomes = fit.predict(new, "outcome", "population", rng=1).draws
    if fit.family.support.name == "ratings":
        shares = [(outcomes == level).mean() for level in range(1, 6)]
        np.testing.assert_allclose(shares, means.mean(axis=0), atol=0.01)
    else:
        trials = 50 if fit.family.support.name == "successes" else 1
        # Draw by draw, since a few huge group sds rule the overall mean of a count.
        assert np.mean(outcomes.mean(axis=1) / means) == pytest.approx(trials, rel=0.02)


def test_exposure_scales_the_mean_and_must_be_given(fits):
    draws = fits["poisson"].predict(NEW).draws
    np.testing.assert_allclose(draws[:, 1], 10 * draws[:, 0], rtol=1e-12)
    with pytest.raises(tl.InputError, match="days"):
        fits["poisson"].predict(NEW.drop(columns="days"))


def test_outcomes_need_trials_and_no_outcome_column(fits):
    draws = fits["binomial"].predict(NEW, kind="outcome", rng=0).draws
    assert draws.dtype.kind == "i"
    assert 0 <= draws.min() < draws.max() <= 50
    assert fits["binomial"].predict(NEW.drop(columns="n")).draws.shape[1] == 2
    with pytest.raises(tl.InputError, match="'n'"):
        fits["binomial"].predict(NEW.drop(columns="n"), kind="outcome")


def test_an_unseen_level_lists_the_known_ones(fits):
    with pytest.raises(tl.InputError, match="'a', 'b', 'c'"):
        fits["binomial"].predict(NEW.assign(arm="d"))


def test_a_new_label_has_one_effect_in_all_its_rows(fits):
    fit = fits["binomial"]
    new = pd.DataFrame({"x": 0.0, "arm": "a", "site": ["n1", "n1", "n2"]})
    draws = fit.predict(new, rng=5).draws
    np.testing.assert_array_equal(draws[:, 0], draws[:, 1])
    assert not np.allclose(draws[:, 0], draws[:, 2])
    np.testing.assert_array_equal(draws, fit.predict(new, rng=5).draws)

    many = pd.DataFrame({"x": np.linspace(0, 1e-9, 2000), "arm": "a", "site": "n1"})
    assert np.ptp(fit.predict(many, rng=5).draws, axis=1).max() < 1e-8


def test_new_groups_average_to_the_population(fits):
    fit, new = fits["poisson"], NEW.head(1).assign(x=1.5)
    many = new.loc[[0] * 400].assign(site=[f"n{each}" for each in range(400)])
    ratios = (
        fit.predict(many, rng=0).draws.mean(axis=1)
        / fit.predict(new, groups="population").draws[:, 0]
    )
    assert np.median(ratios) == pytest.approx(1, abs=0.01)


def test_typical_and_population_differ_and_need_no_group_column():
    priors = {"Intercept": "Normal(-2, 1e-6)", "sd": "LogNormal(0.693147, 1e-6)"}
    data = {"y": [0, 1, 1, 0], "g": list("aabb")}
    prior = tl.simulate_prior("y ~ (1 | g)", data, family="binomial", priors=priors, rng=0)
    for groups, expected in [("typical", 0.119203), ("population", 0.224800)]:
        draws = prior.predict({"other": [1]}, groups=groups).draws
        np.testing.assert_allclose(draws, expected, atol=1e-5)


def test_a_row_without_a_predictor_gets_missing_values(fit):
    new = NEW.assign(x=[np.nan, 0.3])
    for kind in ["mean", "outcome"]:
        prediction = fit.predict(new, kind, rng=0)
        assert np.isnan(prediction.draws[:, 0]).all()
        assert not np.isnan(prediction.draws[:, 1]).any()
        assert prediction.summary()["median"].iloc[:1].isna().all(axis=None)
    assert fit.predict(new.head(1)).summary().isna().all(axis=None)
    assert fit.predict(new.head(0)).summary().empty


def test_ratings_come_back_under_their_levels():
    levels = ["low", "mid", "high"]
    data = {"y": levels * 10, "x": np.arange(30.0)}
    fit = tl.fit("y ~ x", data, family="ordinal", levels=levels, ess=100, rng=0)
    new = {"x": [1, None]}
    assert set(fit.predict(new, "outcome", rng=0).draws[:, 0]) == set(levels)
    summary = fit.predict(new, "outcome", rng=0).summary()
    assert summary.iloc[0][["lower", "upper"]].tolist() == ["low", "high"]
    assert summary.iloc[1].isna().all()
    means = fit.predict(new).summary()["mean"]
    assert means.columns.tolist() == levels
    assert means.iloc[0].sum() == pytest.approx(1)


def test_printing_shows_the_first_rows_of_the_summary(fits):
    for kind in ["mean", "outcome"]:
        prediction = fits["poisson"].predict(kind=kind, rng=0)
        assert f"{prediction.summary()['sd'].iloc[19]:.4g}" in repr(prediction)
        assert "60 more rows" in prediction._repr_html_()


@pytest.mark.parametrize("wrong", [{"kind": "means"}, {"groups": "new"}, {"rng": "x"}])
def test_bad_arguments_are_refused(fits, wrong):
    with pytest.raises(tl.InputError):
        fits["poisson"].predict(**wrong)


def test_summary_never_holds_all_draws(fits):
    rows = 20_000
    prediction = fits["binomial"].predict({"x": np.linspace(-2, 2, rows), "arm": "a", "site": "s1"})
    tracemalloc.start()
    prediction.summary()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * rows * len(fits["binomial"].parameters) / 5


@pytest.mark.parametrize("family", ["gamma_poisson", "ordinal"])
def test_the_shortcut_for_huge_jobs_agrees_with_the_draws(large, family, monkeypatch):
    new = {"x": np.r_[np.linspace(-1, 1, 50), 40], "z": 0.2}
    exact = large[family].predict(new).summary()
    monkeypatch.setattr(expansion, "MANY_CELLS", 0)
    quick = large[family].predict(new).summary()
    assert not quick.iloc[0].equals(exact.iloc[0])
    np.testing.assert_allclose(quick.iloc[-1], exact.iloc[-1])  # too wide for the shortcut
    for name, allowed in [("mean", 0.002), ("sd", 0.005), ("lower", 0.25), ("upper", 0.25)]:
        assert (abs(quick[name] - exact[name]) < allowed * exact["sd"]).all(axis=None)


def test_a_missing_column_is_named_with_the_way_round_it():
    visits = tl.dataset("visits")
    fit = tl.fit(
        "visits ~ offset(log(days)) + (1 | site)", visits, family="poisson", ess=100, rng=0
    )
    with pytest.raises(tl.InputError, match=r"no column 'days'.*they have 'site'\.$"):
        fit.predict(visits[["site"]])
    with pytest.raises(tl.InputError, match=r"no column 'site'.*typical"):
        fit.predict(visits[["days"]])
