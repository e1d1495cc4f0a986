import numpy as np
import pandas as pd
import pytest

import tallies as tl
from tallies.answers.marginal.averaging import Averages


def averaged(fit, table, groups="own", **changes):
    """The average of `predict`, each trial counting once."""
    weights = table.n if fit.family.support.name == "successes" else None
    draws = fit.predict(table.assign(**changes), groups=groups).draws
    return np.average(draws, axis=1, weights=weights).reshape(len(draws), -1)


def test_levels_are_compared_with_the_first(fit, table):
    effect = fit.effect("arm")
    a, b, c = (averaged(fit, table, arm=arm) for arm in "abc")
    np.testing.assert_allclose(effect.draws, np.hstack([b - a, c - a]), atol=1e-12)
    assert effect.summary().index.unique("contrast").tolist() == ["b - a", "c - a"]


def test_a_number_rises_by_one_around_each_row(fit, table):
    expected = averaged(fit, table, x=table.x + 0.5) - averaged(fit, table, x=table.x - 0.5)
    np.testing.assert_allclose(fit.effect("x", groups="own").draws, expected, atol=1e-12)


def test_ratios_of_given_values_by_stratum(fit, table):
    effect = fit.effect("x", values=[1, -2], by="arm", scale="ratio", groups="own")
    parts = [part for _, part in table.groupby("arm")]
    expected = [averaged(fit, part, x=-2) / averaged(fit, part, x=1) for part in parts]
    np.testing.assert_allclose(effect.draws, np.hstack(expected))
    assert effect.summary().index[0][:2] == ("a", "-2 / 1")


@pytest.mark.parametrize("groups", ["own", "typical", "population"])
def test_groups_mean_what_they_do_in_predict(fit, table, groups):
    expected = averaged(fit, table, groups, x=1) - averaged(fit, table, groups, x=0)
    np.testing.assert_allclose(fit.effect("x", [0, 1], groups=groups).draws, expected, atol=1e-9)


def test_a_rating_has_a_row_per_level_and_they_sum_to_zero(fits):
    effect = fits["ordinal"].effect("x")
    assert effect.summary().index.get_level_values("level").tolist() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(effect.draws.sum(axis=1), 0, atol=1e-14)


def test_groups_and_exposures_have_effects_too(fits, table):
    fit = fits["poisson"]
    np.testing.assert_allclose(fit.effect("days", [1, 3], scale="ratio").draws, 3)
    expected = averaged(fit, table, site="s4") - averaged(fit, table, site="s2")
    np.testing.assert_allclose(fit.effect("site", ["s2", "s4"]).draws, expected)


def test_weights_equal_repeated_rows():
    short = pd.DataFrame({"y": [0, 1, 0, 1, 1], "x": [2, 2, 5, 5, 5], "z": [0, 1, 2, 3, 0.5]})
    short["w"] = [4, 1, 2, 9, 3]
    weighted = tl.fit("y | weights(w) ~ x + z", short, family="binomial", ess=100, rng=0)
    long = short.loc[short.index.repeat(short.w)]
    expected = [weighted.predict(long.assign(x=x)).draws.mean(axis=1) for x in (2, 5)]
    effect = weighted.effect("x")
    np.testing.assert_allclose(effect.draws[:, 0], expected[1] - expected[0], atol=1e-12)
    assert effect.summary().index.tolist() == ["5 - 2"]


def test_a_step_stays_where_the_model_is_defined():
    data = pd.DataFrame({"y": [1, 2, 4, 5, 9], "x": [0.2, 1, 2, 3, 6]})
    fit = tl.fit("y ~ log(x)", data, family="poisson", ess=100, rng=0)
    start = np.array([0.2, 0.5, 1.5, 2.5, 5.5])
    low, high = (fit.predict({"x": x}).draws.mean(axis=1) for x in (start, start + 1))
    np.testing.assert_allclose(fit.effect("x").draws[:, 0], high - low)


def test_a_step_does_not_go_where_a_log_is_far_from_the_data():
    data = {"y": [1, 2, 4, 5, 9], "x": [0.50001, 1, 2, 3, 6]}
    fit = tl.fit("y ~ log(x)", data, family="poisson", ess=100, rng=0)
    start = np.array([0.50001, 0.50001, 1.5, 2.5, 5.5])
    low, high = (fit.predict({"x": x}).draws.mean(axis=1) for x in (start, start + 1))
    np.testing.assert_allclose(fit.effect("x").draws[:, 0], high - low)


