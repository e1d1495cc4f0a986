import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import quad

import tallies as tl


def test_means_are_average_predictions_with_every_row_set(fit, table):
    found = fit.means("arm", at={"x": [-1, 2]}, groups="own")
    weights = table.n if fit.family.support.has_trials else None
    expected = [
        np.average(fit.predict(table.assign(arm=arm, x=x)).draws, axis=1, weights=weights)
        for arm in "abc"
        for x in (-1, 2)
    ]
    np.testing.assert_allclose(found.draws, np.stack(expected, 1).reshape(found.draws.shape))
    assert found.index[0][:2] == ("a", -1)


def test_a_contrast_of_means_is_the_effect_with_varying_slopes_too(fit):
    means, effect = fit.means(at={"x": [0, 1]}).contrast(), fit.effect("x", [0, 1])
    pd.testing.assert_frame_equal(means.summary(), effect.summary())
    assert means.sentences() == effect.sentences()


def test_balanced_means_weight_levels_and_groups_equally(fits, table):
    fit, sites = fits["poisson"], table.site.unique()
    grid = pd.MultiIndex.from_product([list("abc"), sites], names=["arm", "site"]).to_frame()
    expected = fit.predict(grid.assign(x=1, days=table.days.mean())).draws.mean(axis=1)
    np.testing.assert_allclose(fit.means(at={"x": 1}, over="balanced").draws[:, 0], expected)


def test_tails_of_counts_and_successes(fits, table):
    rate = fits["poisson"].predict(table).draws
    np.testing.assert_allclose(fits["poisson"].predict(table, quantity="zero").draws, np.exp(-rate))
    np.testing.assert_allclose(fits["poisson"].predict(table, quantity="link").draws, np.log(rate))
    chance = fits["binomial"].predict(table).draws
    np.testing.assert_allclose(
        fits["binomial"].means(at_least=9).draws[:, 0], stats.binom.sf(8, table.n, chance).mean(1)
    )


def test_the_chance_of_zero_counts_structural_zeros(fits, table):
    fit = fits["gamma_poisson"]
    simulated = (fit.predict(table, "outcome", rng=0).draws == 0).mean()
    assert fit.means(quantity="zero").draws.mean() == pytest.approx(simulated, abs=0.01)


@pytest.mark.parametrize("count", [1, 300])
def test_a_tail_in_the_population_of_groups_is_an_integral(count):
    y = np.random.default_rng(0).lognormal(np.log(count) + 0.5, 1, 12).round()
    fit = tl.fit("y ~ (1 | g)", {"y": y, "g": range(12)}, family="poisson", ess=100, rng=0)
    found = fit.means(at_least=count, groups="population").draws[0, 0]
    mean, sd = fit.draws["Intercept"][0, 0], fit.draws["sd(Intercept|g)"][0, 0]
    exact, _ = quad(
        lambda z: stats.norm.pdf(z) * stats.poisson.sf(count - 1, np.exp(mean + sd * z)), -8, 8
    )
    assert found == pytest.approx(exact, abs=1e-6)


def test_scores_and_or_above_are_sums_of_levels(fits, table):
    fit = fits["ordinal"]
    levels = fit.predict(table, groups="population").draws
    for options, weights in [
        ({"quantity": "score"}, [1, 2, 3, 4, 5]),
        ({"scores": {5: 1, 4: 0, 3: 0, 2: -1, 1: -1}}, [-1, -1, 0, 0, 1]),
        ({"at_least": 4}, [0, 0, 0, 1, 1]),
    ]:
        found = fit.predict(table, groups="population", **options)
        np.testing.assert_allclose(found.draws, levels @ weights, atol=1e-12)
        assert found.summary().shape == (len(table), 5)


