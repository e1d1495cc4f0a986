"""What the figures along a predictor share: their curve, its parts, and a panel for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.ticker import LogLocator, NullLocator

from tallies.answers.marginal import scenarios
from tallies.answers.marginal.curves import Curve, effect_curve
from tallies.answers.marginal.population import population_of
from tallies.answers.quantity import Quantity
from tallies.answers.words import Words
from tallies.arrays import Floats
from tallies.errors import InputError, listing
from tallies.plots.labelling import RoomyTicks, add_footnote, add_title, name_x_axis, name_y_axis
from tallies.plots.panels import grid
from tallies.plots.style import INK, PALETTE
from tallies.regression.record import Fitted

MOST_PANELS = 30
HEIGHT = 3.5  # inches, of a panel along a number
DIVERGING = LinearSegmentedColormap.from_list(
    "ratings", ["#9C3A00", "#EE9A52", "#B9B9B9", "#5FA8D8", "#0B4478"], 255
)


class CurvePart(NamedTuple):
    """The rows of a curve's tables that have one label; or all of them, with no label."""

    label: Any
    predicted: pd.DataFrame
    observed: pd.DataFrame


def curve_for(
    fit: Fitted,
    variable: str | None,
    by: str | None,
    groups: str | None,
    quantity: Quantity,
    words: Words,
) -> Curve:
    """The curve to draw. A model's only predictor need not be named."""
    if variable is None:
        names = scenarios.predictors(fit)
        if not names:
            raise InputError("This model has no predictor, so there is no effect to draw.")
        if len(names) > 1:
            raise InputError(f"Name the variable to draw, one of {listing(names)}.")
        variable = names[0]
    if by is not None:
        if by == variable or not isinstance(by, str):
            raise InputError(f"by is {by!r}; give the name of one other variable of the model.")
        if (count := len(population_of(fit.design, by).strata)) > MOST_PANELS:
            raise InputError(
                f"by={by!r} has {count:,} values; a figure can show {MOST_PANELS}. Use a variable "
                "with fewer, or fit.effect for a table."
            )
    return effect_curve(fit, variable, by, groups, quantity, words)


def values_of(curve: Curve, column: str) -> list[Any]:
    """The distinct entries of `value`, `by` or `level`, in order; none if the column is absent."""
    return list(dict.fromkeys(curve.predicted.get(column, ())))


def split(part: CurvePart, column: str) -> list[CurvePart]:
    """A part for each value of a column, or the whole if there is no such column."""
    _, predicted, observed = part
    if column not in predicted:
        return [part]
    return [
        CurvePart(label, rows, observed[observed[column] == label])
        for label, rows in predicted.groupby(column, sort=False)
    ]


def panels_for(
    parts: Sequence[CurvePart], by: str | None, height: float, ax: Axes | None
) -> list[Axes]:
    """A titled panel for each value of `by`, all on the same scales."""
    if len(parts) == 1:
        return grid(1, (6.4, height), ax)
    axes = grid(len(parts), (3.6, 0.85 * height), ax, shared=True)
    for panel, part in zip(axes, parts, strict=True):
        add_title(panel, f"{by} = {part.label}")
    return axes


def name_rows(ax: Axes, curve: Curve) -> None:
    """Name the axes of a panel that has a row for each value, and may be low."""
    name_x_axis(ax, curve.quantity)
    name_y_axis(ax, curve.title, 18)


def say_whom(axes: Sequence[Axes], whom: str) -> None:
    """A line under the figure, for a model with groups."""
    if whom:
        add_footnote(axes, f"Model: the average in {whom}")


def level_colours(count: int, ordered: bool = True) -> Floats:
    """From vermilion through grey to blue, which stay apart under colour blindness."""
    if ordered:
        return DIVERGING(np.linspace(0, 1, count) if count > 3 else np.linspace(0.15, 0.85, count))
    if count <= len(PALETTE):
        return to_rgba_array(PALETTE[:count])
    return colormaps["tab20"](np.arange(count) % 20)


def rising_colours(count: int) -> Floats:
    """From light to dark, for the values of a predictor that have an order."""
    return colormaps["Blues"](np.linspace(0.45, 1, count))


def stack_shares(ax: Axes, shares: Floats, start: Any, colours: Floats, labelled: float) -> None:
    """A bar of (level, row) shares in each row. Those of `labelled` or more are written in it."""
    lefts = start + shares.cumsum(axis=0) - shares
    for share, left, colour in zip(shares, lefts, colours, strict=True):
        ax.barh(range(len(share)), share, 0.76, left, color=colour, edgecolor="white", lw=0.6)
        ink = INK if np.dot(colour[:3], (0.3, 0.59, 0.11)) > 0.55 else "white"
        for row in np.flatnonzero(share >= labelled).tolist():
            middle, text = left[row] + share[row] / 2, f"{share[row]:.0%}"
            ax.text(middle, row, text, color=ink, ha="center", va="center", fontsize="x-small")


def name_across(ax: Axes, curve: Curve) -> None:
    """Name and tick the axis of levels' ranks; or of a number, in logs if the model reads it so."""
    ranks = f"{len(values_of(curve, 'value')):,} levels of {curve.title}, by rank"
    name_x_axis(ax, curve.title if curve.numeric else ranks)
    ax.xaxis.set_major_locator(RoomyTicks())
    if curve.logged:
        log_x_axis(ax, curve.predicted["value"].max() / curve.predicted["value"].min())


def log_x_axis(ax: Axes, span: float, room: int = 9) -> None:
    """With up to about `room` plain numbers as ticks. `span` is the ratio of its ends."""
    ax.set_xscale("log")
    fitting = (each for each in ((1, 2, 5), (1, 3)) if len(each) * np.log10(span) < 0.85 * room)
    ticks = LogLocator(subs=next(fitting, (1,)), numticks=room)
    ax.xaxis.set_major_locator(ticks if span > 10 else RoomyTicks())
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.xaxis.set_minor_locator(NullLocator())
