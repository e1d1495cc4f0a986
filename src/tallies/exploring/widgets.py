"""The sliders, the picture and the numbers, joined up."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import ipywidgets
import traitlets

from tallies.beliefs import Update, update
from tallies.distributions import display
from tallies.errors import InputError, TalliesError
from tallies.exploring.canvas import HEIGHT, WIDTH, Canvas
from tallies.exploring.dials import Dial, Dials, Values, held
from tallies.exploring.forms import data_dials, form_dials, form_names
from tallies.exploring.numbers import numbers, paragraph
from tallies.exploring.panels import panels

MOST_SLIDERS = 40
_SMALL_MOVE = 10  # the axes leave room for any one slider to move so many stops
_LABELS = {"description_width": "132px"}
_OUTSIDE = "Part of the curve is outside the picture."


class Control(ipywidgets.HBox):  # type: ignore[misc]
    """A slider over round numbers, and a box that shows its value and takes any other."""

    def __init__(self, name: str, dial: Dial, moved: Callable[[str, bool], None]) -> None:
        self.value, self._name, self._ladder, self._moved = dial.value, name, dial.ladder, moved
        self._listening = True
        self.slider = ipywidgets.SelectionSlider(
            options=dial.stops(),
            value=dial.value,
            description=name.replace("$", r"\$"),  # or a page would read it as mathematics
            tooltip=name,
            readout=False,
            style=_LABELS,
            layout={"flex": "1 1 auto", "width": "auto"},
        )
        self.box = ipywidgets.FloatText(
            _brief(dial.value), layout={"flex": "0 0 84px", "width": "84px"}
        )
        super().__init__([self.slider, self.box])
        self.slider.observe(partial(self._changed, typed=False), "value")
        self.box.observe(partial(self._changed, typed=True), "value")

    def show(self, value: float) -> None:
        """Take a value, and give the slider a stop there."""
        self.value, self._listening = value, False
        try:
            self.box.value, stops = _brief(value), self.slider.options
            if value not in stops:
                inside = stops[0] < value < stops[-1]
                self.slider.options = sorted({value, *(stops if inside else self._ladder(value))})
            self.slider.value = value
        finally:
            self._listening = True

    def close(self) -> None:
        for child in self.children:
            child.close()
        super().close()

    def _changed(self, change: Any, typed: bool) -> None:
        if self._listening:
            self.value = float(change.new)
            if not typed:  # what is typed reaches the slider only once it is known to be allowed
                self.show(self.value)
            self._moved(self._name, typed)


class Explorer(ipywidgets.VBox):  # type: ignore[misc]
    """Sliders beside a picture: an ipywidgets box, whose `value` can be observed.

    Attributes:
        value: The distribution as it now stands. With data, that is the posterior.
        prior: The distribution that the sliders describe, before any data.
        result: With data, the whole `Update`; else None.
        controls: Each number's `.slider` and `.box`, by name.
    """

    value = traitlets.Any(read_only=True)

    def __init__(self, prior: Any, data: dict[str, Any], form: str | None = None) -> None:
        self.prior, self.result = prior, update(prior, **data) if data else None
        super().__init__()
        self._data = held({}) if self.result is None else data_dials(data, self.result)
        self._data_controls = self._controls(self._data)
        self._own_controls: dict[str, Control] = {}
        self._accepted = self._values()
        dials = form_dials(prior, form)
        forms = form_names(prior)
        self.form = ipywidgets.Dropdown(
            options=forms,
            value=(form or forms[0]) if forms else None,
            description="prior by" if data else "written by",
            style=_LABELS,
            layout={"width": "auto", "display": None if len(forms) > 1 else "none"},
        )
        self.picture = ipywidgets.Image(
            format="png", width=WIDTH, height=HEIGHT, layout={"object_fit": "contain"}
        )
        self.numbers, self.message = ipywidgets.HTML(), ipywidgets.HTML()
        self.refit = ipywidgets.Button(description="Fit the axes", layout={"width": "auto"})
        self._sliders = ipywidgets.VBox()
        side = ipywidgets.VBox(
            [self.form, self._sliders, self.numbers, self.message],
            layout={"flex": "1 1 340px", "max_width": "520px", "margin": "0 0 0 16px"},
        )
        left = ipywidgets.VBox([self.picture, self.refit], layout={"align_items": "flex-start"})
        self.children = [ipywidgets.HBox([left, side], layout={"flex_flow": "row wrap"})]
        self._use(dials, self.form.value)
        self._fit_axes()
        self.form.observe(self._change_form, "value")
        self.refit.on_click(lambda _: self._fit_axes())

    def __repr__(self) -> str:
        return str(self.result or self.prior)

    @property
    def controls(self) -> dict[str, Control]:
        return self._own_controls | self._data_controls

    def _controls(self, dials: Dials) -> dict[str, Control]:
        if len(dials.each) > MOST_SLIDERS:
            raise InputError(
                f"That would take {len(dials.each)} sliders, and explore shows at most "
                f"{MOST_SLIDERS}. Use plot() for a picture."
            )
        return {name: Control(name, dial, self._move) for name, dial in dials.each.items()}

    def _use(self, dials: Dials, form: str | None) -> None:
        """Put up the sliders of one form of the distribution, above those of the data."""
        old, self._own_controls = self._own_controls, self._controls(dials)
        if not self.controls:
            raise InputError("This has no parameters or counts to move. Use plot() for a picture.")
        self._dials, self._form = dials, form
        self._accepted |= {name: dial.value for name, dial in dials.each.items()}
        self._sliders.children = list(self.controls.values())
        for control in old.values():
            control.close()

    def _change_form(self, change: Any) -> None:
        if change.new == self._form:
            return
        try:
            dials = form_dials(self.prior, change.new)
        except InputError as error:
            self.form.value = self._form
            self._say(str(error))
        else:
            self._use(dials, change.new)
            self._draw()

    def _move(self, name: str, typed: bool) -> None:
        """Follow a slider or a box. What is not allowed is explained, and changes nothing."""
        values = self._values()
        counted = name in self._data_controls and "successes" in values
        if counted and 0 <= values["trials"] < values["successes"]:  # one pushes the other
            values["trials"] = values["successes"] = values[name]
        try:
            self.prior, self.result = self._made(values)
        except TalliesError as error:
            self._say(f"{error} The picture keeps the last allowed values.")
            return
        self._accepted = values
        if not self._draw() and typed:
            self._fit_axes()

    def _values(self) -> dict[str, float]:
        return {name: control.value for name, control in self.controls.items()}

    def _made(self, values: Values) -> tuple[Any, Update | None]:
        prior, data = self._dials.make(values), self._data.make(values)
        result = update(prior, **data) if data else None
        for panel in panels(result or prior):
            panel.view()  # which refuses what no axes could show
        return prior, result

    def _fit_axes(self) -> None:
        neighbours, values = [], self._accepted
        for name, control in self.controls.items():
            stops, at = control.slider.options, control.slider.index
            for index in (max(at - _SMALL_MOVE, 0), min(at + _SMALL_MOVE, len(stops) - 1)):
                with suppress(TalliesError):
                    prior, result = self._made(values | {name: stops[index]})
                    neighbours.append(result or prior)
        self.canvas = Canvas(self.result or self.prior, neighbours)
        self._draw()

    def _draw(self) -> bool:
        """Show the present state, and say whether it fits in the axes."""
        for name, control in self.controls.items():
            control.show(self._accepted[name])
        self.picture.value, fits = self.canvas.draw(self.result or self.prior)
        self.numbers.value = numbers(self.result or self.prior)
        self.refit.button_style = "" if fits else "primary"
        self._say("" if fits else _OUTSIDE)
        self.set_trait("value", self.result.posterior if self.result else self.prior)
        return fits

    def _say(self, text: str) -> None:
        self.message.value = text and paragraph(text, "color: var(--jp-warn-color0, #B45000)")


def _brief(value: float) -> float:
    """A number for a box: one that was typed stays as it is, and one that was derived is cut."""
    return value if float(f"{value:.10g}") == value else float(display.number(value))
