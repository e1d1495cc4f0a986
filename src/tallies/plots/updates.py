"""The figure of an update."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tallies.beliefs import Update
from tallies.beliefs.functions import LogFunction
from tallies.distributions import Continuous, Dirichlet, Mixture
from tallies.distributions.base import quietly
from tallies.plots import style
from tallies.plots.densities import clear_legend, draw_density, finish_axes, grid, window

_MOST_ZOOM_OUT = 6  # the prior and the likelihood may widen the posterior's range so many times


def plot_update(result: Update, ax: Axes | None = None) -> Figure:
    """Draw the prior (dotted), the scaled likelihood (dashed) and the posterior (solid)."""
    figure, ax = style.panel(ax)
    if result.belief is None or result.log_likelihood is None:
        _draw_shares(ax, result.prior, result.posterior)
        style.title(ax, f"Prior (dotted) and posterior after {result.data}")
        return figure
    prior, posterior = result.belief.distribution, result.posterior
    likelihood = result.tally.likelihood() if result.tally and result.tally.size else None
    parts = prior.components if isinstance(prior, Mixture) else ()
    limits = _zoom(posterior, [each for each in (likelihood, prior, *parts) if each is not None])

    dotted: dict[str, Any] = {"color": style.PALETTE[1], "linestyle": "dotted"}
    dashed: dict[str, Any] = {
        "color": style.INK,
        "linestyle": "dashed",
        "linewidth": 1.2,
        "zorder": 3,
    }
    if prior is None:
        first = _draw_scaled(ax, result.belief.log_density, posterior, limits, dotted)
    else:
        first = draw_density(ax, prior, limits, **dotted)
    first.set_label("prior, scaled" if prior is None else "prior")
    if likelihood is None:
        second = _draw_scaled(ax, result.log_likelihood, posterior, limits, dashed)
    else:
        second = draw_density(ax, likelihood, limits, **dashed)
    second.set_label("likelihood, scaled")
    third = draw_density(
        ax, posterior, limits, posterior.interval(), color=style.PALETTE[0], label="posterior"
    )
    finish_axes(ax, limits)
    ax.set_xlabel(result.tally.unknown if result.tally else "unknown")
    style.title(ax, f"Posterior after {result.data}\n{posterior.describe()}")
    clear_legend(ax, [first, second, third])
    return figure


def _zoom(posterior: Continuous, others: list[Continuous]) -> tuple[float, float]:
    """The posterior's range, widened to take in each other curve that would not dwarf it."""
    shown = [posterior]
    widest = _MOST_ZOOM_OUT * np.ptp(window(shown))
    for other in others:
        if np.ptp(window([*shown, other])) <= widest:
            shown.append(other)
    return window(shown)


def _draw_scaled(
    ax: Axes,
    log_function: LogFunction,
    posterior: Continuous,
    limits: tuple[float, float],
    look: dict[str, Any],
) -> Line2D:
    """Draw a function that has no scale of its own, with an area of 1 within the figure."""
    x = grid(limits, posterior)[1:-1]
    with quietly():
        logs = np.nan_to_num(log_function(x), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
        heights = np.exp(logs - logs.max())
        (line,) = ax.plot(x, heights / np.trapezoid(heights, x), linewidth=2)
    line.set(**look)
    return line


def _draw_shares(ax: Axes, prior: Dirichlet, posterior: Dirichlet) -> None:
    before, after = prior.marginals(), posterior.marginals()
    limits = window(after.values())
    lines = []
    for i, name in enumerate(after):
        colour = style.line_style(i)["color"]
        draw_density(ax, before[name], limits, color=colour, linestyle="dotted", linewidth=1.2)
        lines.append(draw_density(ax, after[name], limits, color=colour, label=style.literal(name)))
    finish_axes(ax, limits)
    ax.set_xlabel("share")
    clear_legend(ax, lines)
