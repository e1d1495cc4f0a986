"""The figures of curves, series, maps and monotonic predictors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tallies.answers.intervals import GroupEffects, band
from tallies.answers.predict.history import History, histories
from tallies.answers.predict.periods import time_of
from tallies.answers.terms import Shape, shapes
from tallies.answers.words import Words
from tallies.errors import InputError, unknown
from tallies.plots import intervals
from tallies.plots.groups import draw_groups, groups_height
from tallies.plots.labelling import (
    add_footnote,
    add_legend,
    add_title,
    as_percent,
    name_x_axis,
    name_y_axis,
    tick_along,
    told_apart,
)
from tallies.plots.panels import drop_inner_names, figure_of, grid
from tallies.plots.style import MUTED, PALETTE, SHADE
from tallies.regression.record import Fitted

HEIGHT = 3.2  # inches
MOST_TICKS = 8
HEADROOM = 4  # times the highest of the data, the fit and the forecast itself


def plot_terms(fit: Fitted, variable: Any, words: Words, ax: Axes | None) -> Figure:
    """A panel for each term, or for those that a name or a column picks."""
    found = list(shapes(fit))
    if not found:
        raise InputError("This model has no such term. Add one such as s(x), rw(t) or mo(x).")
    if variable is not None:
        names = [(each.term.name, *each.term.subject.names) for each in found]
        found = [each for each, own in zip(found, names, strict=True) if variable in own]
        if not found:
            raise unknown("term", variable, dict.fromkeys(name for own in names for name in own))
    width = 6.4 if len(found) == 1 else 4.6
    axes = grid(len(found), (width, max(map(shape_height, found))), ax, most_columns=2)
    for panel, shape in zip(axes, found, strict=True):
        draw_shape(panel, shape, words)
        if len(shape.lines) == 1 or len(found) > 1:
            add_title(panel, shape.term.name)
    return figure_of(axes[0])


def shape_height(shape: Shape) -> float:
    return groups_height(_ranked(shape)) if shape.term.figure == "ranks" else HEIGHT


def draw_shape(ax: Axes, shape: Shape, words: Words) -> None:
    if shape.term.figure == "ranks":
        draw_groups(ax, _ranked(shape), shape.scale, "area")
        return
    entries: list[tuple[Artist, Any]] = []
    for line, colour in zip(shape.lines, PALETTE, strict=False):
        if shape.term.figure == "steps":
            _draw_steps(ax, line.points, band(line.draws))
        else:
            some = intervals.evenly(len(line.points), 2000)
            curve = intervals.draw_ribbon(ax, line.points[some], band(line.draws[some]), colour)
            curve.set_linewidth(2 if len(some) < 450 and shape.term.figure == "curve" else 1)
            entries.append((curve, line.label))
            tick_along(ax, line.points)
    intervals.mark_zero(ax, vertical=False)
    name_x_axis(ax, words.title(shape.term.subject.title))
    name_y_axis(ax, f"added to the {shape.scale}")
    if shape.term.by:
        add_legend([ax], entries, words.title(shape.term.by.title))
    if shape.count > len(shape.lines):
        add_footnote([ax], f"The first {len(shape.lines)} of {shape.count:,} are drawn")


def plot_forecast(
    fit: Fitted, by: str | None, steps: int | None, words: Words, ax: Axes | None
) -> Figure:
    found = list(histories(fit, by, steps))
    axes = grid(len(found), (7, 3.6) if len(found) == 1 else (4.2, 2.8), ax, most_columns=3)
    for panel, history in zip(axes, found, strict=True):
        entries = draw_history(panel, fit, history, words)
        names, measure = [f"{words.title(by)} = {history.label}"] if by else [], history.measure
        if measure.event and fit.design.recipe.levels:
            names.append(f"{words.title(measure.outcome)} = {measure.event}")
            name_y_axis(panel, "probability")
        if names:
            add_title(panel, ", ".join(names))
    drop_inner_names(axes)
    add_legend(axes, entries)
    drawn = len({history.label for history in found})
    if by and (count := len(fit.design.table.labels(by)[1])) > drawn:
        add_footnote(axes, f"The first {drawn} of {count:,} are drawn")
    return figure_of(axes[0])


def draw_history(ax: Axes, fit: Fitted, history: History, words: Words) -> list[tuple[Artist, Any]]:
    """Returns the entries of a legend."""
    entries: list[tuple[Artist, Any]] = []
    times, measure = history.fitted.times, history.measure
    if history.observed is not None:
        size = float(np.clip(40 / np.sqrt(len(times)), 1, 4))
        (dots,) = ax.plot(times, history.observed, "o", color=MUTED, markersize=size, alpha=0.7)
        entries.append((dots, "observed"))
    for stretch, colour, name in (history.fitted, 0, "fitted"), (history.ahead, 1, "forecast"):
        if stretch is not None:
            line = intervals.draw_ribbon(ax, *stretch, PALETTE[colour])
            line.set_linewidth(1.2)
            entries.append((line, name))
    if (wide := history.outcomes) is not None:
        style: dict[str, Any] = {"color": PALETTE[1], "alpha": SHADE / 2, "linewidth": 0}
        entries.append((ax.fill_between(wide.times, *wide.band[1:], **style), "new outcomes"))
    _keep_readable(ax, history)
    tick_along(ax, times)
    averaged = " (each time's rows are averaged)" * history.is_average
    name_x_axis(ax, words.title(str(time_of(fit))) + averaged)
    name_y_axis(ax, measure.noun(words))
    if measure.bounded:
        ax.yaxis.set_major_formatter(as_percent)
    return entries


def _keep_readable(ax: Axes, history: History) -> None:
    """A walk's band widens without end, and runs off the top rather than flatten the data."""
    ahead = None if history.ahead is None else history.ahead.band[0]
    shown = history.fitted.band[2], history.observed, ahead
    top = HEADROOM * max(np.nanmax(each) for each in shown if each is not None)
    if 0 < top < ax.get_ylim()[1] and ax.dataLim.y0 >= 0:
        ax.set_ylim(-top / 50, top)


def _ranked(shape: Shape) -> GroupEffects:
    ((_, labels, draws),) = shape.lines
    bands = band(draws)
    order = np.argsort(bands[0], kind="stable")
    return GroupEffects(shape.term.name, "", tuple(labels[order].tolist()), bands[:, order], False)


def _draw_steps(ax: Axes, labels: NDArray[Any], bands: NDArray[Any]) -> None:
    places = np.arange(len(labels))
    ax.step(places, bands[0], where="mid", color=PALETTE[0], linewidth=1, alpha=0.5)
    ax.vlines(places, bands[1], bands[2], colors=PALETTE[0], linewidth=2)
    ax.plot(places, bands[0], "o", color=PALETTE[0], markersize=5.5)
    some = intervals.evenly(len(labels), MOST_TICKS)
    shown: Sequence[str] = told_apart(labels[some].tolist(), 44 // len(some), 3)
    ax.set_xticks(places[some], shown)
