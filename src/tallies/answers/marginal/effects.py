"""How the average outcome changes with one variable."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallies.answers.estimates.contrasts import check_comparison
from tallies.answers.estimates.result import Estimates
from tallies.answers.marginal import scenarios
from tallies.answers.marginal.grid import Grid
from tallies.answers.marginal.population import population_of
from tallies.answers.quantity import Asked, quantity_for, words_for
from tallies.answers.scope import scope_of
from tallies.answers.words import Labels, Randomised
from tallies.errors import InputError
from tallies.regression.record import Fitted


def effect(
    fit: Fitted,
    variable: str,
    values: Any = None,
    by: str | Sequence[str] | None = None,
    scale: str = "difference",
    groups: str | None = None,
    compare: str = "first",
    asked: Asked | None = None,
    labels: Labels = None,
    randomised: bool | Randomised = None,
) -> Estimates:
    """See `Fit.effect`."""
    recipe, quantity = fit.design.recipe, quantity_for(fit, asked)
    known = scenarios.variable_named(recipe, variable)
    declared = [variable] * randomised if isinstance(randomised, bool) else randomised
    words = words_for(fit).updated(labels, declared)
    population = population_of(fit.design, by, quantity)
    step = None
    if values is None and known.kind == "time":
        raise scenarios.is_a_time(recipe, variable, "Give the times to compare as values=")
    if values is None:
        values = scenarios.compared_values(fit.design, variable, compare)
    if values is None:
        if compare == "mean":
            raise InputError(f'compare="mean" needs values= for {variable!r}, which is a number.')
        step = scenarios.step_of(known)
        settings = scenarios.stepped(recipe, variable, population.table, step)
    else:
        listed = scenarios.values_to_compare(variable, known, values)
        settings = scenarios.set_to({variable: listed})
    check_comparison(compare, scale, len(population.strata), len(settings))

    grid = Grid(fit, quantity, settings, scope_of(recipe, groups, [variable], population.by), words)
    means = grid.estimates(population, f"effect({variable})")
    found = means.compared([len(population.by)], compare, scale)
    if known.kind == "numeric" and not np.isfinite(np.median(found.draws, axis=0)).all():
        raise scenarios.too_far(variable, known)
    return found if step is None else _as_a_step(found, step)


def _as_a_step(found: Estimates, step: float) -> Estimates:
    cells = [
        cell._replace(comparisons=(cell.comparisons[0]._replace(step=step),))
        for cell in found.cells
    ]
    return replace(found, cells=cells, leads=tuple(_as_a_step(each, step) for each in found.leads))
