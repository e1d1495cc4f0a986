"""Each group's own rate, or its own effect of a predictor, for a forest plot."""

from collections.abc import Sequence

from tallies.answers.estimates.result import Estimates
from tallies.answers.marginal import scenarios
from tallies.answers.marginal.effects import effect
from tallies.answers.marginal.grid import Grid
from tallies.answers.marginal.population import population_of
from tallies.answers.quantity import Asked, quantity_for, words_for
from tallies.answers.scope import scope_of
from tallies.errors import InputError, listing
from tallies.regression.record import Fitted


def in_each_group(
    fit: Fitted, factors: Sequence[str], variable: str | None, asked: Asked
) -> Estimates:
    """The average over each group's own rows, for the only one of the `factors`."""
    if len(factors) > 1:
        raise InputError(f"Name the grouping factor to draw, one of {listing(factors)}.")
    recipe, quantity = fit.design.recipe, quantity_for(fit, asked)
    parts = recipe.groupings[factors[0]].parts
    columns = [name for part in parts for name in part.expression.names]
    if variable is not None:
        return effect(fit, variable, by=columns, groups="own", asked=asked)
    grid = Grid(fit, quantity, scenarios.set_to({}), scope_of(recipe, "own"), words_for(fit))
    return grid.estimates(population_of(fit.design, columns, quantity))
