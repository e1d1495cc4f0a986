"""What is predicted for a row: the family's mean, or another function of its distribution."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from tallies.answers.expansion import of_the_mean
from tallies.answers.observations import representatives
from tallies.answers.words import Measure, Words, spoken
from tallies.arrays import Floats
from tallies.design import Rows, label_of
from tallies.distributions.categories import checked_scores
from tallies.errors import InputError, listing, unknown
from tallies.families import WRAPPERS, Family, Linear, Noise
from tallies.formula.parsing import BY_STEP
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

QUANTITIES = ("mean", "link", "zero", "score")
MANY_LEVELS = 10  # whose probabilities cost more than the polynomials that can stand in for them
# The trapezoid rule over a normal score, whose error about squares when its step is halved.
REACH, FINEST_STEP, SETTLED = 6, 1 / 128, 1e-4


class Asked(NamedTuple):
    """The arguments that `predict`, `means` and `effect` share."""

    quantity: str | None = None
    at_least: Any = None
    scores: Any = None

    @property
    def is_plain(self) -> bool:
        return self.quantity in (None, "mean") and self.at_least is None and self.scores is None

    @property
    def is_given(self) -> bool:
        return any(each is not None for each in self)


@dataclass(frozen=True, eq=False)
class Quantity:
    """The family's mean. Each other quantity stands in for the family where a mean is asked for.

    Attributes:
        levels: The labels of its last axis, if it has one.
    """

    family: Family
    measure: Measure
    levels: tuple[str, ...] = ()

    @property
    def needs_trials(self) -> bool:
        """Whether it is of a row's whole outcome, and not of each trial."""
        return False

    @property
    def is_costly(self) -> bool:
        """Whether it takes many times as long as a plain mean."""
        return len(self.levels) >= MANY_LEVELS

    def needed(self, parameters: Parameters) -> Parameters:
        """The parameters that it depends on."""
        return of_the_mean(parameters, self.family)

    def on(self, rows: Rows) -> Quantity:
        """Itself, ready for the linear predictors of these rows."""
        return self

    def mean(self, linear: Linear) -> Floats:
        return self.family.mean(linear)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return self.family.marginal_mean(linear, noise)

    def variance(self, linear: Linear, rows: Rows) -> Floats:
        """That of `observed`, in the shape of `mean`."""
        if self.levels and not self.family.support.has_trials:
            return self.mean(linear) * (1 - self.mean(linear))
        trials = rows.trials[:, None] if self.levels else rows.trials
        return self.family.variance(linear, rows.trials) / trials**2

    def observed(self, rows: Rows) -> Floats | None:
        """What the data show of it in each row, (row,) or (row, level); None if they cannot."""
        if "upto" in rows.extras:
            return None
        return self.family.support.observed_mean(rows.outcome, rows.trials, len(self.levels))


class OnLink(Quantity):
    """The linear predictor."""

    def mean(self, linear: Linear) -> Floats:
        return self.family.on_link(linear)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return self.mean(linear)

    def observed(self, rows: Rows) -> None:
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored(Quantity):
    """The expected value of a number for each level."""

    scores: Floats

    @property
    def is_costly(self) -> bool:
        return len(self.scores) >= MANY_LEVELS

    def mean(self, linear: Linear) -> Floats:
        return self.family.mean(linear) @ self.scores

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return self.family.marginal_mean(linear, noise) @ self.scores

    def variance(self, linear: Linear, rows: Rows) -> Floats:
        chances = self.family.mean(linear)
        return (chances @ self.scores**2 - (chances @ self.scores) ** 2).clip(0) / rows.trials

    def observed(self, rows: Rows) -> Floats:
        support = self.family.support
        return support.observed_mean(rows.outcome, rows.trials, len(self.scores)) @ self.scores


