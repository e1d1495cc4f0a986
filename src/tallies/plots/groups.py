"""Group effects, from the lowest to the highest."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.answers.intervals import GroupEffects, ranked_groups
from tallies.answers.marginal.by_group import in_each_group
from tallies.answers.observations import require_all_rows
from tallies.answers.quantity import Asked
from tallies.answers.words import Words
from tallies.errors import InputError, unknown
from tallies.plots import intervals
from tallies.plots.estimates import draw_estimates
from tallies.plots.labelling import RoomyTicks, add_title, name_x_axis, name_y_axis
from tallies.plots.panels import figure_of, grid
from tallies.plots.style import PALETTE
from tallies.regression.record import Fitted

RANKED_HEIGHT, RANKED_LINES = 3.2, 300


def plot_groups(
    fit: Fitted,
    variable: str | Sequence[str] | None,
    effect: str | None,
    asked: Asked,
    words: Words,
    ax: Axes | None,
) -> Figure:
    """A panel for each effect that varies by a factor; or each group's own rate or effect."""
    if fit.design.recipe.groups:
        require_all_rows(fit, "A plot of the groups")
    found = list(ranked_groups(fit))
    if not found:
        raise InputError("This model has no group effects. Add a term such as (1 | group).")
    if variable is not None:
        names = [(each.factor, f"{each.term}|{each.factor}") for each in found]
        found = [each for each, own in zip(found, names, strict=True) if variable in own]
        if not found:
            raise unknown("group term", variable, dict.fromkeys(np.ravel(names)))
    if effect is not None or asked.is_given:
        own = in_each_group(fit, list(dict.fromkeys(each.factor for each in found)), effect, asked)
        return draw_estimates(own.worded(words.labels), True, ax)
    axes = grid(len(found), (4.6, max(map(groups_height, found))), ax, most_columns=2)
    for panel, groups in zip(axes, found, strict=True):
        draw_groups(panel, groups, fit.family.scale)
        add_title(panel, groups.titled(words))
    return figure_of(axes[0])


def _is_labelled(groups: GroupEffects) -> bool:
    return len(groups.labels) <= intervals.MOST_ROWS


def groups_height(groups: GroupEffects) -> float:
    if _is_labelled(groups):
        return intervals.rows_height(groups.labels) + intervals.MARGIN
    return RANKED_HEIGHT


def draw_groups(ax: Axes, groups: GroupEffects, scale: str, noun: str = "group") -> None:
    """A labelled row for each group; or, for many, intervals by rank, with a line of medians."""
    count, measure = len(groups.labels), f"{scale}, against a typical {noun}"
    if _is_labelled(groups):
        intervals.label_rows(ax, groups.labels[::-1])
        intervals.draw_intervals(ax, np.arange(count, dtype=float), groups.band[:, ::-1])
        name_x_axis(ax, measure)
    else:
        some, most = intervals.evenly(count, RANKED_LINES), intervals.evenly(count)
        width = min(200 / len(some), 2)
        _, lower, upper = groups.band[:, some]
        ax.vlines(some + 1, lower, upper, colors=PALETTE[0], alpha=0.3, linewidth=width)
        ax.plot(most + 1, groups.band[0, most], color=PALETTE[0], linewidth=2)
        ax.xaxis.set_major_locator(RoomyTicks(integer=True))
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.margins(x=0.02)
        thinned = f" ({len(some)} intervals)" if len(some) < count else ""
        name_x_axis(ax, f"{count:,} {noun}s, low to high{thinned}")
        name_y_axis(ax, measure)
    intervals.mark_zero(ax, vertical=_is_labelled(groups))
