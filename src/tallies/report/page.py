"""The report: its sections gathered, rendered and written."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from tallies.answers import terms
from tallies.answers.check import checks
from tallies.answers.estimates.result import Estimates
from tallies.answers.marginal.overview import overview
from tallies.answers.marginal.scenarios import predictors
from tallies.answers.observations import require_posterior
from tallies.answers.presentation import figure
from tallies.answers.quantity import Asked, words_for
from tallies.answers.words import Labels, Randomised
from tallies.errors import InputError, unknown
from tallies.io.atomic import atomic_write, check_writable
from tallies.plots.style import PALETTE
from tallies.regression import display
from tallies.regression.record import Fitted
from tallies.report import pictures, tables
from tallies.report.call import python_call
from tallies.report.wording import Wording
from tallies.text import harmless
from tallies.version import __version__

MOST_STATISTICS = 10


class ReportRequest(NamedTuple):
    """What a report is asked to say; see `Fit.report`."""

    title: str | None
    effects: Sequence[Estimates | str]
    labels: Labels
    randomised: Randomised
    groups: str | None
    asked: Asked
    command: str | None


def write_report(fit: Fitted, path: str | os.PathLike[str], request: ReportRequest) -> None:
    """See `Fit.report`."""
    require_posterior(fit, "report()")
    write_page("report.html", lambda: _sections(fit, request), path)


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


def _wording(fit: Fitted, request: ReportRequest) -> Wording:
    """All findings use the labels and the declarations that came with any one of them."""
    given, words = request.effects, words_for(fit)
    effects = [given] if isinstance(given, Estimates | str) else list(given)
    for each in effects:
        if isinstance(each, Estimates):
            words = words.joined(each.speaker.words)
        elif not isinstance(each, str):
            raise InputError(
                f"effects holds {each!r}; give a predictor's name, or fit.effect(...)."
            )
        elif each not in predictors(fit):
            raise unknown("predictor", each, predictors(fit))
    words = words.updated(request.labels, request.randomised)
    asked = [each.in_words(words) if isinstance(each, Estimates) else each for each in effects]
    return Wording(fit.design.recipe, overview(fit, request.groups, request.asked, words), asked)


def _sections(fit: Fitted, request: ReportRequest) -> dict[str, Any]:
    wording, check = _wording(fit, request), checks.check(fit, 0)
    words = wording.words
    drawn = list(terms.shapes(fit))
    surprising = check.table["p_value"].rank(method="first") <= MOST_STATISTICS
    return {
        "fit": fit,
        "title": request.title or f"An analysis of {words.name(fit.design.recipe.outcome_name)}",
        "wording": wording,
        "notes": fit.notes,
        "asked": list(pictures.of_estimates(wording.given)),
        "effects": list(pictures.of_effects(fit, wording, request.groups, request.asked)),
        "contrasts": list(tables.contrast_lines(wording.associations)),
        "guide": display.guide(fit),
        "estimates": list(tables.estimate_lines(fit, words)),
        "groups": list(pictures.of_groups(fit, words)),
        "courses": [*terms.trends(fit, words), *(x for y in drawn for x in y.sentences(words))],
        "terms": list(pictures.of_terms(fit, drawn, words)),
        "check": check,
        "check_picture": pictures.of_check(fit, check, words),
        "statistics": check.table[surprising],
        "priors": display.grouped_priors(fit),
        "updates": list(tables.prior_updates(fit)),
        "convergence": tables.convergence(fit),
        "palette": PALETTE,
        "facts": display.facts(fit),
        "command": request.command or python_call(fit),
    }
