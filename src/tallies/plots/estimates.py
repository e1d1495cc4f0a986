"""Means, effects and totals: a forest plot, or intervals along a number."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from tallies.answers.estimates.result import BAND, Estimates
from tallies.answers.words import written
from tallies.arrays import Floats
from tallies.plots import curves, intervals
from tallies.plots.labelling import add_legend, as_percent, name_x_axis, name_y_axis, tick_along
from tallies.plots.panels import figure_of, grid
from tallies.plots.style import MUTED, PALETTE

MOST_SERIES, FEWEST_ALONG = 4, 4
ROW_LETTERS = 30
# A month, a day or a moment by its own clock; then any offset from UTC, or the end of a week.
TIME = re.compile(r"(\d{4}-\d\d(?:-\d\d(?:[ T][\d:.]+)?)?)(?:[+-]\d\d:\d\d|/[\d-]{10})?")


class Chart:
    """The cells as rows, in a colour for each value of one variable if those are few.

    Attributes:
        keys: Each cell's labels, but for the coloured one and any that all cells share.
        series: Each cell's coloured label.
    """

    def __init__(self, found: Estimates) -> None:
        self.found = found
        words, names = found.speaker.words, found.cells[0].names
        columns = list(zip(*(cell.key for cell in found.cells), strict=True))
        varying = [at for at, column in enumerate(columns) if len(set(column)) > 1]
        sizes = [len(set(column)) for column in columns]
        labelled = [isinstance(each[0], str) and not TIME.fullmatch(each[0]) for each in columns]
        most = [MOST_SERIES if each else FEWEST_ALONG - 1 for each in labelled]
        few = [at for at in varying if sizes[at] <= most[at]]
        coloured = few[-1] if few and len(varying) > 1 else None
        shown = [at for at in varying if at != coloured] or list(range(len(columns)))
        self.keys = [tuple(cell.key[at] for at in shown) for cell in found.cells]
        self.series = [None] * len(self.keys) if coloured is None else list(columns[coloured])
        titles = [found.variable if name == "contrast" else name for name in names]
        self.rows_name = ", ".join(words.title(titles[at]) for at in shown)
        self.series_name = None if coloured is None else words.title(titles[coloured])
        shared = [str(each[0]) for at, each in enumerate(columns) if at not in {*shown, *varying}]
        self.heading = found.heading + (f" ({', '.join(shared)})" if shared else "")
        self.rows = list(dict.fromkeys(self.keys))
        self.labels = [", ".join(map(written, key)) or found.name for key in self.rows]

    @property
    def is_along(self) -> bool:
        """Whether the rows are the values of one number or time, and enough to show a shape."""
        return len(self.rows) >= FEWEST_ALONG and self.places is not None

    @cached_property
    def places(self) -> NDArray[Any] | None:
        """Each cell's place along an axis, if it has one. A period stands at its start."""
        if len(self.keys[0]) != 1:
            return None
        values = [key[0] for key in self.keys]
        if not any(isinstance(each, str) for each in values):
            return np.array(values, float)
        if all(dated := [TIME.fullmatch(str(each)) for each in values]):
            with suppress(ValueError):
                return np.array([each[1] for each in dated if each], "datetime64[s]")
        return None

    @property
    def height(self) -> float:
        if self.is_along or len(self.rows) > intervals.MOST_ROWS:
            return curves.HEIGHT
        pitch = intervals.rows_height(self.labels, len(set(self.series)), ROW_LETTERS)
        return max(pitch + intervals.MARGIN + 0.3, 2.0)


def draw_estimates(found: Estimates, sort: bool, ax: Axes | None) -> Figure:
    """See `Estimates.plot`. Ratings are drawn as their sentences give them."""
    chart = Chart(found.told)
    (panel,) = grid(1, (6.4, chart.height), ax)
    band = chart.found.summary()[BAND].to_numpy().T
    order = {key: at for at, key in enumerate(chart.rows)}
    row = np.array([order[key] for key in chart.keys])
    ranked = len(chart.rows) > intervals.MOST_ROWS and not chart.is_along
    labels = chart.labels
    if sort or ranked:
        by_size = np.argsort(np.bincount(row, band[0]) / np.bincount(row), kind="stable")
        by_size = by_size if ranked else by_size[::-1]
        row, labels = np.argsort(by_size)[row], [labels[at] for at in by_size]
    in_rows = not ranked and (sort or not chart.is_along)
    if in_rows:
        intervals.label_rows(panel, labels, ROW_LETTERS)
        handles = _draw_rows(panel, chart.series, row, band)
        name_x_axis(panel, chart.heading)
        if len(labels) > 3:
            name_y_axis(panel, chart.rows_name, 18)
    else:
        across = row + 1.0 if ranked or chart.places is None else chart.places
        handles = _draw_along(panel, chart.series, across, band)
        by_rank = f"{len(labels):,} values of {chart.rows_name}, low to high"
        name_x_axis(panel, by_rank if ranked else chart.rows_name)
        name_y_axis(panel, chart.heading)
    _scale(panel, chart.found, band, in_rows)
    if chart.series_name:
        entries = list(zip(handles, dict.fromkeys(chart.series), strict=True))
        add_legend([panel], entries, chart.series_name)
    curves.say_whom([panel], found.whom)
    return figure_of(panel)


def _members(series: Sequence[Any]) -> list[list[int]]:
    return [[at for at, own in enumerate(series) if own == each] for each in dict.fromkeys(series)]


def _draw_rows(ax: Axes, series: Sequence[Any], row: Any, band: Floats) -> list[Line2D]:
    parts = _members(series)
    return [
        intervals.draw_intervals(ax, row[own] + shift, band[:, own], colour)
        for own, shift, colour in zip(parts, intervals.shifts(len(parts)), PALETTE, strict=False)
    ]


def _draw_along(
    ax: Axes, series: Sequence[Any], across: NDArray[Any], band: Floats
) -> list[Line2D]:
    handles = []
    for own, colour in zip(_members(series), PALETTE, strict=False):
        order = np.array(own)[np.argsort(across[own])]
        order = order[intervals.evenly(len(order))]
        handles.append(intervals.draw_ribbon(ax, across[order], band[:, order], colour))
        if len(order) <= intervals.MOST_ROWS:
            handles[-1].set(marker="o", markersize=4)
    tick_along(ax, across)
    ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    ax.grid(axis="y", **intervals.GUIDES)
    return handles


def _scale(ax: Axes, found: Estimates, band: Floats, in_rows: bool) -> None:
    """Percentages for probabilities, a log axis for ratios, and a line at no change."""
    axis, line = (ax.xaxis, ax.axvline) if in_rows else (ax.yaxis, ax.axhline)
    is_ratio = found.scale not in (None, "difference")
    if found.scale:
        line(float(is_ratio), color=MUTED, linewidth=0.8, zorder=1)
    if found.in_percent:
        points = FuncFormatter(lambda value, _: f"{100 * value:+.10g} pp" if value else "0")
        axis.set_major_formatter(points if found.scale else as_percent)
    elif is_ratio and in_rows and 0 < 4 * min(band.min(), 1) < max(band.max(), 1):
        curves.log_x_axis(ax, max(band.max(), 1) / min(band.min(), 1))
