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
    Limits,
    checked_limits,
    clear_legend,
    draw_bars,
    draw_density,
    draw_masses,
    draw_with_ends,
    finish_axes,
    label_point,
    view,
)
from tallies.text import percent

_LONGEST_LINE = 80


def plot_distributions(
    distributions: Mapping[Any, Distribution | str],
    ax: Axes | None = None,
    *,
    reference: Mapping[Any, Distribution | str] | Distribution | str | None = None,
    xlabel: str | None = None,
    limits: Limits | None = None,
) -> Figure:
    """Overlay distributions, on a range that shows the mass of them all.

    Args:
        distributions: `{label: distribution}`, all continuous or all discrete.
        ax: The axes to draw on; by default, those of a new figure.
        reference: One more, to draw as a dashed black line: alone, or as `{label: distribution}`.
        xlabel: What they are distributions of.
        limits: The `(lower, upper)` ends of the axis. Beliefs about a chance are by default on
            0 to 1, unless all are too narrow to read there.
    """
    named = _named(distributions)
    looks = [style.line_style(i) for i in range(len(named))]
    if reference is not None:
        named.append(_reference(reference))
        looks.append({**style.REFERENCE, "marker": ""})
    shown = _checked([each for _, each in named])
    limits = view(shown) if limits is None else checked_limits(limits)
    figure, ax = style.panel(ax)
    discrete = isinstance(shown[0], Discrete)
    draw = draw_masses if discrete else draw_density
    lines = [
        draw(ax, each, limits, label=style.literal(name), **look)
        for (name, each), look in zip(named, looks, strict=True)
    ]
    finish_axes(ax, limits, discrete)
    if xlabel is not None:
        ax.set_xlabel(style.literal(xlabel, _LONGEST_LINE))
    clear_legend(ax, lines)
    return figure


def plot_distribution(
    distribution: Distribution, ax: Axes | None = None, limits: Limits | None = None
) -> Figure:
    """Draw one distribution with its central 95%, or an elicited prior with what was asked."""
    distribution._require_single("plot")
    figure, ax = style.panel(ax)
    limits, colour = limits or view([distribution]), style.PALETTE[0]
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
        else:
            limits = distribution.support()
            draw_with_ends(ax, distribution, colour)
    finish_axes(ax, limits, isinstance(distribution, Discrete))
    style.title(ax, f"{style.literal(repr(distribution), _LONGEST_LINE)}\n{caption}")
    return figure


def _draw_request(ax: Axes, prior: Continuous, asked: Statements, limits: Limits) -> str:
    """Shade the range that was asked for, mark the other values, and say what the range holds."""
    draw_density(ax, prior, limits, (asked.lower, asked.upper), color=style.PALETTE[0])
    marks = {percent(p): value for p, value in asked.quantiles}
    marks |= {"mode": asked.mode} if asked.mode is not None else {}
    marks |= {"mean": asked.mean} if asked.mean is not None else {}
    top = ax.get_ylim()[1]
    for name, value in marks.items():
        height = min(float(prior.pdf(value)), top)
        ax.plot([value, value], [0, height], color=style.PALETTE[1], linewidth=1.2)
        label_point(ax, name, (value, height), "center", style.INK)
    ax.set_ylim(top=1.08 * top)
    mass = prior.cdf(asked.upper) - prior.cdf(asked.lower)
    bounds = display.span(asked.lower, asked.upper)
    return f"{display.number(100 * mass)}% of its mass lies from {bounds}"


def _named(distributions: object) -> list[tuple[Any, Any]]:
    given = distributions.items() if isinstance(distributions, Mapping) else ()
    if not given:
        raise InputError("Give plot_distributions a dict {label: distribution} of one or more.")
    return [(name, parse_belief(each) if isinstance(each, str) else each) for name, each in given]


def _reference(reference: Any) -> tuple[Any, Any]:
    if not isinstance(reference, Mapping):
        reference = {reference if isinstance(reference, str) else repr(reference): reference}
    if len(reference) != 1:
        raise InputError(f"reference has {len(reference)} distributions; give one.")
    return _named(reference)[0]


def _checked(shown: list[Any]) -> list[Any]:
    kinds = (Continuous, Discrete)
    if not any(all(isinstance(each, kind) for each in shown) for kind in kinds):
        raise InputError(
            "Give plot_distributions a dict {label: distribution} of tallies distributions that "
            "are all continuous or all discrete."
        )
    for each in shown:
        each._require_single("plot")
    return shown
