"""The average prediction, overall and along one variable, beside what was observed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.breakdown import binned
from tallies.answers.estimates.result import BAND
from tallies.answers.intervals import band, thinned
from tallies.answers.marginal import scenarios
from tallies.answers.marginal.grid import Grid
from tallies.answers.marginal.means import means
from tallies.answers.marginal.population import Population, coded, population_of
from tallies.answers.quantity import Quantity, quantity_for, words_for
from tallies.answers.scope import scope_of
from tallies.answers.words import Words
from tallies.arrays import Floats, Integers
from tallies.design import Design, Recipe
from tallies.families.supports.labels import level_values
from tallies.families.supports.scales import in_standard_order
from tallies.parallel.threads import one_blas_thread
from tallies.regression.record import Fitted

GRID = 25
# Enough for a picture: with more of either, no line would move visibly.
CURVE_ROWS, CURVE_DRAWS = 400, 1000
LOGS = (np.log, np.log2, np.log10)


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean along one variable, averaged over the observed rows.

    Both tables have the columns `value`, then `by` if it was given, then `level` for ratings.

    Attributes:
        variable: The variable's name.
        quantity: What the mean is, in words.
        whom: The groups that the model's means describe. Empty for a model without groups.
        numeric: Whether the values are points on a continuous axis.
        predicted: The `median`, `lower` and `upper` with every row set to the value.
        observed: The `mean` of the rows at or near the value, and their `size` in observations
            or trials.
        words: What the columns are called.
        bounded: Whether the mean is a probability or a share.
        logged: Whether the model reads the variable through its logarithm.
        ordered_by: Whether the values of `by` run from low to high.

    Counts in both are scaled to the average exposure of all rows, so that the values of `by`
    can be compared, unless the exposure is itself the variable or `by`.
    """

    variable: str
    quantity: str
    whom: str
    numeric: bool
    predicted: pd.DataFrame
    observed: pd.DataFrame
    words: Words
    bounded: bool
    logged: bool
    ordered_by: bool

    @property
    def title(self) -> str:
        return self.words.title(self.variable)


