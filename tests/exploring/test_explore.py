"""The sliders, moved as a page moves them. `benchmarks/explore.py` does so in a real browser."""

import sys
from inspect import isabstract
from io import BytesIO

import numpy as np
import pytest
from IPython.lib.pretty import pretty
from PIL import Image
from scipy import stats

import tallies as tl
from tallies import distributions
from tallies.distributions import Discrete, checks
from tallies.exploring.forms import example, form_dials, form_names

KINDS = [
    kind
    for name in distributions.__all__
    if isinstance(kind := getattr(distributions, name), type)
    and not isabstract(kind)
    and hasattr(kind, "plot")
]


def drag(explorer, **values):
    for name, value in values.items():
        explorer.controls[name].slider.value = value


def pixels(explorer):
    return np.asarray(Image.open(BytesIO(explorer.picture.value)))


@pytest.mark.parametrize("kind", KINDS)
def test_every_form_of_every_distribution_starts_as_itself_and_moves(kind):
    try:
        start = example(kind)
    except tl.InputError:
        pytest.skip("It is made from more than numbers, so its class alone is no start.")
    for form in form_names(start):
        dials = form_dials(start, form)
        values = {name: dial.value for name, dial in dials.each.items()}
        assert dials.make(values).var() == pytest.approx(start.var())
        for name, dial in dials.each.items():
            stops = dial.stops()
            assert 40 < len(stops) < 250
            assert dials.make(values | {name: stops[stops.index(dial.value) - 1]}) != start
    explorer = tl.explore(kind)
    before = pixels(explorer)
    list(explorer.controls.values())[-1].slider.index -= 5
    assert explorer.value != start
    assert (pixels(explorer) != before).any()


def test_a_distribution_that_it_has_never_met():
    class Padded(Discrete):
        """A count that is replaced by `filler` with some chance."""

        def __init__(self, base, chance, filler):
            self._define(chance=checks.fraction("c", chance), filler=checks.whole("f", filler))
            certain = tl.Binomial(filler, 1)
            self._set(base=base, _whole=tl.Mixture([base, certain], [1 - chance, chance]))

        def support(self):
            return 0, np.inf

        def mean(self):
            return self._whole.mean()

        def var(self):
            return self._whole.var()

        def _log_density(self, x):
            return self._whole.logpmf(x)

        def _log_tail(self, x, upper):
            return self._whole._log_tail(x, upper)

    explorer = tl.explore(Padded(tl.Poisson(3), 0.2, 7))
    assert explorer.controls["chance"].slider.options == tuple(k / 100 for k in range(1, 100))
    drag(explorer, **{"base: rate": 5, "chance": 0.5, "filler": 9})
    assert explorer.value.mean() == pytest.approx(7)


def test_a_setting_that_is_not_a_number_is_never_lost():
    class Hidden(tl.Poisson):
        def __init__(self, rate, unit="day"):
            super().__init__(rate)
            self._set(_unit=unit, rate=self.rate * {"day": 1, "week": 7}[unit])

        def __eq__(self, other):
            return super().__eq__(other) and self._unit == other._unit

    class Printed(Hidden):
        def _call(self, show):
            return f"{super()._call(show)[:-1]}, unit={self._unit!r})"

    explorer = tl.explore(Printed(1, "week"))
    drag(explorer, rate=2)
    assert explorer.value.mean() == 14
    with pytest.raises(tl.InputError, match="no parameters"):
        tl.explore(Hidden(1, "week"))


def test_a_change_of_form_keeps_the_distribution():
    explorer, seen = tl.explore("Beta(3, 7)"), []
    explorer.observe(lambda change: seen.append(change.new), "value")
    for form in explorer.form.options[::-1]:
        explorer.form.value = form
        assert explorer.form.value == form
    explorer.form.value = "mode, concentration"
    assert [each.box.value for each in explorer.controls.values()] == [0.25, 10]
    drag(explorer, concentration=20)
    assert seen == [tl.Beta(5.5, 14.5)]
    explorer.form.value = "95% interval"
    drag(explorer, lower=0.1, upper=0.6)
    found = stats.beta(explorer.value.a, explorer.value.b)
    assert found.cdf([0.1, 0.6]) == pytest.approx([0.025, 0.975])


@pytest.mark.parametrize("beta", [tl.Beta(1, 1), tl.Beta(0.5, 3)])
def test_a_form_that_would_change_the_distribution_is_refused(beta):
    explorer = tl.explore(beta)
    explorer.form.value = "mode, concentration"
    assert (explorer.form.value, explorer.value) == ("a, b", beta)
    assert "cannot be written" in explorer.message.value


def test_the_axes_hold_still_until_they_are_fitted():
    explorer = tl.explore(tl.Normal(0, 1))
    first, (ax,) = pixels(explorer), explorer.canvas.axes
    limits, left = ax.axis(), int(ax.bbox.x0) - 1
    drag(explorer, sd=20)
    assert explorer.canvas.axes[0].axis() == limits
    assert (pixels(explorer)[:, :left] == first[:, :left]).all()
    assert "outside the picture" in explorer.message.value
    drag(explorer, sd=1)
    assert (pixels(explorer) == first).all()
    drag(explorer, sd=0.1)
    assert "outside the picture" in explorer.message.value
    explorer.refit.click()
    assert explorer.canvas.axes[0].get_ylim()[1] > stats.norm(0, 0.1).pdf(0)
    assert not explorer.message.value


