"""Figures of distributions."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.distributions import Continuous, Discrete, Distribution, display, parse_belief
from tallies.distributions.elicitation import Elicitable, Statements
from tallies.errors import InputError
from tallies.plots import style
from tallies.plots.densities import (
    clear_legend,
    draw_bars,
    draw_density,
    draw_masses,
    finish_axes,
    window,
)
from tallies.text import percent


def plot_distributions(
    distributions: Mapping[Any, Distribution | str], ax: Axes | None = None
) -> Figure:
    """Overlay distributions, on a range that shows the mass of them all.

    Args:
        distributions: `{label: distribution}`, all continuous or all discrete.
        ax: The axes to draw on; by default, those of a new figure.
    """
    shown = _checked(distributions)
    figure, ax = style.panel(ax)
    limits, discrete = window(shown), isinstance(shown[0], Discrete)
    draw = draw_masses if discrete else draw_density
    lines = [draw(ax, each, limits, **style.line_style(i)) for i, each in enumerate(shown)]
    for line, name in zip(lines, distributions, strict=True):
        line.set_label(style.literal(name))
    finish_axes(ax, limits, discrete)
    clear_legend(ax, lines)
    return figure


def plot_distribution(distribution: Distribution, ax: Axes | None = None) -> Figure:
    """Draw one distribution with its central 95%, or an elicited prior with what was asked."""
    distribution._require_single("plot")
    figure, ax = style.panel(ax)
    limits, colour = window([distribution]), style.PALETTE[0]
    if isinstance(distribution, Elicitable) and distribution.request is not None:
        asked = distribution.request
        limits = min(limits[0], asked.lower), max(limits[1], asked.upper)
        caption = _draw_request(ax, distribution, asked, limits)
    else:
        caption = distribution.describe()
        if isinstance(distribution, Discrete):
            draw_bars(ax, distribution, limits, distribution.interval(), colour)
        elif isinstance(distribution, Continuous):
            draw_density(ax, distribution, limits, distribution.interval(), color=colour)
    finish_axes(ax, limits, isinstance(distribution, Discrete))
    style.title(ax, f"{style.literal(repr(distribution), 80)}\n{caption}")
    return figure


def _draw_request(
    ax: Axes, prior: Continuous, asked: Statements, limits: tuple[float, float]
) -> str:
    """Shade the range that was asked for, mark the other values, and say what the range holds."""
    draw_density(ax, prior, limits, (asked.lower, asked.upper), color=style.PALETTE[0])
    marks = {percent(p): value for p, value in asked.quantiles}
    marks |= {"mode": asked.mode} if asked.mode is not None else {}
    marks |= {"mean": asked.mean} if asked.mean is not None else {}
    top = ax.get_ylim()[1]
    for name, value in marks.items():
        height = min(float(prior.pdf(value)), top)
        ax.plot([value, value], [0, height], color=style.PALETTE[1], linewidth=1.2)
        ax.annotate(
            name,
            (value, height),
            xytext=(0, 5),
            textcoords="offset points",
            ha="center",
            fontsize=9,
            color=style.INK,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
        )
    ax.set_ylim(top=1.08 * top)
    mass = prior.cdf(asked.upper) - prior.cdf(asked.lower)
    bounds = display.span(asked.lower, asked.upper)
    return f"{display.number(100 * mass)}% of its mass lies from {bounds}"


def _checked(distributions: object) -> list[Any]:
    given = distributions.values() if isinstance(distributions, Mapping) else ()
    shown: list[Any] = [parse_belief(each) if isinstance(each, str) else each for each in given]
    kinds = (Continuous, Discrete)
    if not shown or not any(all(isinstance(each, kind) for each in shown) for kind in kinds):
        raise InputError(
            "Give plot_distributions a dict {label: distribution} of tallies distributions that "
            "are all continuous or all discrete."
        )
    for each in shown:
        each._require_single("plot")
    return shown