@pytest.mark.parametrize(
    ("labels", "formula", "means", "first"),
    [
        (["B", "Control", "C"], "g", ["Control", "B", "C"], "B - Control"),
        (["B", "Control", "C"], "C(g, Treatment('C'))", ["C", "B", "Control"], "B - C"),
        (["Sun", "Mon", "Fri"], "g", ["Mon", "Fri", "Sun"], "Mon - Fri"),
        (["March", "April", "Jan"], "g", ["Jan", "March", "April"], "Jan - April"),
    ],
)
def test_levels_come_in_the_order_that_people_expect(labels, formula, means, first):
    fit = tl.fit(f"y ~ {formula}", {"y": [3, 9, 5], "g": labels}, family="poisson", ess=100, rng=0)
    assert fit.means("g").index.tolist() == means
    assert fit.effect("g").index[0] == first


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("poisson", {"by": "x"}, "has 80 values"),
        ("poisson", {"by": "amr"}, "Did you mean 'arm'"),
        ("poisson", {"at": {"arm": "z"}}, "'a', 'b', 'c'"),
        ("poisson", {"at": {"x": []}}, "no value"),
        ("poisson", {"at": [1]}, "give a dict"),
        ("poisson", {"over": "all"}, "'rows', 'balanced'"),
        ("poisson", {"quantity": "score"}, "holds counts"),
        ("poisson", {"at_least": "many"}, "give a number"),
        ("poisson", {"at_least": 1, "quantity": "link"}, "Leave out"),
        ("poisson", {"at": {"x": range(300), "days": range(1, 300)}}, "the limit is 50,000"),
        ("binomial", {"quantity": "zero", "over": "balanced"}, "trials"),
        ("ordinal", {"quantity": "zero"}, "with levels"),
        ("ordinal", {"at_least": 9}, "'1', '2'"),
        ("ordinal", {"scores": [1, 2]}, "one for each of the 5"),
        ("ordinal", {"randomised": "amr"}, "Did you mean 'arm'"),
    ],
)
def test_bad_arguments_are_explained(fits, family, options, message):
    with pytest.raises(tl.InputError, match=message):
        fits[family].means(**options)


def test_true_and_false_are_balanced_like_levels():
    data = {"y": [2, 3, 4, 30], "flag": [False, False, False, True]}
    fit = tl.fit("y ~ flag", data, family="poisson", ess=100, rng=0)
    expected = fit.means("flag").draws.mean(axis=1)
    np.testing.assert_allclose(fit.means(over="balanced").draws[:, 0], expected)


@pytest.fixture(scope="module")
def daily():
    days = pd.date_range("2024-01-01", periods=140)
    rate = np.exp(3 + np.arange(140) / 200 - 0.7 * (days.day_of_week == 6))
    data = pd.DataFrame({"day": days, "calls": np.random.default_rng(0).poisson(rate)})
    return tl.fit("calls ~ years(day) + weekday(day)", data, family="poisson", ess=200, rng=0)


def test_a_weekday_is_set_while_the_trend_stays(daily):
    ratios = daily.effect("weekday(day)", scale="ratio")
    assert ratios.index[[0, -1]].tolist() == ["Tuesday / Monday", "Sunday / Monday"]
    np.testing.assert_allclose(
        ratios.draws[:, -1], np.exp(daily.draws["weekday(day)[T.Sunday]"].ravel())
    )
    assert len(daily.means("weekday(day)").cells) == 7
    assert daily.plot("effect").axes[0].get_yticklabels()[-1].get_text() == "Sunday"
    with pytest.raises(tl.InputError, match=r"'day' is a time.*ask for 'weekday\(day\)'"):
        daily.plot("effect", "day")


def test_a_report_finds_the_weekday(daily, tmp_path):
    daily.report(tmp_path / "calls.html", labels={"weekday(day)": "the day"})
    assert "the day: Sunday against Monday" in (tmp_path / "calls.html").read_text()


@pytest.mark.parametrize("by", ["day", "week", "month"])
def test_totals_by_date_are_drawn_along_time(daily, by):
    totals = daily.forecast(120).total(by=by)
    (line,) = totals.plot().axes[0].lines
    assert line.get_xdata()[-1] > np.datetime64("2024-08-31") > line.get_xdata()[0]
    np.testing.assert_allclose(line.get_ydata(), totals.summary()["median"])


def test_a_label_for_no_column_is_refused(daily, tmp_path):
    slip = {"labels": {"cals": "rings"}}
    for ask in (daily.means, daily.plot, daily.r2().sentences, daily.means().plot):
        with pytest.raises(tl.InputError, match=r"labels: 'cals'\. Did you mean 'calls'"):
            ask(**slip)
    with pytest.raises(tl.InputError, match="labels: 'cals'"):
        daily.report(tmp_path / "calls.html", **slip)
    monthly = daily.forecast(3).total(by="month")
    assert monthly.sentences(labels={"month": "period"})[0].startswith("Where period is")


def test_a_period_that_is_cut_short_is_named(daily):
    assert not daily.forecast(21).total(by="week").notes  # from a Monday
    assert daily.forecast(23).total(by="week").notes[-1].endswith("part of 2024-06-10/2024-06-16.")
    assert daily.forecast(45).total(by="month").notes[-1].endswith("of 2024-05 and 2024-07.")
    assert not daily.forecast(45).average(by="month").notes
