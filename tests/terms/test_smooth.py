import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import tallies as tl
from tallies.design import build_design
from tallies.families.supports import CountSupport

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 10, 400)
DATA = pd.DataFrame({"x": X, "y": RNG.poisson(np.exp(3 + np.sin(X))), "g": ["a", "b"] * 200})


@pytest.fixture(scope="module")
def fit():
    return tl.fit("y ~ s(x)", DATA, family="poisson", rng=0)


def columns(formula, x):
    recipe = build_design(formula, DATA, outcome=CountSupport()).recipe
    return recipe.terms[0], recipe.apply({"x": x}).rows.terms[0].matrix


def test_the_columns_are_natural_splines_whose_squared_weights_measure_curvature():
    grid = np.linspace(X.min(), X.max(), 20_001)
    term, matrix = columns("y ~ s(x, k=8)", grid)
    knots = term.state["knots"]
    spline = CubicSpline(knots, columns("y ~ s(x, k=8)", knots)[1].T, bc_type="natural")
    assert matrix == pytest.approx(spline(grid).T, abs=1e-9)
    curvature = spline(grid, 2).T @ spline(grid, 2)
    assert curvature / curvature[0, 0] == pytest.approx(np.eye(6), abs=1e-3)
    at_rows = columns("y ~ s(x, k=8)", X)[1]
    assert np.square(at_rows).sum(axis=0).mean() == pytest.approx(1, abs=1e-3)
    assert at_rows @ np.vander(X / 10, 2) / len(X) == pytest.approx(0, abs=1e-3)


def test_it_goes_on_as_a_line_or_repeats():
    for x in [-9, -5, -1], [11, 15, 19]:
        assert np.diff(columns("y ~ s(x)", x)[1], 2) == pytest.approx(0, abs=1e-8)
    assert np.diff(columns("y ~ s(x, period=6)", [-5, 1, 13])[1]) == pytest.approx(0, abs=1e-9)


def test_it_finds_the_curve(fit):
    grid = np.linspace(0.2, 9.8, 50)
    found = fit.predict({"x": grid}, quantity="link").summary()
    assert np.abs(found["median"] - 3 - np.sin(grid)).mean() < 0.04
    assert ((found.lower < 3 + np.sin(grid)) & (3 + np.sin(grid) < found.upper)).mean() > 0.85


def test_its_sd_is_not_drawn_as_a_group_s(fit):
    assert fit.plot().axes[-1].get_title("left") == "Sds of terms"


def test_units_and_origin_change_nothing(fit):
    other = tl.simulate_prior("y ~ s(x)", DATA.assign(x=1e6 + 1e3 * X), family="poisson", ess=100)
    matrices = [each.design.rows.terms[0].matrix for each in (fit, other)]
    assert matrices[0] == pytest.approx(matrices[1], abs=1e-7)
    assert other.priors["sd(s(x))"] == fit.priors["sd(s(x))"]


def test_each_group_has_its_own_curve_and_level():
    truth = np.where(DATA.g == "a", 1 + np.sin(X), 2 + X / 10)
    data = DATA.assign(y=np.random.default_rng(1).poisson(np.exp(truth)))
    fit = tl.fit("y ~ s(x, by=g)", data, family="poisson", rng=0)
    assert np.abs(fit.predict(quantity="link").summary()["median"] - truth).mean() < 0.1
    with pytest.raises(tl.InputError, match="'g' is 'c'"):
        fit.predict({"x": 1, "g": "c"})


def test_the_check_asks_for_a_curve_and_then_passes(fit):
    findings = tl.fit("y ~ x", DATA, family="gamma_poisson", rng=0).check().findings
    assert any("add s(x)" in each for each in findings)
    assert fit.check().passed


