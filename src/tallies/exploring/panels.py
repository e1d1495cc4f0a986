"""What the picture of a distribution or an update is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from tallies.beliefs import Update
from tallies.distributions import Distribution, OrderedLogit
from tallies.plots.densities import Limits, view
from tallies.plots.distributions import plot_distribution, plot_distributions
from tallies.plots.ratings import draw_cutpoints, draw_levels, log_odds_view
from tallies.plots.updates import plot_update, update_view


@dataclass(frozen=True)
class Panel:
    """One pair of axes.

    Attributes:
        draw: Draws on axes, over a range.
        view: Finds the range that it would choose.
        curves: The distributions that should be in sight; none if their height never changes.
    """

    draw: Callable[[Axes, Limits], object]
    view: Callable[[], Limits]
    curves: list[Any]


def panels(shown: Any) -> list[Panel]:
    """The panels of a distribution's or an update's own figure."""
    if isinstance(shown, Update):
        curves = list(named_curves(shown.posterior).values())
        return [Panel(lambda ax, x: plot_update(shown, ax, x), lambda: update_view(shown), curves)]
    if isinstance(shown, OrderedLogit):
        return [
            Panel(lambda ax, x: draw_cutpoints(ax, shown, x), lambda: log_odds_view(shown), []),
            Panel(lambda ax, _: draw_levels(ax, shown), shown.support, [shown]),
        ]
    named = named_curves(shown)

    def draw(ax: Axes, limits: Limits) -> object:
        if not isinstance(shown, Distribution):
            return plot_distributions(named, ax, limits=limits)
        if type(shown).plot is Distribution.plot:
            return plot_distribution(shown, ax, limits)
        return shown.plot(ax)

    return [Panel(draw, lambda: view(list(named.values())), list(named.values()))]


def named_curves(distribution: Any, name: str = "") -> dict[Any, Any]:
    """A distribution of one number under a name, or those of each category under theirs."""
    if isinstance(distribution, Distribution):
        return {name: distribution}
    return distribution.marginals()