def test_the_axes_hold_still_under_a_figure_that_would_widen_them():
    explorer = tl.explore(tl.Gamma(9, 3), form="95% interval")
    limits = explorer.canvas.axes[0].axis()
    drag(explorer, upper=50)
    assert explorer.canvas.axes[0].axis() == limits


def test_the_slider_and_the_axes_follow_a_typed_value_if_it_is_allowed():
    explorer = tl.explore(tl.Poisson(3))
    control = explorer.controls["rate"]
    stops = control.slider.options
    control.box.value = -1
    assert (explorer.value, control.slider.options) == (tl.Poisson(3), stops)
    assert "rate is -1" in explorer.message.value
    control.box.value = 1234.5
    assert (explorer.value, explorer.message.value) == (tl.Poisson(1234.5), "")
    assert control.slider.options[0] < control.slider.value == 1234.5 < control.slider.options[-1]


def test_a_distribution_that_no_axis_can_hold_is_refused():
    explorer = tl.explore(tl.LogNormal(0, 1))
    explorer.controls["sdlog"].box.value = 1e4
    assert explorer.value == tl.LogNormal(0, 1)
    assert "too widely" in explorer.message.value


def test_cutpoints_out_of_order_change_nothing_until_they_are_in_order():
    explorer = tl.explore(tl.OrderedLogit([-1, 1]))
    drag(explorer, **{"cutpoints 1": 2})
    assert explorer.value == tl.OrderedLogit([-1, 1])
    drag(explorer, **{"cutpoints 2": 3})
    assert explorer.value == tl.OrderedLogit([2, 3])


def test_an_update_gives_its_posterior_and_successes_never_pass_trials():
    explorer = tl.explore(tl.Beta(5, 5), successes=[5, 7], trials=[8, 10])
    assert explorer.value == tl.Beta(17, 11)
    assert f"{stats.beta(17, 11).ppf(0.975):.4f}" in explorer.numbers.value
    drag(explorer, a=2, successes=30)
    assert (explorer.prior, explorer.value) == (tl.Beta(2, 5), tl.Beta(32, 5))
    drag(explorer, trials=4)
    assert explorer.result.data == "4 successes in 4 trials"
    assert explorer.controls["successes"].box.value == 4


@pytest.mark.parametrize(
    ("prior", "data", "moves", "mean"),
    [
        (tl.Gamma(2, 1), {"events": 3}, {"exposure": 4}, 1),
        (lambda p: p, {"successes": 1, "trials": 2}, {"trials": 7}, 0.3),
        (tl.Beta(1, 1), {"likelihood": lambda p: p**2}, {"b": 7}, 0.3),
        (tl.Dirichlet([1, 1]), {"counts": {"x": 1, "y": 2}}, {"counts y": 7}, [0.2, 0.8]),
        (tl.Beta(1, 1), {"successes": 1, "trials": 1, "support": (0, 0.6)}, {"trials": 0}, 0.3),
    ],
)
def test_any_update_is_a_start(prior, data, moves, mean):
    explorer = tl.explore(tl.update(prior, **data))
    drag(explorer, **moves)
    assert explorer.value.mean() == pytest.approx(mean)


def test_a_mixture_has_sliders_for_its_components_and_weights():
    explorer = tl.explore("Mixture([Beta(20, 5), Beta(1, 1)], [0.8, 0.2])")
    drag(explorer, **{"2: b": 3, "weights 1": 0.2})
    assert explorer.value == tl.Mixture(["Beta(20, 5)", "Beta(1, 3)"], [1, 1])


def test_names_stay_text():
    explorer = tl.explore(tl.Dirichlet({"<img src=x>": 1, "$\\frac{$": 2}))
    assert "<img" not in explorer.numbers.value
    assert "&lt;img src=x&gt;" in explorer.numbers.value


@pytest.mark.parametrize(
    ("start", "options", "message"),
    [
        (tl.LKJ(2), {}, "has a plot"),
        (tl.Mixture, {}, "not the class"),
        (tl.Beta([1, 2], 3), {}, "one distribution"),
        (tl.Beta, {"successes": 3}, "successes, trials"),
        (tl.Beta, {"form": "mode"}, "mode, concentration"),
        (tl.Dirichlet([1] * 41), {}, "at most 40"),
        (tl.Dirichlet([1, 2, 3]).score(), {}, "no parameters"),
    ],
)
def test_what_cannot_be_explored_is_refused(start, options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.explore(start, **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(tl.TalliesError, match=r"tallies\[explore\]"):
        tl.explore()


def test_a_notebook_shows_a_value_as_print_does():
    assert pretty(tl.Beta(3, 7)) == str(tl.Beta(3, 7))
