"""The figure of an ordered logit."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.distributions import Logistic, OrderedLogit, display
from tallies.plots import style
from tallies.plots.densities import finish_axes

_SHADES = (style.PALETTE[0], style.PALETTE[5])
_MOST_LABELLED = 12


def plot_ordered_logit(rating: OrderedLogit, ax: Axes | None = None) -> Figure:
    """Draw the cutpoints on the log-odds axis, beside the level probabilities that they make."""
    rating._require_single("plot")
    if ax is None:
        figure, (left, ax) = style.new_figure(1, 2, size=(9.6, 3.6), width_ratios=[3, 2])
        marks = np.r_[
            rating.cutpoints - 1.5, rating.cutpoints + 1.5, rating.eta - 5, rating.eta + 5
        ]
        draw_cutpoints(left, rating, marks.min(), marks.max())
    else:
        figure, ax = style.panel(ax)
    probabilities = rating.probabilities
    levels = np.arange(1, probabilities.size + 1)
    bars = ax.bar(levels, probabilities, color=_SHADES)
    ax.margins(y=0.1)
    finish_axes(ax, (1, levels.size), discrete=True)
    if levels.size <= _MOST_LABELLED:
        ax.bar_label(bars, fmt="%.2f", fontsize=9, color=style.INK, padding=2)
        ax.set_xticks(levels)
    ax.set_xlabel("level")
    style.title(ax, "Each level's probability is its area")
    return figure


def draw_cutpoints(ax: Axes, rating: OrderedLogit, low: float, high: float) -> None:
    """Draw the logistic density from `low` to `high`, cut into one area for each level."""
    cutpoints, eta = rating.cutpoints, float(rating.eta)
    edges = np.r_[low, cutpoints, high]
    for level in range(edges.size - 1):
        x = np.linspace(edges[level], edges[level + 1], 100)
        ax.fill_between(x, Logistic(eta, 1).pdf(x), color=_SHADES[level % 2], linewidth=0)
        if edges.size <= _MOST_LABELLED + 1:
            ax.text(x.mean(), 0.27, str(level + 1), ha="center", fontsize=9, color=style.INK)
    ax.vlines(cutpoints, 0, 0.29, color=style.MUTED, linewidth=0.8)
    finish_axes(ax, (low, high))
    ax.set_ylim(top=0.29)
    ax.set_xlabel("log odds")
    style.title(ax, f"Cutpoints divide a logistic curve centred on eta = {display.number(eta)}")
