"""The figure of an A/B test."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.beliefs import Comparison
from tallies.beliefs.arms import Arm
from tallies.distributions import display
from tallies.plots import style
from tallies.plots.densities import clear_legend, draw_density, finish_axes, window
from tallies.plots.distributions import plot_distributions
from tallies.text import equal_tailed

_MOST_CURVES = 6  # more arms are drawn as intervals
_MOST_INTERVALS = 25
_LONGEST_NAME = 22


def plot_arms(comparison: Comparison) -> Figure:
    """Draw the arms, and the difference between the two that are most probably best."""
    ranked = sorted(comparison.rows, key=lambda row: (-row.p_best, -row.mean))
    height = max(3.8, 1.2 + 0.2 * min(len(ranked), _MOST_INTERVALS))
    figure, (left, right) = style.new_figure(1, 2, size=(10, height))
    if len(ranked) <= _MOST_CURVES:
        plot_distributions({row.name: comparison.arms[row.name] for row in comparison.rows}, left)
        for line, row in zip(left.lines, comparison.rows, strict=True):
            line.set_label(_caption(row))
        clear_legend(left, list(left.lines))
        style.title(left, "The arms, with each one's probability of being best")
    else:
        _draw_intervals(left, ranked, comparison.mass)

    difference = comparison.difference(ranked[0].name, ranked[1].name)
    low, high = window([difference])
    limits = (min(low, 0), high) if low < high - low else (low, high)
    interval = difference.interval(comparison.mass)
    draw_density(right, difference, limits, interval, color=style.INK)
    right.axvline(0, color=style.MUTED, linewidth=1)
    finish_axes(right, limits)
    first, second = (style.literal(row.name, _LONGEST_NAME) for row in ranked[:2])
    right.set_xlabel(f"{first} − {second}")
    style.title(
        right,
        f"The difference is above 0 with probability {display.chance(float(difference.sf(0)))}\n"
        f"{equal_tailed(comparison.mass)} {display.span(*interval)}",
    )
    return figure


def _caption(row: Arm) -> str:
    return f"{style.literal(row.name, _LONGEST_NAME)}: {display.chance(row.p_best)}"


def _draw_intervals(ax: Axes, ranked: list[Arm], mass: float) -> None:
    shown = ranked[:_MOST_INTERVALS]
    places, colour = range(len(shown)), style.PALETTE[0]
    ax.hlines(places, [row.lower for row in shown], [row.upper for row in shown], color=colour)
    ax.plot([row.mean for row in shown], places, "o", color=colour, markersize=4)
    ax.set_yticks(places, [_caption(row) for row in shown])
    ax.invert_yaxis()
    ax.set_xlabel(f"mean and {equal_tailed(mass)}")
    which = "The arms" if shown == ranked else f"The top {len(shown)} of {len(ranked)} arms"
    style.title(ax, f"{which}, by probability of being best")
