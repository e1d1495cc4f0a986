"""A fit's main results on the outcome's scale, chosen without being asked for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from tallies.answers import linear
from tallies.answers.estimates.contrasts import Cell
from tallies.answers.estimates.result import BAND, Estimates
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.intervals import band, thinned
from tallies.answers.marginal import scenarios
from tallies.answers.marginal.grid import Grid
from tallies.answers.marginal.population import Population, population_of
from tallies.answers.quantity import Asked, Quantity, leading, words_for
from tallies.answers.scope import Scope, scope_of
from tallies.answers.words import Words
from tallies.arrays import Floats
from tallies.design import Rows, Variable
from tallies.formula.dates import settable_names
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

LOW, HIGH = 0.1, 0.9
CELLS, FEWEST_ROWS, MOST_ROWS, FIRST_SAMPLE = 10**8, 400, 20_000, 200_000
FEW_DRAWS, ENOUGH_DRAWS = 50, 2000
SPREAD_ROWS, SPREAD_DRAWS = 200, 1000
MOST_PARTNER_LEVELS, MOST_INTERACTIONS = 4, 6


class Estimate(NamedTuple):
    """One cell, its median and 95% interval, and the medians that it compares, if any."""

    cell: Cell
    band: Floats
    ends: tuple[float, ...] = ()

    @property
    def change(self) -> Floats:
        """The band, less what stands for no change."""
        return self.band - any(each.scale != "difference" for each in self.cell.comparisons[-1:])

    def is_clear(self, among: int = 1) -> bool:
        """Whether the interval lies on one side of zero, once widened for `among` comparisons."""
        median, *ends = self.change
        lower, upper = median + (ends - median) * ndtri(0.025 / among) / ndtri(0.025)
        return bool(lower > 0 or upper < 0)


class Association(NamedTuple):
    """One predictor's contrasts, and how to word them.

    Attributes:
        partner: A variable of few levels that it interacts with.
        split: The leading contrast at each value of a variable with which it clearly varies.
    """

    variable: str
    contrasts: tuple[Estimate, ...]
    speaker: Speaker
    partner: str | None = None
    split: tuple[Estimate, ...] = ()

    @property
    def leading(self) -> Estimate:
        """The largest of the clear contrasts, or of all if none is."""
        among = len(self.contrasts)
        return max(self.contrasts, key=lambda each: (each.is_clear(among), abs(each.change[0])))

    @property
    def is_clear(self) -> bool:
        """Whether any contrast is clear, allowing for their number."""
        return self.leading.is_clear(len(self.contrasts))


class Spread(NamedTuple):
    """The bands of the average in a group at the 10th and the 90th percentile of `factor`."""

    factor: str
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Overview:
    """Averages over the observed rows.

    Attributes:
        average: The average with every row as it is.
        associations: The predictors, strongest first.
        spreads: How much the groups differ, for each factor whose intercept varies.
        sampled: Whether a sample of the rows stood in for all of them.
    """

    average: Estimates
    associations: tuple[Association, ...]
    spreads: tuple[Spread, ...]
    sampled: bool


def one_by_one(found: Estimates) -> tuple[Estimate, ...]:
    bands = found.summary()[BAND].to_numpy()
    first = found.source if len(found.cells[0].comparisons) == 1 else None
    medians = np.median(first.draws, axis=0) if first else np.empty(0)
    return tuple(
        Estimate(cell, each, tuple(medians[list(cell.sides)]) if first else ())
        for cell, each in zip(found.cells, bands, strict=True)
    )


def overview(
    fit: Fitted, groups: str | None = None, asked: Asked | None = None, words: Words | None = None
) -> Overview:
    """Each level against the first, and each number's 90th percentile against its 10th."""
    fit = replace(fit, parameters=thinned(fit.parameters, ENOUGH_DRAWS))
    recipe, quantity = fit.design.recipe, leading(fit, asked or Asked())
    everyone = population_of(fit.design, None, quantity)
    scope, words = scope_of(recipe, groups), words or words_for(fit)
    as_observed = Grid(fit, quantity, scenarios.set_to({}), scope, words)
    many = as_observed.sample(everyone, FIRST_SAMPLE)
    values = {name: _values(fit, name, many) for name in scenarios.predictors(fit)}
    size = _affordable_rows(fit, sum(map(len, values.values())))

    def means(**points: Sequence[Any]) -> Estimates:
        scope = scope_of(recipe, groups, list(points)[-1:])
        grid = Grid(fit, quantity, scenarios.set_to(points), scope, words)
        rows = grid.sample(many, size)
        return grid.labelled(grid.over(rows), rows, "means")

    associations = []
    for name, points in values.items():
        found = means(**{name: points})
        by_value = found.draws.reshape(len(found.draws), len(points), -1)
        if (by_value != by_value[:, :1]).any():
            contrasts = _contrasts(found, recipe.settable[name].kind == "numeric")
            few = (
                each for each in _partners(fit, name) if scenarios.natural_values(fit.design, each)
            )
            associations.append(Association(name, contrasts, found.speaker, next(few, None)))
    associations.sort(key=_strength, reverse=True)
    for at, each in enumerate(associations[:MOST_INTERACTIONS]):
        cell = each.leading.cell
        ends = [*cell.comparisons[0].start, *cell.comparisons[0].end]
        for other in _partners(fit, each.variable):
            changes = means(**{other: values[other], each.variable: ends}).contrast(within=other)
            if split := _clear_split(changes, cell.level):
                associations[at] = each._replace(split=split)
                break
    population = as_observed.sample(many, size)
    return Overview(
        means(),
        tuple(associations),
        tuple(_spreads(fit, quantity, as_observed.sample(population, SPREAD_ROWS))),
        len(population) < len(everyone) or fit.design.table.is_sample,
    )


