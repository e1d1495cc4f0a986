"""Figures of a fit's parameters: estimates, priors against posteriors, and traces."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.answers.intervals import densities, parameter_band
from tallies.answers.observations import require_posterior
from tallies.answers.words import Words
from tallies.arrays import Floats
from tallies.errors import unknown
from tallies.plots.curves import log_x_axis
from tallies.plots.intervals import draw_intervals, evenly, label_rows, mark_zero, rows_height
from tallies.plots.labelling import RoomyTicks, add_legend, add_title, name_x_axis, name_y_axis
from tallies.plots.panels import drop_inner_names, figure_of, grid, stack
from tallies.plots.style import INK, MUTED, PALETTE
from tallies.regression.display import rounded
from tallies.regression.fitting import prior_of
from tallies.regression.names import parameter_kinds
from tallies.regression.record import Fitted

MOST_ESTIMATES, MOST_PANELS, TRACE_POINTS, NAME_WIDTH = 120, 36, 500, 30
# Estimates share an axis while the largest is within this factor of the smallest.
SAME_SCALE = 25
HEADINGS = {
    "sd": "Group sds",
    "cor": "Group correlations",
}
TERM_HEADINGS = {"sd": "sds of terms", "cor": "correlations", "share": "shares"}


def plot_estimates(
    fit: Fitted, variable: str | Sequence[str] | None, words: Words, ax: Axes | None
) -> Figure:
    """Medians and intervals, in a panel for each class of parameter and order of magnitude."""
    chosen = _chosen(fit, variable)
    names = np.array(chosen[:MOST_ESTIMATES], dtype=object)
    band, kinds = parameter_band(fit, list(names)), parameter_kinds(fit.family, fit.design.recipe)
    shown = np.array([words.parameter(name) for name in names], dtype=object)
    reach = np.abs(band).max(axis=0)
    classes = {each.alone: each.name for each in fit.family.predictors()}
    for name in (name for term in fit.design.recipe.terms for name in term.parameter_names):
        kinds[name] = TERM_HEADINGS.get(kinds[name], kinds[name])
    titles = [classes.get(kinds[name], kinds[name]) for name in names]
    headings = np.array(
        [HEADINGS.get(each, each.replace("_", " ").capitalize()) for each in titles]
    )
    parts = [
        np.flatnonzero(headings == heading)[part]
        for heading in dict.fromkeys(headings)
        for part in _by_scale(reach[headings == heading])
    ]
    if ax is not None:
        parts = [np.arange(len(names))]
    axes = stack([rows_height(list(shown[part]), width=NAME_WIDTH) for part in parts], ax)
    for panel, part in zip(axes, parts, strict=True):
        label_rows(panel, list(shown[part]), NAME_WIDTH)
        draw_intervals(panel, np.arange(len(part), dtype=float), band[:, part])
        mark_zero(panel)
        if ax is None:
            add_title(panel, headings[part[0]])
            _write_numbers(panel, band[:, part])
        elif len(_by_scale(reach)) > 1:
            panel.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(reach.min())))
            panel.locator_params(axis="x", numticks=5)
    name_x_axis(axes[-1], "median and 95% interval")
    return _noting_the_rest(axes, len(names), len(chosen))


def plot_prior(fit: Fitted, variable: str | Sequence[str] | None, ax: Axes | None) -> Figure:
    """Each parameter's prior and posterior, over the range of the posterior and around it."""
    require_posterior(fit, 'plot("prior")')
    names = _chosen(fit, variable)
    axes = grid(len(names[:MOST_PANELS]), (2.9, 1.8), ax)
    prior = prior_of(fit)
    for panel, name in zip(axes, names, strict=False):
        found = densities(prior.draws[name], fit.draws[name])
        panel.fill_between(found.grid, found.posterior, color=PALETTE[0], alpha=0.15, linewidth=0)
        (after,) = panel.plot(found.grid, found.posterior, color=PALETTE[0], linewidth=2)
        (before,) = panel.plot(
            found.grid, found.prior, ":", color=INK, linewidth=1.8, clip_on=False
        )
        if found.logged:
            log_x_axis(panel, found.grid[-1] / found.grid[0], room=5)
        else:
            panel.xaxis.set_major_locator(RoomyTicks())
        panel.set(yticks=[], ylim=(0, None), xlim=found.grid[[0, -1]])
        panel.spines["left"].set_visible(False)
        (add_title if len(axes) > 1 else name_x_axis)(panel, name)
    add_legend(axes, [(before, "prior"), (after, "posterior")])
    return _noting_the_rest(axes, len(axes), len(names))


def plot_trace(fit: Fitted, variable: str | Sequence[str] | None, ax: Axes | None) -> Figure:
    """Each parameter's chains, draw by draw."""
    names = _chosen(fit, variable)
    axes = grid(len(names[:MOST_PANELS]), (3.4, 1.7), ax)
    for panel, name in zip(axes, names, strict=False):
        shown = evenly(fit.draws[name].shape[1], TRACE_POINTS)
        lines = [
            panel.plot(shown + 1, chain[shown], color=colour, linewidth=0.6, alpha=0.8)[0]
            for chain, colour in zip(fit.draws[name], PALETTE, strict=False)
        ]
        panel.margins(x=0)
        panel.locator_params(nbins=4)
        (add_title if len(axes) > 1 else name_y_axis)(panel, name)
        name_x_axis(panel, "draw")
    drop_inner_names(axes)
    add_legend(axes, [(line, f"chain {at}") for at, line in enumerate(lines, 1)])
    return _noting_the_rest(axes, len(axes), len(names))


def _chosen(fit: Fitted, variable: str | Sequence[str] | None) -> list[str]:
    """The parameters that have one of the given names, or hold it as a whole word."""
    names = list(fit.draws)
    if variable is None:
        return names
    chosen: list[str] = []
    for word in variable if isinstance(variable, list | tuple) and variable else [variable]:
        pattern = re.compile(rf"(?<![\w.]){re.escape(str(word))}(?![\w.])")
        found = [word] if word in names else list(filter(pattern.search, names))
        if not found:
            raise unknown("parameter", word, names)
        chosen += found
    return list(dict.fromkeys(chosen))


def _by_scale(reach: Floats) -> list[np.ndarray]:
    """The positions of estimates that can share an axis, from the largest down."""
    parts, left = [], np.arange(len(reach))
    while len(left):
        close = reach[left] * SAME_SCALE >= reach[left].max()
        parts.append(left[close])
        left = left[~close]
    return parts


def _write_numbers(ax: Axes, band: Floats) -> None:
    for row, values in enumerate(band.T):
        text = "{}  ({} to {})".format(*rounded(*values)).replace("-", "−")
        place = ax.get_yaxis_transform()
        ax.text(1.03, row, text, transform=place, va="center", color=MUTED, fontsize="small")


def _noting_the_rest(axes: Sequence[Axes], shown: int, count: int) -> Figure:
    figure = figure_of(axes[0])
    if shown < count:
        note = f"The first {shown} of {count:,} parameters; choose others with variable="
        figure.supxlabel(note, color=MUTED, fontsize="small")
    return figure
