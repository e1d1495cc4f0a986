"""The figures of an update and of a likelihood."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from tallies.beliefs import Update
from tallies.beliefs.functions import LogFunction
from tallies.beliefs.observations import Events, Successes, Tally
from tallies.distributions import Continuous, Dirichlet, Mixture, checks, display
from tallies.distributions.base import quietly
from tallies.errors import InputError
from tallies.plots import style
from tallies.plots.densities import (
    Limits,
    clear_legend,
    draw_density,
    finish_axes,
    grid,
    readable_as_chances,
    view,
    window,
)

_MOST_ZOOM_OUT = 6  # the prior and the likelihood may widen the posterior's range so many times
_FAINTEST = 1e-280  # matplotlib takes an axis that is much shorter to have no length


def plot_update(result: Update, ax: Axes | None = None, limits: Limits | None = None) -> Figure:
    """Draw the prior (dotted), the scaled likelihood (dashed) and the posterior (solid)."""
    figure, ax = style.panel(ax)
    limits = limits or update_view(result)
    if result.belief is None or result.log_likelihood is None:
        _draw_shares(ax, result.prior, result.posterior, limits)
        style.title(ax, f"Prior (dotted) and posterior after {result.data}")
        return figure
    prior, posterior = result.belief.distribution, result.posterior
    likelihood = _scaled_likelihood(result.tally)

    dotted: dict[str, Any] = {"color": style.PALETTE[1], "linestyle": "dotted"}
    dashed = style.REFERENCE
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


def plot_likelihood(
    *,
    successes: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    events: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the probability of the data at each chance or rate: the likelihood, unscaled.

    Give `successes` and `trials`, or `events` and perhaps `exposure`, as for `update`.
    """
    checks.chosen_form(
        "plot_likelihood", checks.COUNTED,
        successes=successes, trials=trials, events=events, exposure=exposure,
    )  # fmt: skip
    if events is None:
        tally: Tally = Successes.of(successes, trials)
    else:
        tally = Events.of(events, 1 if exposure is None else exposure)
    shape = _scaled_likelihood(tally)
    if shape is None:
        raise InputError(f"{tally.size_name} is 0, so there are no data to have a likelihood.")
    limits, best = view([shape]), tally.count / tally.size
    x = np.union1d(grid(limits, shape), [best])
    heights = np.exp(tally.log_likelihood(x))
    if heights.max() < _FAINTEST:
        raise InputError(
            "The probability of so many rows is too small to draw. Give their totals, whose "
            "likelihood has the same shape."
        )
    figure, ax = style.panel(ax)
    ax.plot(x, heights, **{**style.REFERENCE, "linewidth": 2})
    finish_axes(ax, limits)
    ax.set(xlabel=tally.unknown, ylabel="probability of the data")
    peak = f"{display.number(heights.max(), 3)} at {display.number(best)}"
    rows = ", as split among the rows" if tally.log_split else ""
    style.title(ax, f"The likelihood of {tally}{rows}\nIts peak is {peak}")
    return figure


def update_view(result: Update) -> Limits:
    """The range on which to draw an update."""
    if result.belief is None:
        return view(list(result.posterior.marginals().values()))
    if readable_as_chances([result.posterior]):
        return 0.0, 1.0
    prior = result.belief.distribution
    parts = prior.components if isinstance(prior, Mixture) else ()
    others = (_scaled_likelihood(result.tally), prior, *parts)
    return _zoom(result.posterior, [each for each in others if each is not None])


def _scaled_likelihood(tally: Tally | None) -> Continuous | None:
    return tally.likelihood() if tally and tally.size else None


def _zoom(posterior: Continuous, others: list[Continuous]) -> Limits:
    """The posterior's range, widened to take in each other curve that would not dwarf it."""
    shown = [posterior]
    widest = _MOST_ZOOM_OUT * np.ptp(window(shown))
    for other in others:
        if np.ptp(window([*shown, other])) <= widest:
            shown.append(other)
    return window(shown)


def _draw_scaled(
    ax: Axes, log_function: LogFunction, posterior: Continuous, limits: Limits, look: dict[str, Any]
) -> Line2D:
    """Draw a function that has no scale of its own, with an area of 1 within the figure."""
    x = grid(limits, posterior)[1:-1]
    with quietly():
        logs = np.nan_to_num(log_function(x), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
        heights = np.exp(logs - logs.max())
        (line,) = ax.plot(x, heights / np.trapezoid(heights, x), linewidth=2)
    line.set(**look)
    return line


def _draw_shares(ax: Axes, prior: Dirichlet, posterior: Dirichlet, limits: Limits) -> None:
    before, after = prior.marginals(), posterior.marginals()
    lines = []
    for i, name in enumerate(after):
        colour = style.line_style(i)["color"]
        draw_density(ax, before[name], limits, color=colour, linestyle="dotted", linewidth=1.2)
        lines.append(draw_density(ax, after[name], limits, color=colour, label=style.literal(name)))
    finish_axes(ax, limits)
    ax.set_xlabel("share")
    clear_legend(ax, lines)
