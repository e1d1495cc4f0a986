"""What a fit leaves unexplained: its residuals, and observed against predicted means."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.answers.quantity import Asked, leading
from tallies.answers.residuals import against, calibration, normal_quantiles, residuals, trend
from tallies.answers.words import Words
from tallies.plots import curves, intervals
from tallies.plots.labelling import (
    RoomyTicks,
    add_legend,
    as_percent,
    name_x_axis,
    name_y_axis,
    told_apart,
)
from tallies.plots.panels import figure_of, grid
from tallies.plots.style import MUTED, PALETTE, REFERENCE, SHADE
from tallies.regression.record import Fitted

MOST_POINTS, MOST_NAMED, WIDE_RANGE = 3000, 12, 100


def plot_residuals(fit: Fitted, variable: str | None, words: Words, ax: Axes | None) -> Figure:
    """Against the prediction, beside their quantiles; or against one variable."""
    scores, quantity = residuals(fit, 0).dropna().to_numpy(), leading(fit, Asked())
    axes = grid(1 if variable or ax else 2, (6.4 if variable else 4.0, curves.HEIGHT), ax)
    values, levels = against(fit, variable, quantity)
    panel, shown = axes[0], intervals.evenly(len(scores), MOST_POINTS)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(shown)) * bool(levels)
    size, alpha = (14, 0.6) if len(shown) < 300 else (5, 0.3)
    dots = panel.scatter(values[shown] + jitter, scores[shown], size, MUTED, alpha=alpha, lw=0)
    centres, band = trend(values, scores, bool(levels))
    panel.vlines(centres, band[1], band[2], colors=PALETTE[1], linewidth=1.5, zorder=3)
    (means,) = panel.plot(centres, band[0], "o", color=PALETTE[1], markersize=4, zorder=4)
    intervals.mark_zero(panel, vertical=False)
    panel.xaxis.set_major_locator(RoomyTicks(integer=bool(levels)))
    if levels and len(levels) <= MOST_NAMED:
        panel.set_xticks(range(len(levels)), told_apart(levels, 64 // len(levels)))
    elif not variable and quantity.measure.bounded:
        panel.xaxis.set_major_formatter(as_percent)
    elif not levels and 0 < WIDE_RANGE * values.min() < values.max():
        curves.log_x_axis(panel, values.max() / values.min())
    fitted = f"fitted {quantity.measure.noun(words, (quantity.levels or [None])[0])}"
    name_x_axis(panel, words.title(variable) if variable else fitted)
    name_y_axis(panel, "quantile residual")
    rows = "rows" if len(shown) == len(scores) else f"{len(shown):,} of the rows"
    entries: list[Any] = [(dots, rows), (means, "mean, with 95% interval")]
    if len(axes) > 1:
        entries.append((_draw_quantiles(axes[1], scores), "95% range by chance"))
    add_legend(axes, entries)
    return figure_of(panel)


def _draw_quantiles(ax: Axes, scores: Any) -> Any:
    ordered, (middle, lower, upper) = normal_quantiles(scores)
    shade = ax.fill_between(middle, lower, upper, color=PALETTE[0], alpha=SHADE, linewidth=0)
    ax.plot(middle, middle, color=PALETTE[0], linewidth=1)
    ax.scatter(middle, ordered, 7, MUTED, lw=0, zorder=3)
    name_x_axis(ax, "normal quantile")
    name_y_axis(ax, "residuals in order")
    return shade


def plot_calibration(fit: Fitted, asked: Asked, words: Words, ax: Axes | None) -> Figure:
    """The observed mean in bins of the prediction, on the range that chance allows."""
    quantity = leading(fit, asked)
    table, noun = calibration(fit, quantity), quantity.measure.noun(words)
    (panel,) = grid(1, (5.2, 4.6), ax)
    levels = quantity.levels
    colours: Any = (
        curves.level_colours(len(levels), fit.family.support.ordered) if levels else PALETTE
    )
    entries: list[Any] = []
    for (level, part), colour in zip(
        table.groupby("level", sort=False, dropna=False), colours, strict=False
    ):
        panel.vlines(
            part["expected"], part["lower"], part["upper"], [colour], alpha=0.35, linewidth=4
        )
        (dots,) = panel.plot(part["expected"], part["observed"], "o", color=colour, markersize=5)
        entries.append((dots, level if levels else "observed"))
    entries.append((panel.collections[0], "95% range by chance"))
    ends = [table["expected"].min(), table["expected"].max()]
    panel.plot(ends, ends, **REFERENCE)
    panel.xaxis.set_major_locator(RoomyTicks())
    if quantity.measure.bounded:
        panel.xaxis.set_major_formatter(as_percent)
        panel.yaxis.set_major_formatter(as_percent)
    name_x_axis(panel, f"fitted {noun}")
    name_y_axis(panel, "observed mean")
    add_legend([panel], entries)
    return figure_of(panel)
