"""Raw rates beside their shrunken estimates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from tallies.arrays import Floats
from tallies.plots import intervals
from tallies.plots.labelling import add_legend, as_percent, name_x_axis, name_y_axis
from tallies.plots.panels import figure_of, grid
from tallies.plots.style import INK, MUTED, PALETTE
from tallies.shrinkage.record import Shrunken
from tallies.text import percent

MOST_POINTS, MOST_LINES = 3000, 300
POOLED: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 1.4}


def plot_shrinkage(result: Shrunken, ax: Axes | None = None) -> Figure:
    """A labelled interval for each of a few rows; for many, the rates against their sizes."""
    known = result.table["mean"].notna().to_numpy()
    table, proportions = result.table[known], result.size_name == "trials"
    if in_rows := len(table) <= intervals.MOST_ROWS:
        if "rank" not in table:
            table = table.sort_values("mean", ascending=False, kind="stable")
        (ax,) = grid(1, (6.4, intervals.rows_height(list(table.index)) + intervals.MARGIN), ax)
        raw, shrunken = _draw_rows(ax, table)
        estimate = f"shrunken, {percent(result.mass)} interval"
        name_x_axis(ax, result.quantity)
        pooled = ax.axvline(result.pooled, **POOLED)
    else:
        (ax,) = grid(1, (6.4, 4.2), ax)
        raw, shrunken = _draw_funnel(ax, table, result.sizes[known], result.size_name)
        estimate = "shrunken"
        name_y_axis(ax, result.quantity)
        pooled = ax.axhline(result.pooled, **POOLED)
    if proportions:
        (ax.xaxis if in_rows else ax.yaxis).set_major_formatter(as_percent)
    add_legend([ax], [(raw, "raw"), (shrunken, estimate), (pooled, "prior mean")])
    return figure_of(ax)


def _draw_rows(ax: Axes, table: pd.DataFrame) -> tuple[Line2D, Line2D]:
    rows = np.arange(len(table), dtype=float)
    intervals.label_rows(ax, list(table.index))
    (raw,) = ax.plot(table["raw"], rows, **intervals.observed_marker())
    return raw, intervals.draw_intervals(ax, rows, table[["mean", "lower", "upper"]].to_numpy().T)


def _draw_funnel(
    ax: Axes, table: pd.DataFrame, sizes: Floats, size_name: str
) -> tuple[Line2D, Line2D]:
    """Rows without data have no place on the axis. Of very many rows, a spread of all sizes."""
    rows = np.flatnonzero(sizes > 0)
    same_size = np.ptp(sizes[rows]) == 0
    across = table["raw"].to_numpy() if same_size else sizes
    shown = rows[np.argsort(across[rows], kind="stable")][intervals.evenly(len(rows), MOST_POINTS)]
    across, (raw, mean) = across[shown], table[["raw", "mean"]].to_numpy()[shown].T
    sparse = len(shown) <= MOST_LINES
    if sparse:
        ax.vlines(across, raw, mean, colors=MUTED, linewidth=0.6, alpha=0.5)
    size, alpha = (4.5, 1) if sparse else (3, 0.5)
    (before,) = ax.plot(across, raw, alpha=alpha, **intervals.observed_marker(size=size))
    (after,) = ax.plot(across, mean, "o", color=PALETTE[0], markersize=size, alpha=alpha, mew=0)
    if not same_size and across[-1] > 100 * across[0]:
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_major_formatter("{x:,.10g}")
    thinned = f" ({len(shown):,} of {len(rows):,} rows)" if len(shown) < len(rows) else ""
    name_x_axis(ax, ("raw rate" if same_size else size_name) + thinned)
    return before, after
