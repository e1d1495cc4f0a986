import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtri

import tallies as tl
from tallies.answers.marginal.overview import overview
from tallies.answers.quantity import Asked

BAND = ["median", "lower", "upper"]


def counts(formula, log_mean, rows=600, **options):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x", "z"])
    data["kind"] = rng.choice(["a", "b", "c"], rows)
    data["y"] = rng.poisson(np.exp(log_mean(data)))
    return tl.fit(formula, data, **{"family": "poisson", "ess": 200, "rng": 0} | options)


def ends(estimate):
    (comparison,) = estimate.cell.comparisons
    return [*comparison.start, *comparison.end]


def test_contrasts_are_those_of_effect_with_the_strongest_first():
    fit = counts("y ~ z + kind + x", lambda d: 1 + 0.5 * d.x + 0.2 * (d.kind == "c"))
    found = overview(fit)
    assert [each.variable for each in found.associations] == ["x", "kind", "z"]
    assert not found.sampled
    for association in found.associations:
        for each in association.contrasts:
            effect = fit.effect(association.variable, ends(each))
            np.testing.assert_allclose(each.change, effect.summary()[BAND].iloc[0])
    assert ends(found.associations[1].leading) == ["a", "c"]


def test_a_number_is_compared_at_round_values_whatever_its_units():
    x = np.linspace(0.002, 0.003, 201)
    fit = tl.fit("y ~ x", {"x": x, "y": np.arange(201) // 20}, family="poisson", ess=100, rng=0)
    (contrast,) = overview(fit).associations[0].contrasts
    assert ends(contrast) == [0.0021, 0.0029]


def test_a_curve_that_turns_is_not_reported_as_no_change():
    fit = counts("y ~ x + I(x**2)", lambda d: 2 - 0.4 * d.x**2)
    rise, fall = overview(fit).associations[0].contrasts
    assert rise.change[1] > 0 > fall.change[2]


def test_the_luckiest_of_many_levels_is_not_called_clear():
    kind = np.arange(100).repeat(10)
    data = {"kind": [f"k{at}" for at in kind], "y": np.tile([3, 7], 500) + 3 * (kind == 50)}
    (found,) = overview(tl.fit("y ~ kind", data, family="poisson", ess=200, rng=0)).associations
    assert any(each.is_clear() for each in found.contrasts)
    assert not found.is_clear


def test_groups_that_differ_only_in_slope_have_like_averages():
    rng = np.random.default_rng(0)
    group, x = np.arange(20).repeat(100), np.tile([-1.0, 0, 0, 1], 500)
    data = {"g": group, "x": x, "y": rng.random(2000) < expit(rng.normal(0, 2, 20)[group] * x)}
    fit = tl.fit("y ~ x + (1 + x || g)", data, family="binomial", ess=100, rng=0)
    (spread,) = overview(fit).spreads
    assert 0 < spread.high[0] - spread.low[0] < 0.1


def test_an_interaction_names_the_partner_with_few_levels():
    found = overview(counts("y ~ x * kind + z", lambda d: 1 + d.x * (d.kind == "a")))
    partners = {each.variable: each.partner for each in found.associations}
    assert partners == {"x": "kind", "kind": None, "z": None}


def test_a_variable_of_the_dispersion_alone_is_no_association():
    fit = counts("y ~ x", lambda d: 1 + d.x + d.z, family="gamma_poisson", dispersion="kind")
    assert [each.variable for each in overview(fit).associations] == ["x"]


def test_ratings_are_given_as_their_mean_score_or_from_a_chosen_level():
    data = {
        "y": [1, 2, 3, 4] * 2,
        "w": [100, 100, 500, 300, 100, 100, 100, 700],
        "x": list("aaaabbbb"),
    }
    fit = tl.fit("y | weights(w) ~ x", data, family="ordinal", ess=200, rng=0)
    assert np.median(overview(fit).average.draws) == pytest.approx(3.2, abs=0.03)
    found = overview(fit, asked=Asked(at_least=4))
    assert np.median(found.average.draws) == pytest.approx(0.5, abs=0.03)
    top = fit.effect("x").summary()[BAND].iloc[-1]
    np.testing.assert_allclose(found.associations[0].leading.change, top)


def test_the_spread_of_groups_has_its_closed_form():
    rng = np.random.default_rng(0)
    group = np.arange(30).repeat(5)
    data = {"g": group, "y": rng.poisson(np.exp(rng.normal(2, 0.6, 30))[group])}
    fit = tl.fit("y ~ 1 + (1 | g)", data, family="poisson", ess=200, rng=0)
    (spread,) = overview(fit).spreads
    for band, share in [(spread.low, 0.1), (spread.high, 0.9)]:
        draws = np.exp(fit.draws["Intercept"] + ndtri(share) * fit.draws["sd(Intercept|g)"])
        np.testing.assert_allclose(band, np.quantile(draws, [0.5, 0.025, 0.975]), rtol=0.02)


def test_a_sample_of_many_rows_errs_by_a_small_part_of_the_interval():
    fit = counts("y ~ x + z", lambda d: 0.3 * d.x - 0.5 * d.z, rows=100_000)
    found = overview(fit)
    assert found.sampled
    for association in found.associations:
        each = association.leading
        exact = fit.effect(association.variable, ends(each)).summary().iloc[0]
        np.testing.assert_allclose(each.change, exact[BAND], atol=0.25 * exact["sd"])
