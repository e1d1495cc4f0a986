"""The figures of an ordered logit."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.distributions import Logistic, OrderedLogit, display
from tallies.errors import InputError
from tallies.plots import style
from tallies.plots.densities import Limits, finish_axes
from tallies.plots.distributions import plot_distributions

_SHADES = (style.PALETTE[0], style.PALETTE[5])
_MOST_LABELLED = 12
_MOST_ETAS = 12
_POINTS = 300


def plot_ordered_logit(
    rating: OrderedLogit, ax: Axes | None = None, cumulative: bool = False
) -> Figure:
    """See `OrderedLogit.plot`."""
    ratings, limits = _one_for_each_eta(rating), log_odds_view(rating)
    if cumulative:
        figure, ax = style.panel(ax)
        _draw_cumulative(ax, ratings, limits)
    elif ax is None:
        size = (9.6, 1.4 + 2.2 * len(ratings))
        figure, panels = style.new_figure(len(ratings), 2, size=size, width_ratios=[3, 2])
        for each, left, right in zip(ratings, panels[::2], panels[1::2], strict=True):
            draw_cutpoints(left, each, limits)
            draw_levels(right, each)
            right.set_ylim(top=1.12 * rating.probabilities.max())
    elif len(ratings) > 1:
        return plot_distributions({_label(each): each for each in ratings}, ax, xlabel="level")
    else:
        figure, ax = style.panel(ax)
        draw_levels(ax, ratings[0])
    return figure


def log_odds_view(rating: OrderedLogit) -> Limits:
    """A range that holds every cutpoint, and the logistic curve around every eta."""
    cutpoints, eta = rating.cutpoints, rating.eta
    return min(cutpoints.min() - 1.5, eta.min() - 5), max(cutpoints.max() + 1.5, eta.max() + 5)


def draw_levels(ax: Axes, rating: OrderedLogit) -> None:
    """Draw each level's probability as a bar."""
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


def draw_cutpoints(ax: Axes, rating: OrderedLogit, limits: Limits) -> None:
    """Draw the logistic density, cut into one area for each level."""
    cutpoints, eta = rating.cutpoints, float(rating.eta)
    edges = np.r_[limits[0], cutpoints, limits[1]].clip(*limits)
    for level in range(edges.size - 1):
        x = np.linspace(edges[level], edges[level + 1], 100)
        ax.fill_between(x, Logistic(eta, 1).pdf(x), color=_SHADES[level % 2], linewidth=0)
        if edges.size <= _MOST_LABELLED + 1:
            ax.text(x.mean(), 0.27, str(level + 1), ha="center", fontsize=9, color=style.INK)
    ax.vlines(cutpoints, 0, 0.29, color=style.MUTED, linewidth=0.8)
    finish_axes(ax, limits)
    ax.set_ylim(top=0.29)
    ax.set_xlabel("log odds")
    style.title(ax, f"Cutpoints divide a logistic curve centred on eta = {display.number(eta)}")


def _draw_cumulative(ax: Axes, ratings: list[OrderedLogit], limits: Limits) -> None:
    """Draw a logistic curve for each eta, whose height at cutpoint k is P(Y ≤ k)."""
    cutpoints, x, lines = ratings[0].cutpoints, np.linspace(*limits, _POINTS), []
    ax.vlines(cutpoints, 0, 1, color=style.FAINT, linewidth=1, zorder=1)
    for i, rating in enumerate(ratings):
        curve, look = Logistic(rating.eta, 1), style.line_style(i)
        heights = curve.cdf(cutpoints)
        lines += ax.plot(x, curve.cdf(x), linewidth=2, label=_label(rating), **look)
        ax.scatter(cutpoints, heights, s=22, color=look["color"], zorder=3)
        if len(ratings) == 1:
            ax.hlines(heights, limits[0], cutpoints, color=style.FAINT, linewidth=1, zorder=1)
    if cutpoints.size < _MOST_LABELLED:
        edges = np.r_[limits[0], cutpoints, limits[1]]
        for level, middle in enumerate((edges[:-1] + edges[1:]) / 2, 1):
            ax.text(middle, 1.03, str(level), ha="center", fontsize=9, color=style.INK)
    finish_axes(ax, limits)
    ax.set(xlabel="log odds", ylabel="probability of this level or lower", ylim=(0, 1.09))
    style.title(ax, "Each level ends where its cutpoint meets the logistic curve")
    style.legend(ax, lines, loc="lower right")


def _one_for_each_eta(rating: OrderedLogit) -> list[OrderedLogit]:
    if rating.cutpoints.ndim > 1 or rating.eta.ndim > 1 or not 0 < rating.eta.size <= _MOST_ETAS:
        raise InputError(
            f"plot needs one set of cutpoints, and one eta or a list of up to {_MOST_ETAS}; here "
            f"their shapes are {rating.cutpoints.shape} and {rating.eta.shape}."
        )
    return [OrderedLogit(rating.cutpoints, eta) for eta in np.atleast_1d(rating.eta)]


def _label(rating: OrderedLogit) -> str:
    return f"eta = {display.number(rating.eta)}"