@dataclass(frozen=True, eq=False, kw_only=True)
class Tail(Quantity):
    """The probability of an outcome above `edge`; or, if not `upper`, of one up to it."""

    edge: float
    upper: bool
    trials: Any = None

    @property
    def needs_trials(self) -> bool:
        return self.family.support.has_trials

    @property
    def is_costly(self) -> bool:
        return True

    def needed(self, parameters: Parameters) -> Parameters:
        return parameters

    def on(self, rows: Rows) -> Tail:
        return replace(self, trials=rows.trials)

    def mean(self, linear: Linear) -> Floats:
        distribution = self.family.distribution(linear, self.trials)
        return distribution.sf(self.edge) if self.upper else distribution.cdf(self.edge)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        """A tail of a large count is nearly a step in η, so the rule is refined as it needs."""
        if not noise.terms:
            return self.mean(linear)
        (loadings, variance), *others = noise.terms
        sd = np.sqrt(variance)

        def moved(z: float) -> Linear:
            changes = {name: linear[name] + weight * z * sd for name, weight in loadings.items()}
            return linear._replace(**changes)

        def at(z: float) -> Floats:
            return self.marginal_mean(moved(z), Noise(others))

        ends = [self.mean(moved(z)) for z in (-REACH, 0, REACH)]
        if np.ptp(ends, axis=0).max() < 1e-12:  # as the zeros of a hurdle ignore the mean
            return at(0)

        def total(scores: Floats) -> Any:
            return sum(math.exp(-z * z / 2) * at(z) for z in scores)

        step = 1.0
        area = total(np.arange(-REACH, REACH + step, step))
        while step > FINEST_STEP:
            before, area = area, (area + step * total(np.arange(step / 2 - REACH, REACH, step))) / 2
            step /= 2
            if np.abs(area - before).max() < SETTLED:
                break
        return np.minimum(area / math.sqrt(2 * math.pi), 1)

    def variance(self, linear: Linear, rows: Rows) -> Floats:
        chance = self.mean(linear)
        return chance * (1 - chance)

    def observed(self, rows: Rows) -> Floats | None:
        above = rows.outcome > self.edge
        in_doubt = above != (rows.extras.get("upto", rows.outcome) > self.edge)
        return None if in_doubt.any() else (above == self.upper).astype(float)


def words_for(fit: Fitted, *others: str) -> Words:
    recipe = fit.design.recipe
    titles = (each.title for each in recipe.model.variables)
    named = (recipe.outcome_name, *recipe.model.columns, *recipe.groupings, *titles, *others)
    return Words(tuple(recipe.settable), named)


def quantity_for(fit: Fitted, asked: Asked | None = None) -> Quantity:
    """The quantity that the arguments name. `scores` alone asks for the score."""
    name, at_least, scores = asked or Asked()
    family, recipe = fit.family, fit.design.recipe
    if name is not None and name not in list(QUANTITIES):
        raise unknown("quantity", name, QUANTITIES)
    if at_least is not None:
        if name not in (None, "mean") or scores is not None:
            raise InputError("at_least asks for a probability. Leave out quantity and scores.")
        return _at_least(fit, at_least)
    if scores is not None and name not in (None, "mean", "score"):
        raise InputError(f'scores is for quantity="score", not {name!r}. Leave out one of them.')
    if name == "score" or scores is not None:
        return _score(fit, scores)
    if name == "link":
        return _on_link(fit)
    if name == "zero":
        if recipe.levels:
            raise InputError(
                'quantity="zero" is not for an outcome with levels, which each get a probability.'
            )
        return Tail(family, _chance(fit, "0"), edge=0, upper=False)
    return Quantity(family, _of_the_mean(fit), recipe.levels or ())


def leads(quantity: Quantity, fit: Fitted) -> list[Scored]:
    """What sentences say in place of each ordered level: the mean score, and an even split."""
    if not (quantity.levels and fit.family.support.ordered):
        return []
    rows, levels = fit.design.rows, quantity.levels
    below = np.bincount(rows.outcome.astype(int), rows.weights, len(levels)).cumsum()
    even = 1 + int(np.abs(below[:-1] - below[-1] / 2).argmin())
    return [_score(fit, None), _from_level(fit, even)]


def level_chances(fit: Fitted) -> list[Scored]:
    """The probability of each level, as a quantity of its own."""
    levels = fit.design.recipe.levels or ()
    pairs = zip(levels, np.eye(len(levels)), strict=True)
    return [Scored(fit.family, _chance(fit, spoken(level)), scores=own) for level, own in pairs]


