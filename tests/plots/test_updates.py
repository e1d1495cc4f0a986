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
