"""The figures of a fit, by kind."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.answers.quantity import Asked, words_for
from tallies.answers.words import Labels
from tallies.errors import InputError, listing, unknown
from tallies.plots.effects import plot_effect
from tallies.plots.frequencies import plot_check
from tallies.plots.groups import plot_groups
from tallies.plots.levels import plot_levels
from tallies.plots.parameters import plot_estimates, plot_prior, plot_trace
from tallies.plots.residuals import plot_calibration, plot_residuals
from tallies.plots.terms import plot_forecast, plot_terms
from tallies.regression.record import Fitted

# Each kind's function, and the arguments that it takes besides the fit and the axes.
KINDS: dict[str, tuple[Callable[..., Figure], tuple[str, ...]]] = {
    "estimates": (plot_estimates, ("variable", "words")),
    "prior": (plot_prior, ("variable",)),
    "effect": (plot_effect, ("variable", "by", "groups", "asked", "words")),
    "levels": (plot_levels, ("variable", "by", "groups", "words")),
    "groups": (plot_groups, ("variable", "effect", "asked", "words")),
    "terms": (plot_terms, ("variable", "words")),
    "forecast": (plot_forecast, ("by", "steps", "words")),
    "check": (plot_check, ("words",)),
    "residuals": (plot_residuals, ("variable", "words")),
    "calibration": (plot_calibration, ("asked", "words")),
    "trace": (plot_trace, ("variable",)),
}


def plot_fit(fit: Fitted, kind: str, labels: Labels, ax: Axes | None, **given: Any) -> Figure:
    """See `Fit.plot`."""
    if not isinstance(kind, str) or kind not in KINDS:
        raise unknown("kind of plot", kind, KINDS)
    draw, taken = KINDS[kind]
    for name, value in given.items():
        key = "asked" if name in Asked._fields else name
        if value is not None and key not in taken:
            kinds = listing(each for each, (_, names) in KINDS.items() if key in names)
            raise InputError(f"plot({kind!r}) takes no {name}, but got {value!r}; {kinds} do.")
    given["asked"] = Asked(*(given[name] for name in Asked._fields))
    given["words"] = words_for(fit).updated(labels)
    return draw(fit, **{name: given[name] for name in taken}, ax=ax)
