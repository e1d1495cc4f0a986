"""The figures of distributions, updates and arms."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

import tallies as tl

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
