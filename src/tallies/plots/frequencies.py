"""Observed frequencies as bars, with what the model expects drawn over them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.answers.check import checks
from tallies.answers.check.checks import Check
from tallies.answers.words import Words
from tallies.arrays import Floats
from tallies.plots import intervals
from tallies.plots.labelling import (
    RoomyTicks,
    add_legend,
    fitted,
    letters_across,
    name_x_axis,
    name_y_axis,
)
from tallies.plots.panels import figure_of, grid
from tallies.plots.style import PALETTE
from tallies.regression.record import Fitted

BARS = "#ccd3db"
MOST_LEVEL_ROWS = 12
HEIGHT = 3.3


def plot_check(fit: Fitted, words: Words, ax: Axes | None) -> Figure:
    """A rootogram, or a bar for each level."""
    check = checks.check(fit, 0)
    (panel,) = grid(1, (6.4, bars_height(check.frequencies.index)), ax)
    draw_check(panel, check, words.title(fit.design.recipe.outcome_name))
    return figure_of(panel)


def bars_height(labels: Sequence[Any]) -> float:
    if len(labels) > MOST_LEVEL_ROWS:
        return HEIGHT
    return intervals.panel_height(labels, 2)


def draw_check(ax: Axes, check: Check, outcome: str) -> None:
    table = check.frequencies
    rootogram = check.figure == "rootogram" and len(table) > 2
    if rootogram:
        occupied = np.flatnonzero(table["observed"] + table["upper"])
        table = table.iloc[occupied[0] : occupied[-1] + 1]
    observed, *band = table[["observed", "expected", "lower", "upper"]].to_numpy().T
    if not rootogram:
        draw_bars(ax, list(table.index), observed, np.array(band), outcome, "count", "{x:,.0f}")
        return
    _draw_columns(ax, list(table.index), observed, np.array(band), outcome)
    ax.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    top = 1.1 * max(observed.max(), band[2].max())
    ticks = np.unique([round(float(f"{tick:.1g}")) for tick in top * np.linspace(0, 1, 6) ** 2])
    ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.set_ylim(0, top)
    name_y_axis(ax, "rows (square-root scale)")


def draw_bars(
    ax: Axes,
    labels: Sequence[Any],
    observed: Floats | None,
    band: Floats,
    outcome: str,
    measure: str,
    ticks: Any,
) -> None:
    """A row for each level, or a column where they are many. `ticks` formats the `measure`."""
    if len(labels) > MOST_LEVEL_ROWS:
        _draw_columns(ax, labels, observed, band, outcome)
        ax.yaxis.set_major_formatter(ticks)
        name_y_axis(ax, measure)
        return
    rows = np.arange(len(labels), dtype=float)
    intervals.label_rows(ax, labels)
    bars = None if observed is None else ax.barh(rows, observed, 0.72, color=BARS)[0]
    _explain(ax, bars, intervals.draw_intervals(ax, rows, band))
    ax.set_xlim(0, None)
    ax.xaxis.set_major_locator(RoomyTicks(integer=measure == "count"))
    ax.xaxis.set_major_formatter(ticks)
    name_x_axis(ax, f"{measure} by {outcome}")


def _draw_columns(
    ax: Axes, labels: Sequence[Any], observed: Floats | None, band: Floats, outcome: str
) -> None:
    places = np.arange(len(labels))
    bars = None if observed is None else ax.bar(places, observed, 0.86, color=BARS)[0]
    ax.vlines(places, band[1], band[2], colors=PALETTE[0], linewidth=1.3, zorder=3)
    _explain(ax, bars, ax.plot(places, band[0], "o", color=PALETTE[0], ms=3.5, zorder=4)[0])
    texts = [fitted(label, 16, 1) for label in labels]
    room = max(int(0.8 * letters_across(ax)) // (max(map(len, texts)) + 2), 1)
    step = -(-len(texts) // room)
    ax.set_xticks(places[::step], texts[::step])
    ax.set_xlim(-0.8, len(labels) - 0.2)
    ax.grid(False, axis="x")
    name_x_axis(ax, outcome)


def _explain(ax: Axes, bars: Any, dots: Any) -> None:
    observed = [(bars, "observed")] if bars else []
    add_legend([ax], [*observed, (dots, "model, with 95% range")])
