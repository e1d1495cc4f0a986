"""The figure of an A/B test."""

from collections.abc import Hashable, Sequence
from typing import Any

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


def plot_arms(comparison: Comparison, control: Hashable = None) -> Figure:
    """See `Comparison.plot`."""
    ranked = sorted(comparison.rows, key=lambda row: (-row.p_best, -row.mean))
    height = max(3.8, 1.2 + 0.2 * min(len(ranked), _MOST_INTERVALS))
    figure, (left, right) = style.new_figure(1, 2, size=(10, height))
    if len(ranked) <= _MOST_CURVES:
        arms = {row.name: comparison.arms[row.name] for row in comparison.rows}
        plot_distributions(arms, left, limits=window(arms.values()))
        for line, row in zip(left.lines, comparison.rows, strict=True):
            line.set_label(_caption(row))
        clear_legend(left, list(left.lines))
        style.title(left, "The arms, with each one's probability of being best")
    else:
        shown = ranked[:_MOST_INTERVALS]
        _draw_intervals(left, [(_caption(row), *row[1:4]) for row in shown], comparison.mass)
        which = "The arms" if shown == ranked else f"The top {len(shown)} of {len(ranked)} arms"
        style.title(left, f"{which}, by probability of being best")

    if control is None:
        _draw_difference(right, comparison, ranked[0].name, ranked[1].name)
    elif len(others := [row.name for row in ranked if row.name != control]) == 1:
        _draw_difference(right, comparison, others[0], control)
    else:
        _draw_differences(right, comparison, others, control)
    return figure


def _draw_difference(ax: Axes, comparison: Comparison, arm: Hashable, other: Hashable) -> None:
    difference = comparison.difference(arm, other)
    low, high = window([difference])
    limits = (min(low, 0), high) if low < high - low else (low, high)
    interval = difference.interval(comparison.mass)
    draw_density(ax, difference, limits, interval, color=style.INK)
    ax.axvline(0, color=style.MUTED, linewidth=1)
    finish_axes(ax, limits)
    ax.set_xlabel(_minus(arm, other))
    style.title(
        ax,
        f"The difference is above 0 with probability {display.chance(float(difference.sf(0)))}\n"
        f"{equal_tailed(comparison.mass)} {display.span(*interval)}",
    )


def _draw_differences(
    ax: Axes, comparison: Comparison, arms: Sequence[Hashable], control: Hashable
) -> None:
    lines = []
    for arm in arms[:_MOST_INTERVALS]:
        difference = comparison.difference(arm, control)
        caption = f"{_minus(arm, control)}: {display.chance(float(difference.sf(0)))}"
        lines.append((caption, difference.mean(), *difference.interval(comparison.mass)))
    _draw_intervals(ax, lines, comparison.mass)
    ax.axvline(0, color=style.MUTED, linewidth=1)
    which = "Differences" if len(lines) == len(arms) else f"The top {len(lines)} differences"
    style.title(ax, f"{which}, with each one's\nprobability of being above 0")


def _caption(row: Arm) -> str:
    return f"{style.literal(row.name, _LONGEST_NAME)}: {display.chance(row.p_best)}"


def _minus(*names: Hashable) -> str:
    return " − ".join(style.literal(name, _LONGEST_NAME) for name in names)


def _draw_intervals(ax: Axes, lines: Sequence[tuple[Any, ...]], mass: float) -> None:
    """Each line is a caption, a mean and the ends of an interval."""
    captions, means, lowers, uppers = zip(*lines, strict=True)
    places, colour = range(len(lines)), style.PALETTE[0]
    ax.hlines(places, lowers, uppers, color=colour)
    ax.plot(means, places, "o", color=colour, markersize=4)
    ax.set_yticks(places, captions)
    ax.set_ylim(len(lines) - 0.5, -0.5)
    ax.set_xlabel(f"mean and {equal_tailed(mass)}")