@pytest.mark.parametrize(("span", "step"), [(2e-5, 1e-5), (0.1, 0.1), (0.99, 0.1), (1, 1), (80, 1)])
def test_the_default_step_is_one_that_the_data_span(span, step):
    x = 0.2 + span * np.array([0, 0.5, 1])
    fit = tl.fit("y ~ x", {"y": [1, 5, 30], "x": x}, family="poisson", ess=100, rng=0)
    low, high = (fit.predict({"x": x + each / 2}).draws.mean(axis=1) for each in (-step, step))
    effect = fit.effect("x")
    np.testing.assert_allclose(effect.draws[:, 0], high - low, rtol=1e-6)
    assert (effect.index.tolist(), effect.notes) == ([f"(x + {step:g}) - x"], ())


def test_sentences_give_direction_size_and_interval(fits):
    effect = fits["binomial"].effect("x", [1, 0])
    median, lower, upper = -100 * effect.summary().iloc[0, :3]
    assert effect.sentences() == [
        "On average in the observed site groups, x = 0 rather than 1 is associated with a lower "
        f"probability of successes, by {median:.1f} percentage points (95% interval {upper:.1f} "
        f"to {lower:.1f})."
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("amr",), "Did you mean 'arm'"),
        (("arm", ["a", "z"]), "'a', 'b', 'c'"),
        (("arm", "ab"), "as a list"),
        (("x", ["a", "b"]), "give numbers"),
        (("x", [0, np.nan]), "give numbers"),
        (("x", None, "nope"), "'nope'"),
        (("x", None, None, "ratio", "all"), "'own', 'typical', 'population'"),
        (("site", None, None, "ratio", "typical"), 'Give groups="own"'),
        (("x", None, None, "odds"), "'difference', 'ratio'"),
    ],
)
def test_bad_arguments_are_explained(fits, arguments, message):
    with pytest.raises(tl.InputError, match=message):
        fits["binomial"].effect(*arguments)


@pytest.mark.parametrize("family", ["gamma_poisson", "ordinal"])
def test_many_rows_need_few_exact_draws(large, family, monkeypatch):
    fit, exactly, cells = large[family], Averages.exactly, []

    def counted(self, parameters, population):
        cells.append(len(parameters) * len(population))
        return exactly(self, parameters, population)

    monkeypatch.setattr(Averages, "exactly", counted)
    quick = fit.effect("x").draws
    assert sum(cells) < len(fit.parameters) * fit.observations / 10
    monkeypatch.setattr(
        Averages, "over", lambda self, rows: exactly(self, fit.parameters[::20], rows)
    )
    assert (abs(quick[::20] - fit.effect("x").draws) < 0.02 * quick.std(axis=0)).all()


def test_a_label_cannot_act_on_a_terminal():
    data = {"y": [3, 9], "arm": ["a", "b\x1b[2J"]}
    printed = repr(tl.fit("y ~ arm", data, family="poisson", ess=100, rng=1).effect("arm"))
    assert "\x1b" not in printed
    assert r"b\x1b[2J" in printed


def test_a_ratio_in_words(fits):
    (sentence,) = fits["poisson"].effect("days", [1, 3], scale="ratio").sentences(0.9)
    assert sentence.endswith("by a factor of 3 (90% interval 3 to 3).")


def test_a_population_of_groups_over_many_rows_is_as_good_as_exact():
    rng = np.random.default_rng(0)
    x, g = rng.uniform(-1, 1, 2400), rng.integers(30, size=2400)
    y = rng.poisson(np.exp(1 + x * rng.normal(0.3, 0.3, 30)[g]))
    fit = tl.fit("y ~ x + (1 + x | g)", {"x": x, "g": g, "y": y}, family="poisson", ess=100, rng=0)
    low, high = (fit.predict({"x": x + step}, groups="population").draws for step in (-0.5, 0.5))
    exact = (high - low).mean(axis=1)
    np.testing.assert_allclose(fit.effect("x").draws[:, 0], exact, atol=0.05 * exact.std())


def test_the_effect_of_a_time_needs_the_times_to_compare():
    days = pd.date_range("2024-01-01", periods=60)
    data = {"day": days, "y": np.random.default_rng(0).poisson(5, 60)}
    fit = tl.fit("y ~ weekday(day)", data, family="poisson", ess=100, rng=0)
    with pytest.raises(tl.InputError, match="times to compare"):
        fit.effect("day")
    assert (fit.effect("day", ["2024-01-01", "2024-01-08"]).draws == 0).all()