def leading(fit: Fitted, asked: Asked) -> Quantity:
    """The quantity that was asked for; or else the one to lead with."""
    quantity = quantity_for(fit, asked)
    return quantity if asked.is_given else next(iter(leads(quantity, fit)), quantity)


def scores_of(levels: tuple[str, ...], scores: Any = None) -> Floats:
    """A number for each level: those given, or the levels themselves, or else 1, 2, ..."""
    if isinstance(scores, Mapping):
        scores = {label_of(level): score for level, score in scores.items()}
    return checked_scores(scores, levels, len(levels))


def score_measure(outcome: str, scores: Floats) -> Measure:
    low, high = spoken(scores.min()), spoken(scores.max())
    return Measure(
        f"mean score for {{}} (from {low} to {high})", outcome, has_zero=bool(scores.min() >= 0)
    )


def or_above(levels: tuple[str, ...], first: int) -> str:
    return spoken(levels[first]) + " or above" * (first < len(levels) - 1)


def _on_link(fit: Fitted) -> OnLink:
    family, recipe = fit.family, fit.design.recipe
    if BY_STEP in recipe.model.predictors:
        raise InputError(
            'With cs(), each cutpoint has a linear predictor of its own, so quantity="link" has '
            "no one value. Use at_least=, or the coefficients in summary()."
        )
    levels = () if recipe.support.ordered else recipe.levels or ()
    text = f"{family.scale} of {{}}" + " against its first level" * bool(levels)
    for part in WRAPPERS.keys() & recipe.model.predictors:
        text += f" without its {part.replace('_', ' ')}"
    return OnLink(family, Measure(text, recipe.outcome_name, has_zero=False), levels)


def _score(fit: Fitted, scores: Any) -> Scored:
    recipe = fit.design.recipe
    if not recipe.levels or (scores is None and not fit.family.support.ordered):
        raise InputError(
            f"A score needs levels with an order or with scores=, and {recipe.outcome_name!r} "
            f"holds {fit.family.support.name}."
        )
    values = scores_of(recipe.levels, scores)
    return Scored(fit.family, score_measure(recipe.outcome_name, values), scores=values)


def _at_least(fit: Fitted, value: Any) -> Quantity:
    levels = fit.design.recipe.levels
    if levels and not fit.family.support.ordered:
        raise InputError(f"at_least needs an order, and {listing(levels)} have none.")
    if levels:
        if label_of(value) not in levels:
            raise unknown("level for at_least:", label_of(value), levels)
        return _from_level(fit, levels.index(label_of(value)))
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"at_least is {value!r}; give a number that is 0 or more.")
    edge = math.nextafter(float(value), -math.inf)
    return Tail(fit.family, _chance(fit, f"{spoken(value)} or more"), edge=edge, upper=True)


def _from_level(fit: Fitted, first: int) -> Scored:
    levels = fit.design.recipe.levels or ()
    scores = (np.arange(len(levels)) >= first).astype(float)
    return Scored(fit.family, _chance(fit, or_above(levels, first)), scores=scores)


def _chance(fit: Fitted, event: str) -> Measure:
    return Measure("probability of {}", fit.design.recipe.outcome_name, True, event)


def _of_the_mean(fit: Fitted) -> Measure:
    support, recipe = fit.family.support, fit.design.recipe
    if support.has_trials and not recipe.model.trials and support.observed and not recipe.levels:
        if recipe.model.outcome.operands:  # a condition, which says itself what counts
            return Measure(support.quantity, recipe.outcome_name, True)
        return _chance(fit, spoken(_success(fit)))
    return Measure(support.quantity, recipe.outcome_name, support.bounded)


def _success(fit: Fitted) -> str:
    """The label that counts as a success, as the data spell it."""
    design, recipe = fit.design, fit.design.recipe
    if recipe.support.levels:
        return recipe.support.levels[-1]
    best = np.array([design.rows.outcome.argmax()])
    if not design.rows.outcome[best].any():
        return "1"
    codes, labels = design.table.take(representatives(design)[best]).labels(recipe.outcome_name)
    return labels[codes[0]]
