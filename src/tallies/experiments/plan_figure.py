"""The figure of a plan."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tallies.experiments.numbers import count, likelihood
from tallies.experiments.plan_result import Plan
from tallies.plots import style
from tallies.text import percent, plural


def plot_plan(plan: Plan, ax: Axes | None = None) -> Figure:
    """Draw the power and the false wins against the size, and mark the plan."""
    figure, ax = style.panel(ax)
    curve, last = plan.curve(), plan.rows[-1]
    size, lines = last["control"], []
    for i, (key, name) in enumerate([("power", "power"), ("false_wins", "false wins")]):
        colour, text = style.PALETTE[i], f"{name}: {likelihood(last[key])} at {count(size)}"
        lines += ax.plot(curve["size"], curve[key], color=colour, linewidth=2, label=text)
        ax.plot(size, last[key], "o", color=colour, clip_on=False)
    ax.axvline(size, color=style.MUTED, linewidth=0.8, linestyle="dotted")
    ax.set(xlim=(0, 2 * size), ylim=(0, 1), ylabel="chance that the treatment wins")
    ax.set_xlabel(
        f"{plan.size_name} in {'each arm' if size == last['treatment'] else 'the control'}"
    )
    ax.xaxis.set_major_locator(MaxNLocator(6))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", color=style.FAINT, linewidth=0.5)
    style.title(ax, f"{plural(plan.looks, 'look')} at a threshold of {percent(plan.threshold)}")
    style.legend(ax, lines, loc="best")
    return figure
