"""Unordered outcomes. Each level's probability is a softmax of scores, of which the first is 0."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Categorical, DirichletMultinomial, Multinomial
from tallies.families.base import AS_A_SHARE, Family, Kernel, Linear, Observed, Terms, around
from tallies.families.predictors import Dispersion, Intercept, Noise, Predictor, Totals
from tallies.families.rising import SMALLEST_BASE, Rising
from tallies.families.softmax import softmax, softmax_terms, tallied
from tallies.families.supports.categories import CategorySupport, TallySupport, level_keys
from tallies.special.links import LOGIT, MAX_LOG_ODDS
from tallies.special.softmax_normal import softmax_normal_mean
from tallies.special.sums import log_shares


class Unordered(Family):
    """log P(counts) = Σ count × log p + constant, where one label is a count of 1."""

    link = LOGIT
    allows_single = True
    direction = (
        "more of that level against the first. Its own share may still fall, if other levels rise "
        "more: effects show the shares"
    )
    less_spread = f"Try one level's share {AS_A_SHARE}"

    def repeated(self, part: str, position: int) -> Predictor:
        def intercept(totals: Totals) -> Intercept:
            return around(float(self.pooled(totals)[position]))

        declared = super().repeated(part, position)
        return replace(declared, intercept=intercept) if part == "mean" else declared

    def pooled(self, totals: Totals) -> Floats:
        logs = np.log(totals.smoothed_levels)
        return logs[1:] - logs[0]

    def without_outcome(self, totals: Totals) -> tuple[Totals, str]:
        return totals.with_equal_levels()

    def mean(self, linear: Linear) -> Floats:
        return np.moveaxis(softmax(scores_of(linear)), 0, -1)

    def on_link(self, linear: Linear) -> Floats:
        return np.moveaxis(scores_of(linear), 0, -1)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        scores, keys = scores_of(linear), _keys(linear)
        if len(keys) == 1:
            return LOGIT.average(np.stack([-scores[1], scores[1]], -1), _last(noise.variance()))
        variances = np.zeros(scores.shape)
        for loadings, variance in noise.terms:
            if levels := [1 + keys.index(key) for key in loadings if key in keys]:
                variances[levels[0] if len(levels) == 1 else 0] += variance
        return np.moveaxis(softmax_normal_mean(scores, np.sqrt(variances)), 0, -1)

    def kernel(self, observed: Observed) -> Kernel:
        counts = _counts(observed)[:, None]
        trials = counts.sum(axis=0)

        def evaluate(linear: Linear) -> Terms:
            value, slopes = softmax_terms(scores_of(linear), counts, trials)
            return Terms(value, lambda: _by_key(slopes()))

        return evaluate


class CategoricalFamily(Unordered):
    name = "categorical"
    support = CategorySupport()

    def distribution(self, linear: Linear, trials: Floats) -> Categorical:
        return Categorical(self.mean(linear))

    def log_mass(self, linear: Linear, outcome: Floats, trials: Floats) -> Floats:
        logs = log_shares(scores_of(linear))
        return np.take_along_axis(logs, outcome.astype(np.intp)[None, None], 0)[0]

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return super().simulate(linear, trials, rng) - 1


class MultinomialFamily(Unordered):
    name = "multinomial"
    support = TallySupport()
    wider: str | None = "dirichlet_multinomial"

    def distribution(self, linear: Linear, trials: Floats) -> Any:
        return Multinomial(trials, self.mean(linear))


def _unit_concentration(totals: Totals) -> float:
    """As for two levels, with the average level's p (1 - p)."""
    p = totals.smoothed_levels / totals.smoothed_levels.sum()
    return float(1 / np.mean(p * (1 - p)))


class DirichletMultinomialFamily(Unordered):
    """log P(counts of n) = Σ R(pκ, count) - R(κ, n) + constant.

    R is the log rising factorial, and κ the concentration.
    """

    name = "dirichlet_multinomial"
    support = TallySupport()
    dispersion = Dispersion(
        "concentration",
        -0.5,
        "multinomial",
        "The smaller the concentration, the more the rows' shares differ.",
        _unit_concentration,
    )

    def hidden_spread(self, totals: Totals) -> str:
        return "every row has one count" if totals.trials <= totals.observations else ""

    def distribution(self, linear: Linear, trials: Floats) -> DirichletMultinomial:
        shapes = self.mean(linear) * _last(_concentration(linear))
        return DirichletMultinomial(trials, np.maximum(shapes, SMALLEST_BASE))

    def kernel(self, observed: Observed) -> Kernel:
        levels, trials = list(map(Rising, _counts(observed))), Rising(observed.trials)

        def evaluate(linear: Linear) -> Terms:
            p, concentration = softmax(scores_of(linear)), _concentration(linear)
            pairs = list(zip(levels, p * concentration, strict=True))

            def value() -> Floats:
                return sum((each.log(shape) for each, shape in pairs), -trials.log(concentration))

            def slopes() -> Linear:
                by_shape = np.array([each.slope(shape) for each, shape in pairs])
                total = by_shape.sum(axis=0)
                by_concentration = total - trials.slope(concentration)
                return _by_key(by_shape - p * total)._replace(dispersion=by_concentration)

            return Terms(value, slopes)

        return evaluate


def scores_of(linear: Linear) -> Floats:
    """(level, draw, row)."""
    keys = _keys(linear)
    shape = np.broadcast_shapes(*(linear[key].shape for key in keys))
    scores = np.zeros((len(keys) + 1, *shape), np.result_type(linear.mean, np.float32))
    for level, key in enumerate(keys, 1):
        scores[level] = linear[key]
    return scores


def _keys(linear: Linear) -> list[str]:
    return [key for key in level_keys(len(linear) + 1) if key in linear]


def _by_key(by_score: Floats) -> Linear:
    return Linear(**dict(zip(level_keys(len(by_score)), by_score[1:], strict=True)))


def _counts(observed: Observed) -> Floats:
    """(level, row)."""
    outcome = observed.outcome
    return tallied(outcome, observed.levels) if outcome.ndim == 1 else outcome.T.copy()


def _concentration(linear: Linear) -> Floats:
    return np.exp(np.clip(linear.dispersion, -MAX_LOG_ODDS, MAX_LOG_ODDS))


def _last(values: Any) -> Floats:
    """With a last axis, for the levels."""
    return np.asarray(values)[..., None]
