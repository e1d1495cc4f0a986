"""The average prediction, overall and along one variable, beside what was observed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.cells import binned
from tallies.answers.marginal import scenarios
from tallies.answers.marginal.averaging import Averages
from tallies.answers.marginal.population import Population, coded, population_of
from tallies.answers.observations import level_values
from tallies.answers.one_at_a_time import band, thinned
from tallies.answers.presentation import quantity_of
from tallies.answers.scope import scope_of
from tallies.arrays import Floats, Integers
from tallies.parallel.threads import one_blas_thread
from tallies.regression.record import Fitted

GRID = 25
# Enough for a picture: with more of either, no line would move visibly.
CURVE_ROWS, CURVE_DRAWS = 400, 1000
BAND = ["median", "lower", "upper"]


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

    Counts in both are scaled to the average exposure of all rows, so that the values of `by`
    can be compared, unless the exposure is itself the variable or `by`.
    """

    variable: str
    quantity: str
    whom: str
    numeric: bool
    predicted: pd.DataFrame
    observed: pd.DataFrame


@one_blas_thread()
def effect_curve(
    fit: Fitted, variable: str, by: str | None = None, groups: str | None = None
) -> Curve:
    """The mean at each level of a variable, or along its range, with the binned data."""
    recipe = fit.design.recipe
    known = scenarios.variable_named(recipe, variable)
    population = population_of(fit.design, by)
    natural = scenarios.natural_values(known)
    values = natural or np.linspace(known.low, known.high, GRID).tolist()
    scope = scope_of(recipe, groups, variable, population.by)
    averages = Averages(fit, [scenarios.set_to(variable, each).scenario for each in values], scope)
    parameters = thinned(fit.parameters, CURVE_DRAWS)
    means = averages.exactly(parameters, averages.sample(population, CURVE_ROWS))
    predicted = _frame(fit, population, values).assign(**_band(means))

    codes, distinct = coded(fit.design, population.table, variable)
    bins, centres = codes, distinct
    if not natural:
        bins, middles = binned(codes, np.array(distinct), population.weights)
        centres = middles.tolist()
    mean, size = _observed(fit, population, bins, len(centres), variable not in recipe.offset_names)
    observed = _frame(fit, population, centres).assign(mean=mean, size=size)
    if by and _has_exposure(fit) and {variable, by}.isdisjoint(recipe.offset_names):
        _, usual, overall = _exposures(fit, population)
        for frame, columns in ((predicted, BAND), (observed, ["mean"])):
            frame[columns] *= np.resize(overall / usual, len(frame))[:, None]
    observed = observed[size > 0].reset_index(drop=True)
    return Curve(variable, quantity_of(recipe), scope.whom, natural is None, predicted, observed)


def average_prediction(fit: Fitted, groups: str | None = None) -> pd.DataFrame:
    """The mean over the observed rows, or each level's share: its band and the `observed` one."""
    recipe = fit.design.recipe
    population = population_of(fit.design, None)
    means = Averages(fit, [lambda table: table], scope_of(recipe, groups)).over(population)
    observed, _ = _observed(fit, population, population.stratum, 1, per_exposure=False)
    index = pd.Index(
        recipe.levels or [recipe.outcome_name], name="level" if recipe.levels else None
    )
    return pd.DataFrame(_band(means) | {"observed": observed}, index)


def _band(means: Floats) -> dict[str, Floats]:
    return dict(zip(BAND, band(means.reshape(len(means), -1).T), strict=True))


def _frame(fit: Fitted, population: Population, values: Sequence[Any]) -> pd.DataFrame:
    """A row for each value, stratum and level, in that order."""
    levels = fit.design.recipe.levels
    last = [(level,) for level in level_values(levels).tolist()] if levels else [()]
    keys = [(value, *at, *level) for value, at, level in product(values, population.strata, last)]
    names = ["value", *("by" for _ in population.by), *(["level"] if levels else [])]
    return pd.DataFrame(keys, columns=names)


def _observed(
    fit: Fitted, population: Population, bins: Integers, count: int, per_exposure: bool
) -> tuple[Floats, Floats]:
    """The observed mean and the size, for each bin, stratum and level."""
    rows = fit.design.rows[population.merged]
    levels = len(fit.design.recipe.levels or ())
    cell, cells = bins * len(population.strata) + population.stratum, count * len(population.strata)
    size = base = np.bincount(cell, population.weights, cells)
    if levels:
        totals = np.bincount(cell * levels + rows.outcome.astype(int), rows.weights, cells * levels)
        size = base = size.repeat(levels)
    else:
        totals = np.bincount(cell, rows.weights * rows.outcome, cells)
    if per_exposure and _has_exposure(fit):
        exposure, usual, _ = _exposures(fit, population)
        base = np.bincount(cell, exposure / usual[population.stratum], cells)
    return totals / np.where(base > 0, base, np.nan), size.astype(float)


def _has_exposure(fit: Fitted) -> bool:
    return fit.design.rows.offset is not None and fit.family.support.has_exposure


def _exposures(fit: Fitted, population: Population) -> tuple[Floats, Floats, float]:
    """Each row's total exposure, and the average one in each stratum and overall."""
    offset, weights = np.asarray(fit.design.rows.offset)[population.merged], population.weights
    exposure = weights * np.exp(offset)
    usual = np.bincount(population.stratum, exposure) / np.bincount(population.stratum, weights)
    return exposure, usual, exposure.sum() / weights.sum()