def _strength(association: Association) -> tuple[bool, float]:
    return association.is_clear, abs(association.leading.change[0])


def _affordable_rows(fit: Fitted, scenario_count: int) -> int:
    """As many as make `CELLS` predictions; more of a large table, whose intervals are narrow.

    Without group effects those come cheaply, as `Averages.over` needs few draws on them.
    """
    cells = CELLS // (scenario_count + 1) // len(fit.design.recipe.levels or [0])
    is_cheap = not (fit.parameters.effects or fit.parameters.terms)
    wanted = min(len(fit.design.rows) // 5, cells // FEW_DRAWS) if is_cheap else 0
    return int(np.clip(max(cells // len(fit.parameters), wanted), FEWEST_ROWS, MOST_ROWS))


def _values(fit: Fitted, name: str, population: Population) -> list[Any]:
    """A variable's levels; or round numbers near its low percentile, median and high one."""
    variable = fit.design.recipe.settable[name]
    if natural := scenarios.natural_values(fit.design, name):
        return natural
    numbers, weights = population.table.numbers(name), population.weights
    points = np.unique(
        np.quantile(numbers, [LOW, 0.5, HIGH], weights=weights, method="inverted_cdf")
    )
    if len(points) == 1:
        return list(dict.fromkeys([variable.low, variable.high]))
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(gaps[:-1], gaps[1:])
    return [_round(*each, variable) for each in zip(points.tolist(), nearest, strict=True)]


def _round(point: float, gap: float, variable: Variable) -> float:
    """To two digits of the gap to the next point, or to as many as keep it in the data's range."""
    candidates = (round(point, places) for places in count(1 - math.floor(math.log10(gap))))
    return next(each for each in candidates if variable.low <= each <= variable.high) + 0.0


def _contrasts(means: Estimates, numeric: bool) -> tuple[Estimate, ...]:
    """Levels against the first; a number from end to end, or in two steps if it turns between."""
    levels = len({cell.level for cell in means.cells})
    if not numeric:
        return one_by_one(means.contrast())
    steps = one_by_one(means.contrast("previous"))
    if len(steps) == 2 and levels == 1 and steps[0].change[0] * steps[1].change[0] < 0:
        return steps
    return one_by_one(means.contrast())[-levels:]


def _partners(fit: Fitted, name: str) -> Iterator[str]:
    """The variables that it interacts with: numbers, and factors of few levels."""
    recipe, known = fit.design.recipe, scenarios.predictors(fit)
    terms = (
        [each for factor in term for each in settable_names(factor.expression)]
        for term in recipe.model.predictors["mean"]
    )
    for other in dict.fromkeys(each for names in terms if name in names for each in names):
        few = len(recipe.settable[other].levels) <= MOST_PARTNER_LEVELS
        if other != name and other in known and few:
            yield other


def _clear_split(changes: Estimates, level: Any) -> tuple[Estimate, ...]:
    """The changes at one level of the outcome, if any two of them clearly differ."""
    own = tuple(each for each in one_by_one(changes) if each.cell.level == level)
    if len(own) < 2:
        return ()
    gaps = [each for each in one_by_one(changes.contrast("pairs")) if each.cell.level == level]
    return own if any(each.is_clear(len(gaps)) for each in gaps) else ()


def _spreads(fit: Fitted, quantity: Quantity, population: Population) -> Iterator[Spread]:
    """Every row is put in a low and in a high group of one factor, and kept in its others.

    Groups are ranked by their mean effect on the rows. A group at normal score z has the effects
    that are expected given that mean, which matters where slopes vary too.
    """
    recipe = fit.design.recipe
    parameters = thinned(fit.parameters, SPREAD_DRAWS)
    rows = fit.design.rows[population.merged]
    shares = population.weights / population.weights.sum()
    factors = dict.fromkeys(term.factor for term in recipe.groups)
    varying = dict.fromkeys(
        term.factor for term in recipe.groups if "Intercept" in term.columns.names
    )
    for factor in () if quantity.levels else varying:
        others = Scope({each: "typical" if each == factor else "own" for each in factors})
        alone = Scope({each: "own" if each == factor else "typical" for each in factors})
        centre = linear.in_own_groups(parameters, others.applied(recipe, rows), 0)
        step = _expected_effects(parameters, alone.applied(recipe, rows), shares)
        shifted = (centre._replace(mean=centre.mean + z * step) for z in ndtri([LOW, HIGH]))
        if step.any():
            yield Spread(factor, *(band(quantity.on(rows).mean(each) @ shares) for each in shifted))


def _expected_effects(parameters: Parameters, rows: Rows, shares: Floats) -> Floats:
    """Each row's covariance with the rows' mean effect, over that mean's sd, (draw, row)."""

    def variance(own: float, mean: float) -> Floats:
        groups = tuple(
            replace(each, matrix=own * each.matrix + mean * (each.matrix @ shares)[:, None])
            for each in rows.groups
        )
        return linear.group_variance(parameters, replace(rows, groups=groups))

    return (variance(1, 1) - variance(1, -1)) / (4 * np.sqrt(variance(0, 1)).clip(1e-300))
