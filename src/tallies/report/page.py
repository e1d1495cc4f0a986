"""The report: its sections gathered, rendered and written."""

import os
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tallies import __version__
from tallies.answers.check import checks
from tallies.answers.marginal.overview import overview
from tallies.answers.observations import require_posterior
from tallies.answers.presentation import figure
from tallies.io.atomic import atomic_write, check_writable
from tallies.plots.style import PALETTE
from tallies.regression import display
from tallies.regression.record import Fitted
from tallies.report import pictures, tables
from tallies.report.call import python_call
from tallies.report.wording import Wording
from tallies.text import harmless

MOST_STATISTICS = 10


def write_report(
    fit: Fitted, path: str | os.PathLike[str], command: str | None, groups: str | None
) -> None:
    """See `Fit.report`."""
    require_posterior(fit, "report()")
    write_page("report.html", lambda: _sections(fit, command, groups), path)


def write_page(
    template: str, sections: Callable[[], dict[str, Any]], path: str | os.PathLike[str]
) -> None:
    """Fill a template with what `sections` makes, which may draw pictures."""
    check_writable(path)
    with pictures.own_settings():
        page = _environment().get_template(template).render(sections(), version=__version__)
    with atomic_write(path) as file:
        file.write(harmless(page).encode())


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tallies.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "whole": "{:,.12g}".format}
    return environment


def _sections(fit: Fitted, command: str | None, groups: str | None) -> dict[str, Any]:
    wording, check = Wording(fit.design.recipe, overview(fit, groups)), checks.check(fit, 0)
    associations = wording.overview.associations
    surprising = check.table["p_value"].rank(method="first") <= MOST_STATISTICS
    return {
        "fit": fit,
        "wording": wording,
        "notes": fit.notes,
        "effects": list(pictures.of_effects(fit, associations, groups)),
        "contrasts": list(tables.contrast_lines(wording)) if associations else [],
        "guide": display.guide(fit),
        "estimates": list(tables.estimate_lines(fit)),
        "groups": list(pictures.of_groups(fit)),
        "check": check,
        "check_picture": pictures.of_check(fit, check),
        "statistics": check.table[surprising],
        "priors": display.grouped_priors(fit),
        "updates": list(tables.prior_updates(fit)),
        "convergence": tables.convergence(fit),
        "palette": PALETTE,
        "facts": display.facts(fit),
        "command": command or python_call(fit),
    }
