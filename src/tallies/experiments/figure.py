"""The figure of an experiment."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.experiments.numbers import Row
from tallies.experiments.sentences import Telling
from tallies.plots import intervals, style
from tallies.plots.labelling import add_legend, as_percent, fitted, name_x_axis
from tallies.text import percent

MOST_SERIES = 4  # with more treatments, the segments are drawn for the leading one


def plot_experiment(told: Telling) -> Figure:
    """Draw the arms, and their lifts against the control."""
    height = max(arms_height(told), lifts_height(told)) + 0.3
    figure, (left, right) = style.new_figure(1, 2, size=(10, height))
    draw_arms(left, told)
    draw_lifts(right, told)
    figure.suptitle(fitted(told.headline, 80, 1), x=0.01, ha="left", color=style.INK)
    return figure


def arms_height(told: Telling) -> float:
    return max(intervals.rows_height(told.names) + intervals.MARGIN, 2)


def lifts_height(told: Telling) -> float:
    labels, series = _lift_rows(told)
    return max(intervals.rows_height(labels, len(series)) + intervals.MARGIN, 2)


def draw_arms(ax: Axes, told: Telling) -> None:
    band = np.array([[row[key] for row in told.overall] for key in ("mean", "lower", "upper")])
    if told.scale.in_percent:
        ax.xaxis.set_major_formatter(as_percent)
    intervals.label_rows(ax, told.names)
    apart = bool(told.by) and len(told.names) <= MOST_SERIES + 1  # as in the other panel
    for at in range(len(told.names)):
        colour = style.PALETTE[apart * (at - 1)] if at else style.MUTED
        intervals.draw_intervals(ax, np.full(1, at), band[:, [at]], colour)
    name_x_axis(ax, told.heading)


def draw_lifts(ax: Axes, told: Telling) -> None:
    labels, series = _lift_rows(told)
    if told.scale.has_lift:
        ax.xaxis.set_major_formatter(as_percent)
    intervals.label_rows(ax, labels)
    entries = []
    for i, (name, rows) in enumerate(series.items()):
        keys = [told.scale.contrast + end for end in ("", "_lower", "_upper")]
        band = np.array([[row[key] for row in rows] for key in keys])
        places = np.arange(len(rows)) + 0.7 * (i - (len(series) - 1) / 2) / len(series)
        entries.append((intervals.draw_intervals(ax, places, band, style.PALETTE[i]), name))
    intervals.mark_zero(ax)
    if told.by:
        ax.axhline(0.5, color=style.MUTED, linewidth=0.6)
        add_legend([ax], entries)
    name_x_axis(
        ax, f"{told.scale.contrast} against {told.names[0]}, {percent(told.aim.mass)} interval"
    )


def _lift_rows(told: Telling) -> tuple[list[str], dict[str, Sequence[Row]]]:
    """The rows' labels, and their values in each series. Of many segments, the largest."""
    if not told.by:
        return told.names[1:], {"": told.overall[1:]}
    sizes = told.seen.plain.size.sum(axis=1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[: intervals.MOST_ROWS])
    arms = range(1, len(told.names)) if len(told.names) <= MOST_SERIES + 1 else [told.leader]
    names, groups = told.segment_names, [told.overall, *(told.segments[at] for at in shown)]
    first = "overall" if shown.size == sizes.size else f"overall; the {shown.size} largest follow"
    series: dict[str, Sequence[Row]] = {
        told.names[arm]: [rows[arm] for rows in groups] for arm in arms
    }
    return [first, *(names[at] for at in shown)], series
