"""The figure of a plan."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tallies.arrays import Floats
from tallies.experiments.numbers import count, likelihood
from tallies.plots import style
from tallies.text import percent, plural


def plot_plan(
    curve: dict[str, Floats],
    looks: Sequence[dict[str, Any]],
    threshold: float,
    size_name: str,
    ax: Axes | None,
) -> Figure:
    """Draw the power and the false wins against the size, and mark the plan."""
    figure, ax = style.panel(ax)
    last = looks[-1]
    size, lines = last["control"], []
    for i, (key, name) in enumerate([("power", "power"), ("false_wins", "false wins")]):
        colour, text = style.PALETTE[i], f"{name}: {likelihood(last[key])} at {count(size)}"
        lines += ax.plot(curve["size"], curve[key], color=colour, linewidth=2, label=text)
        ax.plot(size, last[key], "o", color=colour, clip_on=False)
    ax.axvline(size, color=style.MUTED, linewidth=0.8, linestyle="dotted")
    ax.set(xlim=(0, 2 * size), ylim=(0, 1), ylabel="chance that the treatment wins")
    ax.set_xlabel(f"{size_name} in {'each arm' if size == last['treatment'] else 'the control'}")
    ax.xaxis.set_major_locator(MaxNLocator(6))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", color=style.FAINT, linewidth=0.5)
    style.title(ax, f"{plural(len(looks), 'look')} at a threshold of {percent(threshold)}")
    style.legend(ax, lines, loc="best")
    return figure
