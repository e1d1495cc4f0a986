"""Intervals in labelled rows, or as a ribbon where they are too many for labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tallies.arrays import Floats
from tallies.plots.labelling import RoomyTicks, told_apart
from tallies.plots.style import FAINT, MUTED, PALETTE, SHADE

MOST_ROWS = 52
LABEL_WIDTH = 22
LINE_HEIGHT, MARGIN = 0.2, 1.2  # inches
RIBBON_POINTS = 1000
GUIDES: dict[str, Any] = {"color": FAINT, "linewidth": 0.5}


def rows_height(labels: Sequence[Any], series: int = 1, width: int = LABEL_WIDTH) -> float:
    """The inches that a panel needs for these rows, each holding `series` intervals."""
    wraps = any("\n" in label for label in told_apart(labels, width))
    pitch = LINE_HEIGHT * max(1.9 if wraps else 1, 0.6 * series + 0.5)
    return len(labels) * pitch + 0.08 * min(len(labels), 6)


def panel_height(labels: Sequence[Any], series: int) -> float:
    """`rows_height` with the margins, and with room for a name along the vertical axis."""
    return max(rows_height(labels, series) + MARGIN, 2.4)


def label_rows(ax: Axes, labels: Sequence[Any], width: int = LABEL_WIDTH) -> None:
    """Rows 0, 1, ... from the top down."""
    ax.set_yticks(range(len(labels)), told_apart(labels, width))
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_locator(RoomyTicks())
    ax.grid(False, axis="y")
    ax.grid(axis="x", **GUIDES)


def shifts(series: int) -> Floats:
    """How far from its row's middle each of several intervals lies."""
    return (np.arange(series) - (series - 1) / 2) * 0.66 / max(series, 2)


def draw_intervals(ax: Axes, rows: Floats, band: Floats, colour: Any = PALETTE[0]) -> Line2D:
    """A dot for each median on a line for its interval."""
    ax.hlines(rows, band[1], band[2], colors=[colour], linewidth=2, zorder=3)
    return ax.plot(band[0], rows, "o", color=colour, markersize=5.5, zorder=4)[0]


def draw_ribbon(ax: Axes, across: Floats, band: Floats, colour: Any = PALETTE[0]) -> Line2D:
    """A line through the medians on a band for the intervals."""
    ax.fill_between(across, band[1], band[2], color=colour, alpha=SHADE, linewidth=0)
    return ax.plot(across, band[0], color=colour, linewidth=2, zorder=3)[0]


def evenly(count: int, most: int = RIBBON_POINTS) -> np.ndarray:
    """Up to `most` evenly spaced positions among `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def mark_zero(ax: Axes, vertical: bool = True) -> None:
    (ax.axvline if vertical else ax.axhline)(0, color=MUTED, linewidth=0.8, zorder=1)


def observed_marker(colour: Any = MUTED, size: float = 6) -> dict[str, Any]:
    """How an observed value is drawn beside an estimate."""
    return {
        "marker": "o",
        "linestyle": "",
        "color": colour,
        "fillstyle": "none",
        "markersize": size,
    }