def test_the_report_says_how_it_runs(fit, tmp_path):
    fit.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    course = page[page.index("Along x") :].partition("</p>")[0]
    assert [word for word in course.split() if word in ("rises", "falls")] == ["rises", "falls"] * 2


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ s(x):g", "out of place"),
        ("y ~ log(s(x))", "out of place"),
        ("y ~ (s(x) | g)", "out of place"),
        ("y ~ s(x, k=2)", "k must be"),
        ("y ~ s(x, df=4)", "df"),
        ("y ~ s(x, by='g')", "without quotes"),
        ("y ~ s(x > 5)", "3 distinct values"),
        ("y ~ s(g)", "'g' is 'a' in row 0"),
    ],
)
def test_misuse_is_named(formula, message):
    with pytest.raises(tl.InputError, match=message):
        tl.fit(formula, DATA, family="poisson")


def test_each_level_of_labels_has_a_curve_against_the_reference(tmp_path):
    rng = np.random.default_rng(3)
    scores = np.array([2 * np.sin(X), 0 * X, X / 5 - 1]) + rng.gumbel(size=(3, len(X)))
    data = {"x": X, "y": np.array(list("abc"))[scores.argmax(axis=0)]}
    fit = tl.fit("y ~ s(x, k=8)", data, family="categorical", ess=100, rng=0)
    x, drawn = fit.plot("terms").axes[0].lines[0].get_data()
    chances = fit.predict({"x": x}).draws
    odds = np.log(chances[..., 1] / chances[..., 0])
    assert drawn == pytest.approx(np.median(odds - odds.mean(1, keepdims=True), axis=0), abs=0.05)


def test_a_curve_in_dates_repeats_by_days_and_a_far_date_is_pointed_out():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=30)})
    weekly, free = (
        tl.simulate_prior(f"y ~ s(day{options})", days, family="poisson", ess=100)
        for options in (", period=7", "")
    )
    ahead = weekly.forecast(8, quantity="link").draws
    assert ahead[:, 0] == pytest.approx(ahead[:, 7], abs=1e-6)
    assert "day = '2024-03-30' is far outside" in free.forecast(60).notes[0]


@pytest.mark.parametrize("terms", ["s(t) + s(t, period=7)", "s(t, period=7) + s(t)"])
def test_a_trend_and_a_cycle_keep_their_own_parameters(terms):
    data = {"t": np.arange(60.0), "y": np.random.default_rng(0).poisson(5, 60)}
    fit = tl.fit(f"y ~ {terms}", data, family="poisson", ess=100, rng=0)
    assert {"sd(s(t))", "sd(s(t, period=7))"} <= fit.draws.keys()
    assert [term.period for term in fit.design.recipe.terms if term.owns("slope(s(t))")] == [None]


@pytest.mark.parametrize(
    "terms", ["s(x, by=g)", "0 + g + s(x, by=g)", "x + s(x, by=g)", "s(x, by=g, period=6.3)"]
)
def test_curves_by_label_are_drawn_at_their_own_levels(terms):
    data = DATA.assign(y=DATA.y * np.where(DATA.g == "a", 1, 3))
    fit = tl.fit(f"y ~ {terms}", data, family="poisson", ess=100, rng=0)
    lines = [line.get_data() for line in fit.plot("terms").axes[0].lines[:2]]
    left = [
        fit.predict({"x": x, "g": g}, quantity="link").summary()["median"] - drawn
        for g, (x, drawn) in zip("ab", lines, strict=True)
    ]
    assert np.ptp(np.concatenate(left)) < 0.03


def test_the_report_says_when_it_leaves_curves_out(tmp_path):
    data = DATA.assign(g=np.arange(len(DATA)) % 9)
    fit = tl.fit("y ~ s(x, by=g, k=4)", data, family="poisson", ess=100, rng=0)
    fit.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("Along x where g is") == 7
    assert "Those are the first 7 of 9" in page


def test_a_curve_that_repeats_is_drawn_for_one_period():
    hours = pd.date_range("2024-03-01", periods=24 * 60, freq="h")
    truth = np.sin(hours.hour.to_numpy() * np.pi / 12)
    data = {"t": hours, "n": range(len(hours)), "y": np.exp(4 + truth).round()}
    for term in "s(t, period=1, k=6)", "s(n, period=24, k=6)":
        fit = tl.fit(f"y ~ {term}", data, family="poisson", ess=100, rng=0)
        curve = fit.plot("terms").axes[0].lines[0]
        assert curve.get_ydata() == pytest.approx(truth[:24], abs=0.03)
