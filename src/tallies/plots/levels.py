"""The probabilities of a rating's levels: overall, or stacked along a predictor."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tallies.answers.estimates.result import BAND
from tallies.answers.marginal.curves import Curve, average_prediction
from tallies.answers.quantity import quantity_for
from tallies.answers.scope import scope_of
from tallies.answers.words import Words
from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.plots import curves, intervals
from tallies.plots.curves import CurvePart, values_of
from tallies.plots.frequencies import bars_height, draw_bars
from tallies.plots.labelling import add_legend, as_percent, name_y_axis
from tallies.plots.panels import drop_inner_names, figure_of, grid
from tallies.regression.record import Fitted

SMALLEST_LABELLED = 0.12


def plot_levels(
    fit: Fitted,
    variable: str | None,
    by: str | None,
    groups: str | None,
    words: Words,
    ax: Axes | None,
) -> Figure:
    """Each level's share with its interval, or the medians stacked at each value of a variable."""
    recipe = fit.design.recipe
    if not recipe.levels:
        raise InputError(
            f'plot("levels") is for ratings and categories, and this is a {fit.family.name} fit. '
            'Try "effect".'
        )
    if variable is None:
        variable, by = by, None
    if variable is not None:
        return draw_stacked(
            fit, curves.curve_for(fit, variable, by, groups, quantity_for(fit), words), by, ax
        )
    table = average_prediction(fit, groups)
    (panel,) = grid(1, (6.4, bars_height(recipe.levels)), ax)
    observed = None if fit.prior_only else table["observed"].to_numpy()
    band = table[BAND].to_numpy().T
    draw_bars(
        panel, recipe.levels, observed, band, words.title(recipe.outcome_name), "share", as_percent
    )
    curves.say_whom([panel], scope_of(recipe, groups).whom)
    return figure_of(panel)


def draw_stacked(fit: Fitted, curve: Curve, by: str | None, ax: Axes | None) -> Figure:
    levels = fit.design.recipe.levels or ()
    parts = curves.split(CurvePart(None, curve.predicted, curve.observed), "by")
    axes = curves.panels_for(parts, by and curve.words.title(by), levels_height(curve), ax)
    colours = curves.level_colours(len(levels), fit.family.support.ordered)
    for panel, part in zip(axes, parts, strict=True):
        medians = part.predicted["median"].to_numpy().reshape(-1, len(colours)).T
        draw = _draw_rows if _in_rows(curve) else _draw_areas
        draw(panel, curve, medians / medians.sum(axis=0), colours)
    patches = [Patch(color=colour) for colour in colours]
    drop_inner_names(axes)
    curves.say_whom(axes, curve.whom)
    add_legend(axes, list(zip(patches, levels, strict=True)))
    return figure_of(axes[0])


def levels_height(curve: Curve) -> float:
    """The inches that one panel needs."""
    if not _in_rows(curve):
        return curves.HEIGHT
    return intervals.panel_height(values_of(curve, "value"), 2)


def _in_rows(curve: Curve) -> bool:
    return not curve.numeric and len(values_of(curve, "value")) <= intervals.MOST_ROWS


def _draw_rows(ax: Axes, curve: Curve, shares: Floats, colours: Floats) -> None:
    intervals.label_rows(ax, values_of(curve, "value"))
    curves.stack_shares(ax, shares, 0, colours, SMALLEST_LABELLED)
    ax.set_xlim(0, 1)
    ax.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
    ax.grid(False)
    curves.name_rows(ax, curve)


def _draw_areas(ax: Axes, curve: Curve, shares: Floats, colours: Floats) -> None:
    """Along a number; or along the ranks of levels that are too many for rows."""
    across = values_of(curve, "value")
    curves.name_across(ax, curve)
    if not curve.numeric:
        shares, across = shares[:, np.argsort(shares[-1])], list(range(1, len(across) + 1))
    ax.stackplot(across, shares, colors=colours, edgecolor="white", linewidth=0.6)
    ax.set(xlim=(across[0], across[-1]), ylim=(0, 1))
    ax.yaxis.set_major_formatter(as_percent)
    ax.grid(False)
    name_y_axis(ax, curve.quantity)
