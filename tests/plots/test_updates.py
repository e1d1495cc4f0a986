import numpy as np
import pytest

import tallies as tl


def test_an_update_has_its_three_curves_and_zooms_to_the_mass():
    result = tl.update(tl.Beta(2, 2), successes=123_456, trials=10**6)
    (ax,) = result.plot().axes
    assert [line.get_linestyle() for line in ax.lines] == [":", "--", "-"]
    assert 0.12 < ax.get_xlim()[0] < ax.get_xlim()[1] < 0.13
    x, y = ax.lines[2].get_data()
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.002)


def test_the_figure_of_an_update_shows_the_part_of_a_mixture_that_was_overruled():
    last_year = tl.Beta(211, 1957)
    result = tl.update(tl.Mixture([last_year, "Beta(1, 1)"], [8, 2]), successes=73, trials=1352)
    assert result.plot().axes[0].get_xlim()[1] > last_year.ppf(0.99)


@pytest.mark.parametrize(
    ("data", "probability"),
    [
        ({"successes": 12, "trials": 18}, lambda p: 18564 * p**12 * (1 - p) ** 6),
        ({"successes": [0, 1], "trials": [2, 3]}, lambda p: 3 * p * (1 - p) ** 4),
        ({"events": 3, "exposure": 2}, lambda rate: (2 * rate) ** 3 * np.exp(-2 * rate) / 6),
        ({"events": 0}, lambda rate: np.exp(-rate)),
    ],
)
def test_the_likelihood_alone_is_the_probability_of_the_data(data, probability):
    (line,) = tl.plot_likelihood(**data).axes[0].lines
    assert line.get_ydata() == pytest.approx(probability(line.get_xdata()))


def test_a_likelihood_that_cannot_be_drawn_is_refused():
    with pytest.raises(tl.InputError, match="no data"):
        tl.plot_likelihood(successes=0, trials=0)
    with pytest.raises(tl.InputError, match="Give their totals"):
        tl.plot_likelihood(successes=[0, 1] * 1000, trials=1)


def test_the_title_says_when_the_likelihood_is_of_several_rows():
    rows, totals = (
        tl.plot_likelihood(successes=k, trials=n).axes[0].get_title("left")
        for k, n in [([1, 6], [5, 15]), (7, 20)]
    )
    assert "among the rows" in rows
    assert "rows" not in totals
