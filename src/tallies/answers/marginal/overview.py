"""A fit's main results on the outcome's scale, chosen without being asked for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from tallies.answers.marginal import scenarios
from tallies.answers.marginal.averaging import Averages
from tallies.answers.marginal.population import Population, population_of
from tallies.answers.one_at_a_time import band, thinned
from tallies.answers.scope import Scope, scope_of
from tallies.arrays import Floats
from tallies.design import Variable
from tallies.regression.parameters import linear_predictors
from tallies.regression.record import Fitted

LOW, HIGH = 0.1, 0.9
CELLS, FEWEST_ROWS, MOST_ROWS, FIRST_SAMPLE = 10**8, 400, 20_000, 200_000
FEW_DRAWS, ENOUGH_DRAWS = 50, 2000
SPREAD_ROWS, SPREAD_DRAWS = 200, 1000
MOST_PARTNER_LEVELS = 4


class Contrast(NamedTuple):
    """The average with a variable at `start` and at `end`, and the band of its `change`."""

    start: Any
    end: Any
    before: float
    after: float
    change: Floats

    def is_clear(self, among: int = 1) -> bool:
        """Whether the interval lies on one side of zero, once widened for `among` comparisons."""
        median, *ends = self.change
        lower, upper = median + (ends - median) * ndtri(0.025 / among) / ndtri(0.025)
        return bool(lower > 0 or upper < 0)


class Association(NamedTuple):
    """One predictor's contrasts, a variable of few levels that it interacts with, and whom for."""

    variable: str
    contrasts: tuple[Contrast, ...]
    partner: str | None
    scope: Scope

    @property
    def leading(self) -> Contrast:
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
    """Averages over the observed rows, each as a band: the median and the 95% interval.

    Attributes:
        threshold: For ratings, the level whose probability, with those above it, is averaged.
            It is the one that splits the observed ratings most evenly. None for other outcomes.
        average: The average with every row as it is.
        scope: Whom that average describes.
        associations: The predictors, strongest first.
        spreads: How much the groups differ, for each factor whose intercept varies.
        sampled: Whether a sample of the rows stood in for all of them.
    """

    threshold: str | None
    average: Floats
    scope: Scope
    associations: tuple[Association, ...]
    spreads: tuple[Spread, ...]
    sampled: bool


def overview(fit: Fitted, groups: str | None = None) -> Overview:
    """Each level against the first, and each number's 90th percentile against its 10th."""
    fit = replace(fit, parameters=thinned(fit.parameters, ENOUGH_DRAWS))
    recipe = fit.design.recipe
    everyone = population_of(fit.design, None)
    as_observed = Averages(fit, [lambda table: table], scope_of(recipe, groups))
    many = as_observed.sample(everyone, FIRST_SAMPLE)
    values = {name: _values(fit, name, many) for name in scenarios.predictors(fit)}
    size = _affordable_rows(fit, sum(map(len, values.values())))
    population = as_observed.sample(many, size)
    cut = _even_cut(fit)

    associations = []
    for name, points in values.items():
        scope = scope_of(recipe, groups, name)
        averages = Averages(fit, [scenarios.set_to(name, each).scenario for each in points], scope)
        means = averages.over(averages.sample(many, size))[:, :, 0, cut:].sum(axis=-1).T
        if (means != means[0]).any():
            contrasts = _contrasts(points, means, recipe.variables[name].kind == "numeric")
            associations.append(Association(name, contrasts, _partner(fit, name), scope))
    return Overview(
        recipe.levels[cut] if recipe.levels else None,
        band(as_observed.over(population)[:, 0, 0, cut:].sum(axis=-1)),
        as_observed.scope,
        tuple(sorted(associations, key=_strength, reverse=True)),
        tuple(_spreads(fit, as_observed.sample(population, SPREAD_ROWS), cut)),
        len(population) < len(everyone) or fit.design.table.is_sample,
    )


def _strength(association: Association) -> tuple[bool, float]:
    return association.is_clear, abs(association.leading.change[0])


def _affordable_rows(fit: Fitted, scenario_count: int) -> int:
    """As many as make `CELLS` predictions; more of a large table, whose intervals are narrow.

    Without group effects those come cheaply, as `Averages.over` needs few draws on them.
    """
    cells = CELLS // (scenario_count + 1) // len(fit.design.recipe.levels or [0])
    wanted = 0 if fit.parameters.effects else min(len(fit.design.rows) // 5, cells // FEW_DRAWS)
    return int(np.clip(max(cells // len(fit.parameters), wanted), FEWEST_ROWS, MOST_ROWS))


def _even_cut(fit: Fitted) -> int:
    """The first of the levels that are added up. Other outcomes have just one."""
    levels, rows = fit.design.recipe.levels, fit.design.rows
    if not levels:
        return 0
    below = np.bincount(rows.outcome.astype(int), rows.weights, len(levels)).cumsum()
    return 1 + int(np.abs(below[:-1] - below[-1] / 2).argmin())


def _values(fit: Fitted, name: str, population: Population) -> list[Any]:
    """A variable's levels; or round numbers near its low percentile, median and high one."""
    variable = fit.design.recipe.variables[name]
    if natural := scenarios.natural_values(variable):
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


def _contrasts(points: Sequence[Any], means: Floats, numeric: bool) -> tuple[Contrast, ...]:
    """Levels against the first; a number from end to end, or in two steps if it turns between."""

    def between(start: int, end: int) -> Contrast:
        before, after = np.median(means[[start, end]], axis=1)
        return Contrast(points[start], points[end], before, after, band(means[end] - means[start]))

    if not numeric or len(points) == 2:
        return tuple(between(0, end) for end in range(1, len(points)))
    first, second = between(0, 1), between(1, 2)
    return (first, second) if first.change[0] * second.change[0] < 0 else (between(0, 2),)


def _partner(fit: Fitted, name: str) -> str | None:
    recipe = fit.design.recipe
    for term in recipe.model.predictors["mean"]:
        names = [each for factor in term for each in factor.expression.names]
        for other in names if name in names else ():
            levels = scenarios.natural_values(recipe.variables[other])
            if other != name and levels and len(levels) <= MOST_PARTNER_LEVELS:
                return other
    return None


def _spreads(fit: Fitted, population: Population, cut: int) -> Iterator[Spread]:
    """Every row is put in a low and in a high group of one factor, and kept in its others.

    Groups are ranked by their mean effect on the rows. A group at normal score z has the effects
    that are expected given that mean, which matters where slopes vary too.
    """
    terms = fit.design.recipe.groups
    parameters = thinned(fit.parameters, SPREAD_DRAWS)
    rows = fit.design.rows[population.merged]
    shares = population.weights / population.weights.sum()
    for factor in dict.fromkeys(term.factor for term in terms if term.columns.has_intercept):
        own = [
            at for at, term in enumerate(terms) if term.factor == factor and "mean" in term.loadings
        ]
        others = [at for at in range(len(terms)) if at not in own]
        linear = linear_predictors(
            replace(parameters, effects=tuple(parameters.effects[at] for at in others)),
            replace(rows, groups=tuple(rows.groups[at] for at in others)),
        )
        loadings = np.hstack([parameters.factors[at].mT @ rows.groups[at].matrix for at in own])
        direction = loadings @ shares
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        step = np.einsum("dc,dcr->dr", direction, loadings)
        shifted = (linear._replace(mean=linear.mean + z * step) for z in ndtri([LOW, HIGH]))
        means = (np.atleast_3d(fit.family.mean(each))[..., cut:].sum(axis=-1) for each in shifted)
        yield Spread(factor, *(band(mean @ shares) for mean in means))
