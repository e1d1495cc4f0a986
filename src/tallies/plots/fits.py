"""The figures of a fit, by kind."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.errors import InputError, listing, unknown
from tallies.plots.effects import plot_effect
from tallies.plots.frequencies import plot_check
from tallies.plots.groups import plot_groups
from tallies.plots.levels import plot_levels
from tallies.plots.parameters import plot_estimates, plot_prior, plot_trace
from tallies.regression.record import Fitted

# Each kind's function, and the arguments that it takes besides the fit and the axes.
KINDS: dict[str, tuple[Callable[..., Figure], tuple[str, ...]]] = {
    "estimates": (plot_estimates, ("variable",)),
    "prior": (plot_prior, ("variable",)),
    "effect": (plot_effect, ("variable", "by", "groups")),
    "levels": (plot_levels, ("variable", "by", "groups")),
    "groups": (plot_groups, ("variable",)),
    "check": (plot_check, ()),
    "trace": (plot_trace, ("variable",)),
}


def plot_fit(
    fit: Fitted,
    kind: str,
    variable: str | Sequence[str] | None,
    by: str | None,
    groups: str | None,
    ax: Axes | None,
) -> Figure:
    """See `Fit.plot`."""
    if not isinstance(kind, str) or kind not in KINDS:
        raise unknown("kind of plot", kind, KINDS)
    draw, taken = KINDS[kind]
    given = {"variable": variable, "by": by, "groups": groups}
    for name, value in given.items():
        if value is not None and name not in taken:
            kinds = listing(each for each, (_, names) in KINDS.items() if name in names)
            raise InputError(f"plot({kind!r}) takes no {name}, but got {value!r}; {kinds} do.")
    return draw(fit, **{name: given[name] for name in taken}, ax=ax)
