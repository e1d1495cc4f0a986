"""How far each observed outcome lies from what the fit expects of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallies.answers.check.replication import BLOCK_CELLS, BLOCK_ROWS, Batch, observed_batches
from tallies.arrays import Floats, spans
from tallies.families import Family, Linear
from tallies.regression.parameters import Parameters, linear_predictors
from tallies.regression.record import Fitted

NUDGE = 1e-4  # of a linear predictor, for the slope of the expected outcome


@dataclass(frozen=True, eq=False)
class Residuals:
    """How hard each merged row pulls on one linear predictor, so that sums are score tests.

    Under a draw from the posterior of a right model, they are uncorrelated and have a mean of zero.

    Attributes:
        values: Those of one observation in the row, (draw, row).
        variance: Their variance by the model, averaged over the draws.
        weights: How many observations each row stands for.
    """

    values: Floats
    variance: Floats
    weights: Floats

    @cached_property
    def totals(self) -> Floats:
        """Each row's sums of residuals, of their variances and of their squares, (3, row)."""
        squares = np.square(self.values).mean(axis=0)
        return self.weights * np.array([self.values.mean(axis=0), self.variance, squares])

    @cached_property
    def dispersion(self) -> float:
        """The squares over the variances, which is about 1 if the model is right."""
        _, variance, squares = self.totals.sum(axis=1)
        return float(squares / variance) if variance else 1.0


def residuals_of(fit: Fitted, parameters: Parameters) -> Residuals:
    """For the mean: (y - E y) × slope / Var y, where slope is that of E y in η."""
    if not fit.family.plain_residuals:
        return _slopes_of_the_mean(fit, parameters)
    family, weights = fit.family, fit.design.rows.weights
    values, variances = np.empty((len(parameters), len(weights))), np.zeros(len(weights))
    for span, batch in observed_batches(fit, parameters):
        linear, trials = batch.linear, batch.rows.trials
        expected = expected_outcome(family, linear, trials)
        nudged = expected_outcome(family, linear._replace(mean=linear.mean + NUDGE), trials)
        slope, variance = (nudged - expected) / NUDGE, family.variance(linear, trials)
        pull = np.divide(slope, variance, out=np.zeros_like(slope), where=variance > 0)
        values[batch.draws, span] = (batch.outcome - expected) * pull
        variances[span] += (slope * pull).sum(axis=0)
    return Residuals(values, variances / len(parameters), weights)


def level_residuals_of(fit: Fitted, parameters: Parameters) -> list[Residuals]:
    """For each unordered level against all the others, as `residuals_of` is for successes."""
    family, weights = fit.family, fit.design.rows.weights
    support = fit.design.recipe.support
    shape = len(parameters), len(weights), len(support.levels or ())
    values, variances = np.empty(shape), np.zeros(shape[1:])
    for span, batch in observed_batches(fit, parameters):
        p, trials = family.mean(batch.linear), batch.rows.trials
        slope: Floats = trials[:, None] * p * (1 - p)
        variance = family.variance(batch.linear, trials) if support.has_vectors else slope
        pull = np.divide(slope, variance, out=np.zeros_like(slope), where=variance > 0)
        shares = support.observed_mean(batch.outcome, trials, shape[-1])
        values[batch.draws, span] = (shares - p) * trials[:, None] * pull
        variances[span] += (slope * pull).sum(axis=0) / len(parameters)
    return [Residuals(values[..., at], variances[:, at], weights) for at in range(shape[-1])]


def _slopes_of_the_mean(fit: Fitted, parameters: Parameters) -> Residuals:
    """The log likelihood's slope. Its variance is the expected bend, and the bend stands in."""
    weights = fit.design.rows.weights
    values, variances = np.empty((len(parameters), len(weights))), np.zeros(len(weights))
    for span in spans(len(weights), BLOCK_ROWS):
        rows = fit.design.rows[span]
        kernel = fit.family.kernel(fit.design.recipe.observed(rows))
        for draws in spans(len(parameters), BLOCK_CELLS // len(rows)):
            linear = linear_predictors(parameters[draws], rows)
            values[draws, span] = slopes = kernel(linear).slopes().mean
            nudged = kernel(linear._replace(mean=linear.mean + NUDGE)).slopes().mean
            variances[span] += (slopes - nudged).sum(axis=0) / NUDGE
    return Residuals(values, np.maximum(variances, 0) / len(parameters), weights)


def further_residuals_of(
    fit: Fitted, name: str, parameters: Parameters, rng: np.random.Generator
) -> Residuals:
    """For another predictor: the likelihood's slope, with the variance of simulated ones."""
    family, weights = fit.family, fit.design.rows.weights
    values, variances = np.empty((len(parameters), len(weights))), np.zeros(len(weights))
    for span in spans(len(weights), BLOCK_ROWS):
        rows = fit.design.rows[span]
        observed = fit.design.recipe.observed(rows)
        values[:, span] = family.kernel(observed)(linear_predictors(parameters, rows)).slopes()[
            name
        ]
        for draw in spans(len(parameters), 1):
            linear = linear_predictors(parameters[draw], rows)
            outcome = family.simulate(linear, rows.trials, rng)[0].astype(float)
            slopes = family.kernel(observed.exactly(outcome))(linear).slopes()
            variances[span] += slopes[name][0] ** 2
    return Residuals(values, variances / len(parameters), weights)


def zero_residuals_of(fit: Fitted, parameters: Parameters) -> Residuals:
    """Whether the outcome is zero, less the chance of that."""
    weights = fit.design.rows.weights
    values, variances = np.empty((len(parameters), len(weights))), np.zeros(len(weights))
    for span, batch in observed_batches(fit, parameters):
        chance = chance_of_zero(fit, batch)
        values[batch.draws, span] = (batch.outcome == 0) - chance
        variances[span] += (chance * (1 - chance)).sum(axis=0)
    return Residuals(values, variances / len(parameters), weights)


def chance_of_zero(fit: Fitted, batch: Batch) -> Floats:
    """(draw, row). A kernel leaves nothing out at zero."""
    zeros = fit.design.recipe.observed(batch.rows).exactly(np.zeros(len(batch.rows)))
    with np.errstate(all="ignore"):
        return np.exp(np.minimum(fit.family.kernel(zeros)(batch.linear).value(), 0))


def expected_outcome(family: Family, linear: Linear, trials: Floats) -> Floats:
    """The mean of the outcome as rows hold it, (draw, row). Levels count as 0, 1, 2 and so on."""
    mean = family.mean(linear)
    return trials * (mean if mean.ndim == 2 else mean @ np.arange(mean.shape[-1]))
