"""The average outcome at each combination of some variables' values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tallies.answers.estimates.contrasts import MAX_CELLS
from tallies.answers.estimates.result import Estimates
from tallies.answers.marginal import scenarios
from tallies.answers.marginal.grid import Grid
from tallies.answers.marginal.population import Population, balanced, coded, population_of
from tallies.answers.presentation import in_a_row, names_in
from tallies.answers.quantity import Asked, quantity_for, words_for
from tallies.answers.scope import scope_of
from tallies.answers.words import Labels, Randomised
from tallies.errors import InputError, unknown
from tallies.regression.record import Fitted

OVER = ("rows", "balanced")
MOST_NUMBERS = 50  # a number with more distinct values is a scale, not a set of doses


def means(
    fit: Fitted,
    by: str | Sequence[str] | None = None,
    at: Mapping[str, Any] | None = None,
    over: str = "rows",
    groups: str | None = None,
    asked: Asked | None = None,
    labels: Labels = None,
    randomised: Randomised = None,
) -> Estimates:
    """See `Fit.means`."""
    if over not in list(OVER):
        raise unknown("choice for over", over, OVER)
    if at is not None and not isinstance(at, Mapping):
        raise InputError(f'at is {at!r}; give a dict, such as {{"age": [30, 60]}}.')
    recipe, quantity = fit.design.recipe, quantity_for(fit, asked)
    words = words_for(fit).updated(labels, randomised)
    population = population_of(fit.design, None, quantity)
    given = {name: _listed(fit, name, values) for name, values in (at or {}).items()}
    names = list(dict.fromkeys([*names_in(by), *(n for n in given if len(given[n]) > 1)]))
    values = {
        name: given.pop(name) if name in given else _own_values(fit, population, name)
        for name in names
    }
    if (count := math.prod(map(len, values.values()))) > MAX_CELLS:
        raise InputError(
            f"That would be {count:,} means; the limit is {MAX_CELLS:,}. Choose some values with "
            "at=, or use fewer variables."
        )
    held = {name: value for name, (value,) in given.items()}
    scope = scope_of(recipe, groups, names, [*names, *held])
    notes = []
    if over == "balanced":
        if quantity.needs_trials and np.ptp(fit.design.rows.trials):
            raise InputError('This depends on the trials, which differ by row. Use over="rows".')
        population = balanced(fit.design, population, [*names, *held], scope.has_own)
        notes.append("Other factors' levels count equally, and other numbers are at their means.")
    if held:
        states = in_a_row([words.state(name, value) for name, value in held.items()])
        notes.append(f"In every row, {states}.")
    grid = Grid(fit, quantity, scenarios.set_to(values, held), scope, words)
    return grid.estimates(population, f"means({', '.join(names)})").noted(*notes)


def _listed(fit: Fitted, name: str, values: Any) -> list[Any]:
    variable = scenarios.variable_named(fit.design.recipe, name)
    many = isinstance(values, Iterable) and not isinstance(values, str)
    listed = scenarios.checked_values(name, variable, values if many else [values], "at")
    if not listed:
        raise InputError(f"at has no value for {name!r}. Give one, or a list.")
    return list(dict.fromkeys(listed))


def _own_values(fit: Fitted, population: Population, name: str) -> Sequence[Any]:
    variable = scenarios.variable_named(fit.design.recipe, name)
    if variable.kind not in ("numeric", "time"):
        return scenarios.natural_values(fit.design, name) or ()
    values = coded(fit.design, population.table, name)[1]
    if variable.kind == "numeric" and len(values) > MOST_NUMBERS:
        raise InputError(
            f"{name!r} has {len(values):,} values. Say which to use, as in "
            f"at={{{name!r}: [{variable.low:g}, {variable.high:g}]}}."
        )
    return values
