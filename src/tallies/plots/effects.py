"""The mean outcome along one predictor, with its band, over the data."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from tallies.answers.estimates.result import BAND
from tallies.answers.marginal.curves import Curve
from tallies.answers.quantity import Asked, leading, quantity_for
from tallies.answers.words import Words
from tallies.plots import curves, intervals
from tallies.plots.curves import CurvePart, values_of
from tallies.plots.labelling import add_legend, as_percent, name_y_axis
from tallies.plots.panels import drop_inner_names, figure_of
from tallies.plots.style import MUTED, PALETTE
from tallies.regression.record import Fitted

MOST_SERIES, MOST_LEVELS, MOST_INTERVALS = 6, 5, 80


def plot_effect(
    fit: Fitted,
    variable: str | None,
    by: str | None,
    groups: str | None,
    asked: Asked,
    words: Words,
    ax: Axes | None,
) -> Figure:
    """The mean along a variable, for each value of `by`. Many levels give way to their score."""
    many = len(fit.design.recipe.levels or ()) > MOST_LEVELS
    quantity = leading(fit, asked) if many else quantity_for(fit, asked)
    return draw_effect(fit, curves.curve_for(fit, variable, by, groups, quantity, words), by, ax)


def draw_effect(fit: Fitted, curve: Curve, by: str | None, ax: Axes | None) -> Figure:
    """A colour for each level of a rating, or else for each value of `by` if they are few."""
    strata = values_of(curve, "by")
    coloured = "level" if "level" in curve.predicted else "by"
    by = by and curve.words.title(by)
    apart = coloured == "level" or len(strata) > MOST_SERIES
    whole = CurvePart(None, curve.predicted, curve.observed.iloc[: 0 if fit.prior_only else None])
    parts = curves.split(whole, "by") if apart else [whole]
    axes = curves.panels_for(parts, by, effect_height(curve), ax)
    for panel, part in zip(axes, parts, strict=True):
        one_colour = apart and coloured == "by"
        series = [part._replace(label=None)] if one_colour else curves.split(part, coloured)
        colours: Any = PALETTE
        if coloured == "level":
            colours = curves.level_colours(len(series), fit.family.support.ordered)
        elif curve.ordered_by and len(series) > 2:
            colours = curves.rising_colours(len(series))
        draw = _draw_rows if _in_rows(curve) else _draw_ribbons
        handles = draw(panel, curve, series, colours)
        if curve.bounded:
            (panel.xaxis if _in_rows(curve) else panel.yaxis).set_major_formatter(as_percent)
    labels = ["model, with 95% interval" if each.label is None else each.label for each in series]
    entries = list(zip(handles, labels, strict=True))
    if len(whole.observed):
        entries.append((Line2D([], [], **intervals.observed_marker()), "observed"))
    drop_inner_names(axes)
    curves.say_whom(axes, curve.whom)
    add_legend(axes, entries, None if apart else by)
    return figure_of(axes[0])


def effect_height(curve: Curve) -> float:
    """The inches that one panel needs."""
    if not _in_rows(curve):
        return curves.HEIGHT
    return intervals.panel_height(values_of(curve, "value"), _series_count(curve))


def _series_count(curve: Curve) -> int:
    strata = len(values_of(curve, "by"))
    return len(values_of(curve, "level")) or (strata if 0 < strata <= MOST_SERIES else 1)


def _in_rows(curve: Curve) -> bool:
    count = len(values_of(curve, "value"))
    few = count <= intervals.MOST_ROWS and count * _series_count(curve) <= MOST_INTERVALS
    return few and not curve.numeric


def _draw_rows(ax: Axes, curve: Curve, series: Sequence[CurvePart], colours: Any) -> list[Line2D]:
    values = values_of(curve, "value")
    row = {value: at for at, value in enumerate(values)}
    intervals.label_rows(ax, values)
    shifts = intervals.shifts(len(series))
    handles = []
    for (_, predicted, observed), shift, colour in zip(series, shifts, colours, strict=False):
        rows, band = predicted["value"].map(row) + shift, predicted[BAND].to_numpy().T
        handles.append(intervals.draw_intervals(ax, rows, band, colour))
        marker = intervals.observed_marker(colour if len(series) > 1 else MUTED, 8)
        ax.plot(observed["mean"], observed["value"].map(row).astype(float) + shift, **marker)
    curves.name_rows(ax, curve)
    return handles


def _draw_ribbons(
    ax: Axes, curve: Curve, series: Sequence[CurvePart], colours: Any
) -> list[Line2D]:
    """Along a number; or along the ranks of levels that are too many for rows."""
    curves.name_across(ax, curve)
    if not curve.numeric:
        ranks = curve.predicted.groupby("value")["median"].mean().rank(method="first")
    handles, largest = [], curve.observed["size"].max()
    for (_, predicted, observed), colour in zip(series, colours, strict=False):
        if not curve.numeric:
            predicted = predicted.assign(value=predicted["value"].map(ranks)).sort_values("value")
            observed = observed.assign(value=observed["value"].map(ranks))
        band = predicted[BAND].to_numpy().T
        handles.append(intervals.draw_ribbon(ax, predicted["value"].to_numpy(), band, colour))
        ax.scatter(
            observed["value"],
            observed["mean"],
            s=(8 + 24 * observed["size"] / largest) / (1 if curve.numeric else 3),
            facecolors="none",
            edgecolors=[colour if len(series) > 1 else MUTED],
            zorder=4,
        )
    ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    ax.margins(x=0.02)
    ax.grid(axis="y", **intervals.GUIDES)
    name_y_axis(ax, curve.quantity)
    return handles