@one_blas_thread()
def effect_curve(
    fit: Fitted,
    variable: str,
    by: str | None = None,
    groups: str | None = None,
    quantity: Quantity | None = None,
    words: Words | None = None,
) -> Curve:
    """The mean at each level of a variable, or along its range, with the binned data."""
    design, recipe = fit.design, fit.design.recipe
    quantity, words = quantity or quantity_for(fit), words or words_for(fit)
    known = scenarios.variable_named(recipe, variable)
    if known.kind == "time":
        raise scenarios.is_a_time(recipe, variable, 'See its course with plot("forecast")')
    population = population_of(design, by, quantity)
    natural = scenarios.natural_values(design, variable)
    logged = not natural and _is_logged(recipe, variable)
    bends = any(variable in term.subject.names for term in recipe.terms)
    count = 3 * GRID if bends else GRID
    ends = known.low, known.high
    values = (
        natural or (np.geomspace(*ends, count) if logged else np.linspace(*ends, count)).tolist()
    )
    settings = scenarios.set_to({variable: values})
    grid = Grid(fit, quantity, settings, scope_of(recipe, groups, [variable], population.by), words)
    parameters = thinned(quantity.needed(fit.parameters), CURVE_DRAWS)
    averages = grid.exactly(parameters, grid.sample(population, CURVE_ROWS))
    found = grid.labelled(averages, population, "means")
    predicted = _frame(quantity, population, values)
    predicted[BAND] = band(found.draws.T).T

    codes, distinct = coded(design, population.table, variable)
    bins, centres = codes, distinct
    if not natural:
        bins, middles = binned(
            codes, np.log(distinct) if logged else np.array(distinct), population.weights
        )
        centres = (np.exp(middles) if logged else middles).tolist()
    exposed = _has_exposure(fit, quantity) and variable not in recipe.offset_names
    mean, size = _observed(fit, quantity, population, bins, len(centres), exposed)
    observed = _frame(quantity, population, centres).assign(mean=mean, size=size)
    if by and exposed and by not in recipe.offset_names:
        _, usual, overall = _exposures(fit, population)
        for frame, columns in ((predicted, BAND), (observed, ["mean"])):
            frame[columns] *= np.repeat(overall / usual, len(frame) // len(usual))[:, None]
    return Curve(
        variable,
        found.quantity,
        found.whom,
        natural is None,
        predicted,
        observed[np.isfinite(mean)].reset_index(drop=True),
        words,
        quantity.measure.bounded,
        logged,
        by is not None and _has_order(design, by),
    )


def average_prediction(fit: Fitted, groups: str | None = None) -> pd.DataFrame:
    """The mean over the observed rows, or each level's share: its band and the `observed` one."""
    quantity, population = quantity_for(fit), population_of(fit.design, None)
    observed, _ = _observed(fit, quantity, population, population.stratum, 1, per_exposure=False)
    return means(fit, groups=groups).summary()[BAND].assign(observed=observed)


def _is_logged(recipe: Recipe, name: str) -> bool:
    """Whether the formula reads a positive number through its logarithm."""
    parts = (part for factor in recipe.model.factors for part in factor.expression.walk())
    logs = (part for part in parts if getattr(part, "function", None) in LOGS)
    return recipe.variables[name].low > 0 and any(part.names == [name] for part in logs)


def _has_order(design: Design, name: str) -> bool:
    if (variable := design.recipe.variables.get(name)) is None:
        return False  # a calendar, which goes round
    if variable.kind == "numeric":
        return not variable.two_valued
    return design.table.columns[name].kind == "ordered" or bool(in_standard_order(variable.levels))


def _frame(quantity: Quantity, population: Population, values: Sequence[Any]) -> pd.DataFrame:
    """A row for each stratum, value and level, in that order."""
    levels = quantity.levels
    last = [(level,) for level in level_values(levels).tolist()] if levels else [()]
    keys = [(value, *at, *level) for at, value, level in product(population.strata, values, last)]
    names = ["value", *("by" for _ in population.by), *(["level"] if levels else [])]
    return pd.DataFrame(keys, columns=names)


def _observed(
    fit: Fitted,
    quantity: Quantity,
    population: Population,
    bins: Integers,
    count: int,
    per_exposure: bool,
) -> tuple[Floats, Floats]:
    """The observed mean and the size, for each stratum, bin and level."""
    shown = quantity.observed(fit.design.rows[population.merged])
    columns = np.full((1, len(population)), np.nan) if shown is None else np.atleast_2d(shown.T)
    cell, cells = population.stratum * count + bins, count * len(population.strata)
    size = base = np.bincount(cell, population.weights, cells)
    totals = np.array([np.bincount(cell, population.weights * each, cells) for each in columns])
    if per_exposure:
        exposure, usual, _ = _exposures(fit, population)
        base = np.bincount(cell, exposure / usual[population.stratum], cells)
    return (totals / np.where(base > 0, base, np.nan)).T.ravel(), size.repeat(len(columns)) * 1.0


def _has_exposure(fit: Fitted, quantity: Quantity) -> bool:
    """Whether the quantity is in proportion to an exposure."""
    exposed = fit.design.rows.offset is not None and fit.family.support.has_exposure
    return exposed and fit.family.follows_exposure and type(quantity) is Quantity


def _exposures(fit: Fitted, population: Population) -> tuple[Floats, Floats, float]:
    """Each row's total exposure, and the average one in each stratum and overall."""
    offset, weights = np.asarray(fit.design.rows.offset)[population.merged], population.weights
    exposure = weights * np.exp(offset)
    usual = np.bincount(population.stratum, exposure) / np.bincount(population.stratum, weights)
    return exposure, usual, exposure.sum() / weights.sum()
