"""The figures of distributions, updates and arms."""

from types import SimpleNamespace

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

import tallies as tl
from tallies.plots.densities import draw_with_ends

FIGURES = {
    "pole": lambda: tl.Gamma(0.01, 0.01).plot(),
    "certain count": lambda: tl.Binomial(0, 0.5).plot(),
    "huge count": lambda: tl.GammaPoisson(1e7, shape=3).plot(),
    "elicited": lambda: tl.Gamma.elicit(quantiles={0.1: 1, 0.5: 3, 0.9: 7}).plot(),
    "rating": lambda: tl.OrderedLogit([-1, 0, 2], eta=1).plot(),
    "shares": lambda: tl.update(tl.Dirichlet([1] * 9), counts=range(9)).plot(),
    "no data": lambda: tl.update(tl.Beta(0.5, 0.5), successes=0, trials=0).plot(),
    "improper prior": lambda: tl.update(lambda rate: 1 / rate, events=3, exposure=2).plot(),
    "two arms": lambda: tl.compare_arms(
        {"$\\frac{$" * 9: tl.Beta(9, 5), "_b": tl.Beta(5, 9)}
    ).plot(),
    "many arms": lambda: tl.compare_arms({i: tl.Gamma(9 + i, 2) for i in range(8)}).plot(),
}


@pytest.mark.parametrize("name", FIGURES)
def test_nothing_is_clipped_and_no_setting_changes(name):
    before = dict(mpl.rcParams.copy().find_all("^(?!backend)"))
    figure = FIGURES[name]()
    figure.draw_without_rendering()
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert page.contains(*drawn.min)
    assert page.contains(*drawn.max)
    for ax in figure.axes:
        assert all(np.max(line.get_ydata()) <= max(1, *ax.get_ylim()) for line in ax.lines)
    assert dict(mpl.rcParams.copy().find_all("^(?!backend)")) == before


def test_a_narrow_curve_keeps_its_peak_beside_a_wide_one():
    narrow, ax = tl.Beta(1e8, 2e8), Figure().subplots()
    assert tl.plot_distributions({"_wide": "Beta(1, 1)", "narrow": narrow}, ax=ax) is ax.figure
    assert ax.lines[1].get_ydata().max() == pytest.approx(narrow.pdf(narrow.mode()), rel=1e-3)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_wide", "narrow"]


def test_densities_and_probabilities_do_not_share_an_axis():
    with pytest.raises(tl.InputError, match="all continuous or all discrete"):
        tl.plot_distributions({"a": tl.Beta(1, 1), "b": tl.Poisson(1)})


@pytest.mark.parametrize(
    ("beta", "whole"),
    [
        ((3, 7), True),
        ((5.5, 14.5), True),
        ((500, 500), True),
        ((600, 600), False),
        ((2, 200), False),
    ],
)
def test_a_beta_is_on_0_to_1_unless_it_is_too_narrow(beta, whole):
    beta = tl.Beta(*beta)
    update = tl.update(beta, successes=0, trials=0)
    for figure in beta.plot(), tl.plot_distributions({"one": beta}), update.plot():
        low, high = figure.axes[0].get_xlim()
        assert (low, high) == pytest.approx((-0.01, 1.01)) if whole else high - low < 0.11


def test_probabilities_at_the_ends_stand_beside_the_density_between():
    ax = Figure().subplots()
    share = SimpleNamespace(
        support=lambda: (0, 1),
        interval=lambda: (0, 1),
        pdf=lambda x: np.select([x == 0, x == 1], [0.3, 0.2], x),
    )
    draw_with_ends(ax, share, "black")
    assert [text.get_text() for text in ax.texts] == ["P(0) = 0.3", "P(1) = 0.2"]
    assert ax.lines[0].get_ydata() == pytest.approx(ax.lines[0].get_xdata())


def test_arms_are_compared_close_up():
    figure = tl.compare_arms({"a": tl.Beta(12, 88), "b": tl.Beta(18, 82)}).plot()
    assert figure.axes[0].get_xlim()[1] < 0.4


def test_a_reference_is_dashed_and_labels_stay_text():
    wide = {"wide": tl.BetaBinomial(20, p=0.2, concentration=3)}
    figure = tl.plot_distributions(wide, reference=tl.Binomial(20, 0.2), xlabel="$\\frac{$")
    figure.draw_without_rendering()
    (ax,) = figure.axes
    assert [line.get_linestyle() for line in ax.lines] == ["-", "--"]
    assert ax.lines[1].get_ydata()[0] == pytest.approx(0.8**20)
    assert ax.get_legend().get_texts()[1].get_text() == "Binomial(20, 0.2)"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": tl.Poisson(1)}, "all continuous or all discrete"),
        ({"reference": {"a": "Beta(1, 1)", "b": "Beta(1, 2)"}}, "give one"),
        ({"limits": (1, 0)}, "lower end and then"),
    ],
)
def test_an_overlay_refuses(options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.plot_distributions({"flat": "Beta(1, 1)"}, **options)


def test_several_values_of_eta_share_their_cutpoints_and_axes():
    cutpoints, etas = np.array([-1, 0.5, 2]), [1, 0, -2]
    rating = tl.OrderedLogit(cutpoints, etas)
    (ax,) = rating.plot(cumulative=True).axes
    panels = rating.plot().axes
    assert len({(each.get_xlim(), each.get_ylim()) for each in panels}) == 2
    for eta, dots, bars in zip(etas, ax.collections[1:], panels[1::2], strict=True):
        below = 1 / (1 + np.exp(eta - cutpoints))
        assert np.asarray(dots.get_offsets()) == pytest.approx(np.c_[cutpoints, below])
        assert np.cumsum([bar.get_height() for bar in bars.patches]) == pytest.approx([*below, 1])
    assert len(rating.plot(Figure().subplots()).axes[0].lines) == 3
    with pytest.raises(tl.InputError, match="one set of cutpoints"):
        tl.OrderedLogit([[0, 1], [0, 2]]).plot()
