"""How the average outcome changes with one variable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.marginal import scenarios
from tallies.answers.marginal.averaging import Averages
from tallies.answers.marginal.population import population_of
from tallies.answers.observations import level_values
from tallies.answers.predict.extrapolation import far_outside
from tallies.answers.presentation import (
    TEXT_WIDTH,
    Shown,
    change_in_words,
    figure,
    quantity_of,
)
from tallies.answers.scope import Scope, scope_of
from tallies.arrays import Floats, frozen
from tallies.design import Recipe
from tallies.errors import InputError, unknown
from tallies.regression.record import Fitted
from tallies.regression.summary import describe
from tallies.text import percent

SCALES = {"difference": ("-", np.subtract), "ratio": ("/", np.divide)}
MAX_CONTRASTS = 50_000
PRINTED_SENTENCES = 8


@dataclass(frozen=True, eq=False, repr=False)
class Effect(Shown):
    """Changes in the mean outcome, averaged over the observed rows.

    Attributes:
        variable: The variable that was changed.
        quantity: The mean that changes, in words.
        scale: "difference" or "ratio".
        draws: An array (draw, contrast), with a contrast for each row of `summary`.
        index: The contrasts' labels.
        whom: The groups that it describes, in words. Empty for a model without groups.
        notes: A sentence for each value that lies far outside the data.
    """

    variable: str
    quantity: str
    scale: str
    draws: Floats
    index: pd.Index
    whom: str
    notes: tuple[str, ...]
    _openings: tuple[str, ...]
    _probabilities: bool

    def summary(self, mass: float = 0.95) -> pd.DataFrame:
        """Each contrast's `median`, `lower`, `upper`, `mean` and `sd`.

        `lower` and `upper` bound the equal-tailed interval that holds `mass`. The index gives
        the direction, after the variables of `by` and before a rating's level.
        """
        bounded = self._probabilities and self.scale == "difference"
        return pd.DataFrame(describe(self.draws.T, mass, bounded), self.index)

    def sentences(self, mass: float = 0.95) -> list[str]:
        """Each contrast in plain words, as an association, with its interval."""
        estimates = self.summary(mass)[["median", "lower", "upper"]].to_numpy()
        return [
            f"{opening} {self._wording(estimate, mass)}."
            for opening, estimate in zip(self._openings, estimates, strict=True)
        ]

    def _wording(self, estimate: Floats, mass: float) -> str:
        if self.scale == "ratio":
            median, lower, upper = map(figure, estimate)
            return f"{median} times as high ({percent(mass)} interval {lower} to {upper})"
        factor, unit = (100, " percentage points") if self._probabilities else (1, "")
        return change_in_words(estimate, map(figure, factor * estimate), unit, mass)

    @property
    def title(self) -> str:
        """What the table holds, and whom it describes."""
        whom = f", in {self.whom}" if self.whom else ""
        return f"Average {self.scale} by {self.variable} in the {self.quantity}{whom}"

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = fill(f"{self.title}, with 95% equal-tailed intervals", TEXT_WIDTH)
        sentences = self.sentences() if len(self.index) <= PRINTED_SENTENCES else []
        return heading, self.summary(), [*sentences, *self.notes]


def effect(
    fit: Fitted,
    variable: str,
    values: Any,
    by: str | Sequence[str] | None,
    scale: str,
    groups: str | None,
) -> Effect:
    """See `Fit.effect`."""
    if scale not in list(SCALES):
        raise unknown("scale", scale, SCALES)
    recipe = fit.design.recipe
    known = scenarios.variable_named(recipe, variable)
    population = population_of(fit.design, by)
    scope = scope_of(recipe, groups, variable, population.by)
    values = scenarios.natural_values(known) if values is None else values
    if values is None:
        step = scenarios.step_of(known)
        start, *ends = scenarios.stepped(recipe, variable, population.table, step)
        changes = [f"one more unit of {variable}" if step == 1 else f"{step:g} more of {variable}"]
    else:
        start, *ends = scenarios.given_settings(variable, known, values)
        changes = [f"{variable} = {end.label} rather than {start.label}" for end in ends]
    if (count := len(population.strata) * len(ends)) > MAX_CONTRASTS:
        raise InputError(
            f"That would be {count:,} contrasts; the limit is {MAX_CONTRASTS:,}. Choose some "
            "with values=, or split by fewer variables."
        )

    averages = Averages(fit, [each.scenario for each in (start, *ends)], scope).over(population)
    sign, compare = SCALES[scale]
    with np.errstate(all="ignore"):
        draws = compare(averages[:, 1:], averages[:, :1]).swapaxes(1, 2).reshape(len(averages), -1)
    if known.kind == "numeric" and not np.isfinite(np.median(draws, axis=0)).all():
        raise scenarios.too_far(variable, known)
    far = [
        far_outside(recipe, each.scenario(population.table), variable)
        if known.kind == "numeric"
        else []
        for each in (start, *ends)
    ]
    changes = [
        f"{change}, far outside the data," if far[0] or notes else change
        for change, notes in zip(changes, far[1:], strict=True)
    ]

    levels = [(level,) for level in level_values(recipe.levels).tolist()] if recipe.levels else [()]
    labels = [f"{end.label} {sign} {start.label}" for end in ends]
    keys = [(*at, label, *level) for at, label, level in product(population.strata, labels, levels)]
    names = [*population.by, "contrast", *(["level"] if recipe.levels else [])]
    index = pd.MultiIndex.from_tuples(keys, names=names)
    openings = tuple(
        _opening(recipe, scope, dict(zip(population.by, stratum, strict=True)), change, *level)
        for stratum, change, level in product(population.strata, changes, levels)
    )
    return Effect(
        variable,
        quantity_of(recipe),
        scale,
        frozen(draws),
        index if len(names) > 1 else index.get_level_values(0),
        scope.whom,
        tuple(dict.fromkeys(chain(*far))),
        openings,
        recipe.support.bounded,
    )


def _opening(
    recipe: Recipe, scope: Scope, stratum: dict[str, Any], change: str, level: Any = None
) -> str:
    """A contrast's sentence, up to its numbers."""
    where = " and ".join(f"{name} = {value}" for name, value in stratum.items())
    mean = (
        quantity_of(recipe) if level is None else f"probability of {recipe.outcome_name} = {level}"
    )
    article = "an" if recipe.support.quantity[0] in "aeiou" else "a"
    whom = scope.opening(f"Where {where}" if where else "On average")
    return f"{whom}, {change} is associated with {article} {mean} that is"
