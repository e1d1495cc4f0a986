"""Laying out one panel or several, in a new figure or on the user's axes."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.errors import InputError
from tallies.plots.style import new_figure, panel

WIDTH, NARROWEST, HEADING, LEGEND = 8.0, 5.0, 0.55, 0.3  # inches


def grid(
    count: int,
    size: tuple[float, float],
    ax: Axes | None,
    *,
    most_columns: int = 4,
    shared: bool = False,
) -> list[Axes]:
    """`count` panels of about this size, row by row; with the same scales if `shared`."""
    if count == 1:
        return [panel(ax, size if size[0] > 4 else (NARROWEST, size[1] + 1))[1]]
    if ax is not None:
        raise InputError(
            f"This figure has {count} panels, and ax is one. Leave out ax, or choose one panel "
            "with variable= and without by=."
        )
    columns = min(count if count <= 3 else math.ceil(math.sqrt(count)), most_columns)
    rows = math.ceil(count / columns)
    whole = (columns * size[0], rows * size[1] + LEGEND)
    _, axes = new_figure(rows, columns, whole, sharex=shared, sharey=shared)
    for spare in range(count, len(axes)):
        axes[spare].remove()
        axes[spare - columns].tick_params(labelbottom=True)
    return axes[:count]


def stack(heights: Sequence[float], ax: Axes | None) -> list[Axes]:
    """Panels of these heights above one another, each with room for a title; or the user's one."""
    if ax is not None:
        return [panel(ax)[1]]
    size = (WIDTH, sum(heights) + HEADING * len(heights) + LEGEND)
    return new_figure(len(heights), 1, size, height_ratios=heights)[1]


def drop_inner_names(axes: Sequence[Axes]) -> None:
    """Keep the names of the axes only along the left and the bottom of a grid."""
    if len(axes) == 1:
        return
    columns = sum(ax.get_position().y0 == axes[0].get_position().y0 for ax in axes)
    for at, ax in enumerate(axes):
        if at % columns:
            ax.set_ylabel("")
        if at < len(axes) - columns:
            ax.set_xlabel("")


def figure_of(ax: Axes) -> Figure:
    return panel(ax)[0]
