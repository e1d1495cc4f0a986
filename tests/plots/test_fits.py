import subprocess
import sys
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import tallies as tl
from tallies.datasets import EXAMPLES
from tallies.plots.labelling import told_apart

BAND = ["median", "lower", "upper"]
LONG = "An answer so long that whoever typed it can have had no figure in mind, number "
LABELS = ["$x^{$ and $5", "_hidden", LONG + "1", LONG + "2"]


@cache
def fitted(name):
    rng = np.random.default_rng(0)
    options = {"ess": 100, "rng": 0}
    if name in EXAMPLES:
        example = EXAMPLES[name]
        return tl.fit(example.formula, tl.dataset(name), family=example.family, **options)
    if name == "labels":
        data = {column: rng.choice(LABELS, 200) for column in (LONG.strip(), "$a$", "g")}
        data["x"] = rng.normal(1e9, 1e6, 200)
        formula = f"`{LONG.strip()}` ~ `$a$` + x + (1 | g)"
        return tl.fit(formula, data, family="ordinal", levels=LABELS, **options)
    if name == "levels":  # too many for a row each, in the predictor and in the rating
        data = {"y": rng.integers(14, size=900), "a": [f"a{row % 60}" for row in range(900)]}
        return tl.fit("y ~ a", data, family="ordinal", **options)
    columns = rng.normal(size=(6000, 30)) * 10.0 ** (np.arange(30) % 7 - 3)
    data = pd.DataFrame(columns).add_prefix("x").assign(g=np.arange(6000) // 2)
    data["y"] = rng.poisson(np.exp(rng.normal(2, 0.5, 3000))[data["g"]])
    formula = "y ~ x0 + (1 | g)" if name == "groups" else "y ~ " + "+".join(data.columns[:30])
    return tl.fit(formula, data, family="poisson", **options)


def texts_of(ax):
    found = [ax._left_title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        found += [t.label1 for t in axis.get_major_ticks() if low <= t.get_loc() <= high]
    return found + (ax.get_legend().get_texts() if ax.get_legend() else [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "kind", "variable", "by"),
    [
        ("admissions", "effect", None, "dept"),
        ("admissions", "trace", None, None),
        ("admissions", "check", None, None),
        ("visits", "prior", None, None),
        ("visits", "effect", "days", "season"),
        ("survey", "levels", "age", "plan"),
        ("labels", "estimates", None, None),
        ("labels", "effect", "x", "$a$"),
        ("labels", "effect", "$a$", None),
        ("labels", "levels", "$a$", None),
        ("labels", "levels", None, None),
        ("labels", "groups", None, None),
        ("labels", "check", None, None),
        ("levels", "effect", "a", None),
        ("levels", "levels", "a", None),
        ("levels", "levels", None, None),
        ("predictors", "estimates", None, None),
        ("groups", "groups", None, None),
    ],
)
def test_no_text_is_clipped_overlapping_or_mathematics(name, kind, variable, by):
    figure = fitted(name).plot(kind, variable, by=by)
    FigureCanvasAgg(figure).draw()
    texts = [text for ax in figure.axes for text in texts_of(ax)]
    texts += [text for legend in figure.legends for text in legend.get_texts()]
    boxes = [
        (t.get_text(), t.get_window_extent()) for t in texts if t.get_visible() and t.get_text()
    ]
    assert len(boxes) > 5
    for text, box in boxes:
        assert figure.bbox.contains(*box.min), text
        assert figure.bbox.contains(*box.max), text
        assert "$" not in text.replace(r"\$", "")
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def drawn_intervals(ax):
    """The median, lower and upper end of each labelled row."""
    dots = next(line for line in ax.lines if line.get_marker() == "o").get_xdata()
    ends = np.array(ax.collections[0].get_segments())[..., 0]
    return pd.DataFrame(np.c_[dots, ends], [t.get_text() for t in ax.get_yticklabels()], BAND)


def test_estimates_are_the_summary_on_axes_that_suit_their_sizes():
    fit = fitted("predictors")
    panels = [drawn_intervals(ax) for ax in fit.plot().axes]
    np.testing.assert_allclose(pd.concat(panels).loc[list(fit.draws)], fit.summary()[BAND])
    for panel in panels:
        reach = panel.abs().max(axis=1)
        assert reach.max() <= 25 * reach.min()


def test_groups_are_the_group_effects_from_the_top_down():
    fit = fitted("visits")
    drawn = drawn_intervals(fit.plot("groups", "site").axes[0])
    expected = fit.group_effects().droplevel([0, 2]).sort_values("median", ascending=False)
    assert list(drawn.index) == list(expected.index)
    np.testing.assert_allclose(drawn, expected[BAND], rtol=1e-5)


def test_an_effect_shows_the_model_and_the_raw_rates():
    fit = fitted("admissions")
    (ax,) = fit.plot("effect").axes
    medians = drawn_intervals(ax)["median"]
    change = fit.effect("gender").summary()["median"].item()
    assert medians["male"] - medians["female"] == pytest.approx(change, abs=0.003)
    np.testing.assert_allclose(ax.lines[-1].get_xdata(), [557 / 1835, 1198 / 2691])


def test_the_bars_of_a_check_count_every_row():
    counts = fitted("visits").plot("check").axes[0].patches
    assert sum(bar.get_height() for bar in counts) == 200
    levels = fitted("survey").plot("check").axes[0].patches
    observed = tl.dataset("survey")["rating"].value_counts(sort=False)
    assert [bar.get_width() for bar in levels] == list(observed)


def test_a_legend_keeps_a_label_that_starts_with_an_underscore():
    legend = fitted("labels").plot("levels", "x").axes[0].get_legend()
    labels = [text.get_text() for text in legend.get_texts()]
    assert "_hidden" in labels
    assert len(set(labels)) == 4


@pytest.mark.parametrize(
    ("variable", "names"),
    [
        ("season", ["season[T.spring]", "season[T.summer]", "season[T.winter]"]),
        ("Intercept", ["Intercept"]),
        (["shape", "sd"], ["shape", "sd(Intercept|site)"]),
    ],
)
def test_parameters_are_chosen_by_name_or_by_word(variable, names):
    axes = fitted("visits").plot("estimates", variable).axes
    assert [text.get_text() for ax in axes for text in ax.get_yticklabels()] == names


@pytest.mark.parametrize(
    "arguments",
    [
        ["estimates"],
        ["prior", "age"],
        ["effect", "age"],
        ["levels"],
        ["groups"],
        ["check"],
        ["trace", "age"],
    ],
)
def test_one_panel_is_drawn_on_the_given_axes(arguments):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert fitted("survey").plot(*arguments, ax=right) is figure
    assert (left.has_data(), right.has_data()) == (False, True)
    assert len(figure.axes) == 2


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("visits", {"kind": "efect"}, "Did you mean 'effect'.*'estimates', 'prior'"),
        ("visits", {"kind": "effect"}, "one of 'promotion', 'season'"),
        ("visits", {"kind": "effect", "variable": "seasn"}, "Did you mean 'season'"),
        ("visits", {"kind": "effect", "variable": "season", "by": "season"}, "one other"),
        ("visits", {"kind": "levels"}, "for ratings"),
        ("visits", {"kind": "trace", "variable": "shap"}, "Did you mean 'shape'"),
        ("visits", {"kind": "groups", "variable": "sites"}, "Did you mean 'site'"),
        ("visits", {"kind": "check", "variable": "season"}, "takes no variable"),
        ("visits", {"kind": "trace", "ax": Figure().subplots()}, "7 panels"),
        ("visits", {"ax": "left"}, "matplotlib Axes"),
        ("survey", {"kind": "effect", "variable": "plan", "by": "age"}, "can show 30"),
        ("predictors", {"kind": "groups"}, "no group effects"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused_with_the_fix(name, arguments, message):
    with pytest.raises(tl.InputError, match=message):
        fitted(name).plot(**arguments)


def test_prior_draws_are_shown_without_data():
    prior = tl.simulate_prior("y ~ x", {"x": np.arange(9.0)}, family="binomial", ess=100, rng=0)
    legend = prior.plot("effect").axes[0].get_legend()
    assert "observed" not in [text.get_text() for text in legend.get_texts()]
    with pytest.raises(tl.InputError, match="needs a posterior"):
        prior.plot("prior")


def test_a_notebook_gets_a_picture_without_pyplot_or_a_changed_setting():
    script = """
import sys, matplotlib, tallies
before = dict(dict.items(matplotlib.rcParams))
fit = tallies.fit("y ~ x", {"y": [1, 2, 5], "x": [0, 1, 2]}, family="poisson", ess=100, rng=0)
assert fit.plot("effect")._repr_png_().startswith(b"\\x89PNG")
assert dict(dict.items(matplotlib.rcParams)) == before
assert "matplotlib.pyplot" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_long_labels_keep_the_words_that_differ():
    labels = [f"Royal infirmary of the north, ward {at} (general and acute care)" for at in (1, 2)]
    assert told_apart(labels, 22) == ["…ward 1…", "…ward 2…"]
    assert told_apart(["ward 1", "ward 2"], 22) == ["ward 1", "ward 2"]


def test_a_logged_predictor_gets_a_log_axis_and_many_levels_their_score():
    x = np.geomspace(1, 1000, 70)
    fit = tl.fit("y ~ log(x)", {"x": x, "y": np.arange(70) % 7}, family="ordinal", ess=100, rng=0)
    (ax,) = fit.plot("effect", labels={"x": "dose"}).axes
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "dose")
    assert ax.get_ylabel().startswith("mean score")


def test_forest_plots_show_each_groups_own_rate_and_effect():
    data = tl.dataset("admissions")
    formula = "admit | trials(applications) ~ gender + (1 + gender | dept)"
    fit = tl.fit(formula, data, family="binomial", ess=100, rng=0)
    rates = fit.predict(data).average("dept", "applications")
    for options, expected in [
        ({"quantity": "mean"}, rates),
        ({"effect": "gender"}, fit.effect("gender", by="dept")),
    ]:
        (ax,) = fit.plot("groups", **options).axes
        names = [each.get_text() for each in ax.get_yticklabels()]
        medians = expected.summary()["median"].sort_values(ascending=False)
        assert names == medians.index.get_level_values("dept").tolist()
        values, rows = ax.lines[0].get_data()
        np.testing.assert_allclose(values[np.argsort(rows)], medians)


@pytest.mark.parametrize("call", [("residuals",), ("residuals", "plan"), ("calibration",)])
def test_residuals_and_calibration_are_drawn(call):
    fit = tl.fit("rating ~ plan + age", tl.dataset("survey"), family="ordinal", ess=100, rng=0)
    figure = fit.plot(*call, labels={"rating": "stars", "plan": "stars plan"})
    figure.draw_without_rendering()
    assert "stars" in figure.axes[0].get_xlabel()
