"""`fit` as users meet it: names, invariances, accuracy and errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

import tallies as tl
from tallies.families import FAMILIES
from tallies.inference import sampler, trajectories
from tallies.parallel import threads
from tallies.regression.density import blocks


def medians(fit):
    return fit.summary()["median"]


@pytest.mark.parametrize("terms", ["", " + (1 | g)"])
@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_reaches_the_accuracy_asked_for(name, terms, table, left):
    fit = tl.fit(
        f"{left[FAMILIES[name].support.name]} ~ x{terms}", table, family=name, ess=500, rng=0
    )
    draws = np.array(list(fit.draws.values()))
    assert draws.shape[1] == 4
    assert array_stats.ess(draws).min() >= 500
    assert array_stats.ess(draws, method="tail", prob=0.05).min() >= 500
    assert array_stats.rhat(draws).max() <= 1.01
    slope = next(each for each in ("x", "level[3]:x", "level[successes]:x") if each in fit.draws)
    steps = 2 if name == "ordinal_adjacent" else 1  # between the middles of the scale's halves
    assert steps * medians(fit)[slope] == pytest.approx(0.3, abs=0.13)


def test_names(table):
    fit = tl.fit(
        "counts ~ kind + (1 + x | g) + (1 | g:h)",
        table,
        family="negative_binomial",
        dispersion="x",
        zero_inflation="~ 1",
        ess=100,
        rng=0,
    )
    assert (
        list(fit.draws)
        == list(fit.priors)
        == [
            *["Intercept", "kind[T.b]", "kind[T.c]", "log_shape:Intercept", "log_shape:x"],
            *["zero_inflation:Intercept", "sd(Intercept|g)", "sd(x|g)", "cor(Intercept,x|g)"],
            "sd(Intercept|g:h)",
        ]
    )
    effects = fit.group_effects()
    assert len(effects) == 2 * 8 + table.groupby(["g", "h"]).ngroups
    assert effects.index[:2].tolist() == [("g", "0", "Intercept"), ("g", "0", "x")]


def test_a_predictor_named_like_a_parameter_stays_distinct(table):
    data = table.rename(columns={"x": "concentration"})
    priors = {"`concentration`": "Normal(-1, 0.001)"}
    formula = "successes | trials(n) ~ concentration"
    found = medians(tl.fit(formula, data, family="beta_binomial", priors=priors, ess=100, rng=0))
    assert found["`concentration`"] == pytest.approx(-1, abs=0.01)
    assert found["concentration"] > 0


@pytest.mark.parametrize("right", ["x * kind", "x + (1 + x | g)"])
def test_units_and_origin_change_no_prediction(right, table):
    fits = [
        tl.fit(f"counts ~ {right}", data, family="poisson", ess=200, rng=0)
        for data in (table, table.assign(x=1e6 * table["x"] + 1e9))
    ]
    first, second = (fit.predict().summary() for fit in fits)
    assert ((first["median"] - second["median"]).abs() < 0.4 * first["sd"]).all()
    assert 1e6 * medians(fits[1])["x"] == pytest.approx(medians(fits[0])["x"], rel=0.05)


def test_an_interaction_with_the_year_is_not_shrunk_away():
    data = pd.DataFrame({"year": np.repeat(np.arange(2005, 2025), 2), "group": ["a", "b"] * 20})
    data["y"] = np.round(np.exp(4 + 0.08 * (data["year"] - 2015) * (data["group"] == "b")))
    fit = tl.fit("y ~ year * group", data, family="poisson", rng=0)
    assert medians(fit)["year:group[T.b]"] == pytest.approx(0.08, abs=0.002)


def test_group_effects_alone():
    data = {"y": [20, 20, 55, 55] * 20, "g": list("aabb") * 20}
    effects = tl.fit("y ~ 0 + (1 | g)", data, family="poisson", ess=200, rng=0).group_effects()
    assert effects["median"].to_numpy() == pytest.approx(np.log([20, 55]), abs=0.02)


def test_weights_equal_repeated_rows(table):
    few = table[:40].assign(w=np.arange(40) % 3 + 1)
    weighted = tl.fit("ratings | weights(w) ~ x", few, family="ordinal", rng=0)
    repeated = tl.fit("ratings ~ x", few.loc[few.index.repeat(few["w"])], family="ordinal", rng=0)
    assert weighted.observations == repeated.observations
    assert medians(weighted).to_numpy() == pytest.approx(medians(repeated).to_numpy(), abs=0.06)


def test_a_seed_gives_the_same_draws_on_any_number_of_threads(table, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 60)
    draws = []
    for cores in (1, 3):
        monkeypatch.setattr(threads.os, "process_cpu_count", lambda cores=cores: cores)
        draws.append(tl.fit("counts ~ x + (1 | g)", table, family="poisson", ess=100, rng=7).draws)
    assert all(np.array_equal(draws[0][name], draws[1][name]) for name in draws[0])


def test_a_large_table_is_drawn_from_a_checked_approximation_unless_a_cell_is_sparse():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    data = {"x": x, "y": rng.poisson(np.exp(0.3 * x)), "rare": np.arange(len(x)) < 2}
    fit = tl.fit("y ~ x", data, family="poisson", rng=0)
    assert "normal approximation" in str(fit)
    assert fit.summary().loc["x", "sd"] == pytest.approx(np.exp(0.3 * x).sum() ** -0.5, rel=0.06)
    assert "normal" not in tl.fit("y ~ x + rare", data, family="poisson", ess=200, rng=0).method


def test_a_fit_is_immutable_and_can_be_sent_between_processes(table):
    fit = tl.fit("counts ~ x", table, family="poisson", ess=100, rng=0)
    with pytest.raises(ValueError, match="read-only"):
        fit.draws["x"][0, 0] = 1
    with pytest.raises(TypeError):
        fit.draws["x"] = None
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)


def test_a_failure_names_the_likely_cause_and_carries_the_draws(table, monkeypatch):
    monkeypatch.setattr(sampler, "MAX_PROPOSAL_SIZE", 0)
    monkeypatch.setattr(trajectories, "GRADIENTS_PER_ESS", 0)
    data = table.assign(row=range(len(table)))
    with pytest.raises(tl.ConvergenceError, match="'row' has too few rows") as caught:
        tl.fit("counts ~ x + (1 | row)", data, family="gamma_poisson", ess=200, rng=0)
    assert caught.value.draws["shape"].shape[0] == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poison"}, "Did you mean 'poisson'"),
        ({"dispersion": "x"}, "no dispersion.*gamma_poisson"),
        ({"family": "ordinal", "zero_inflation": "1"}, "no zero to model"),
        ({"ess": 0}, "ess is 0"),
        ({"ess": "many"}, "ess is 'many'"),
        ({"rng": -1}, "rng is -1"),
        ({"priors": "Normal(0, 1)"}, "give a dict"),
        ({"priors": {"intercept": "Normal(0, 1)"}}, "Did you mean 'Intercept'"),
        ({"priors": {"shape": "Exponential(1)"}}, "Unknown prior key"),
        ({"priors": {"x": "Normal(0)"}}, "prior for 'x' cannot be read"),
        ({"priors": {"x": 3}}, "one continuous distribution"),
        ({"priors": {"x": tl.Normal([0, 1], 1)}}, "one continuous distribution"),
        ({"priors": {"x": "LKJ(2)"}}, "one continuous distribution"),
        ({"priors": {"x": "Beta(2, 2)"}}, "no upper bound"),
    ],
)
def test_bad_arguments(options, message, table):
    with pytest.raises(tl.InputError, match=message):
        tl.fit("counts ~ x", table, **{"family": "poisson"} | options)
