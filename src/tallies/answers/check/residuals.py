"""How far each observed outcome lies from what the fit expects of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallies.answers.check.replication import Batch, observed_batches
from tallies.arrays import Floats
from tallies.families import Family, Linear
from tallies.regression.parameters import Parameters, linear_predictors
from tallies.regression.record import Fitted

NUDGE = 1e-4  # of a linear predictor, for the slope of the expected outcome

type Pulls = tuple[Floats, Floats]  # a batch's residuals, and their variances by the model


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

    def of_level(self, at: int) -> Residuals:
        return Residuals(self.values[..., at], self.variance[:, at], self.weights)


def residuals_of(
    fit: Fitted, parameters: Parameters, pulls: Callable[[Fitted, Batch], Pulls], *levels: int
) -> Residuals:
    """The `pulls` of all the observed rows, which may have a last axis of so many `levels`."""
    weights = fit.design.rows.weights
    values = np.empty((len(parameters), len(weights), *levels))
    variances = np.zeros(values.shape[1:])
    for span, batch in observed_batches(fit, parameters):
        values[batch.draws, span], variance = pulls(fit, batch)
        variances[span] += variance.sum(axis=0)
    return Residuals(values, np.maximum(variances, 0) / len(parameters), weights)


def on_the_mean(fit: Fitted, batch: Batch) -> Pulls:
    """From the outcome's moments if they serve, or else from the log likelihood's slope.

    That slope's variance is the expected bend, and the bend stands in.
    """
    family, linear, trials = fit.family, batch.linear, batch.rows.trials
    nudged = linear._replace(mean=linear.mean + NUDGE)
    if not family.plain_residuals:
        kernel = family.kernel(fit.design.recipe.observed(batch.rows))
        slopes = kernel(linear).slopes().mean
        return slopes, (slopes - kernel(nudged).slopes().mean) / NUDGE
    expected = expected_outcome(family, linear, trials)
    slope = (expected_outcome(family, nudged, trials) - expected) / NUDGE
    return _from_moments(batch.outcome - expected, slope, family.variance(linear, trials))


def on_each_level(fit: Fitted, batch: Batch) -> Pulls:
    """For each unordered level against all the others, as `on_the_mean` is for successes."""
    support, p, trials = fit.design.recipe.support, fit.family.mean(batch.linear), batch.rows.trials
    slope: Floats = trials[:, None] * p * (1 - p)
    variance = fit.family.variance(batch.linear, trials) if support.has_vectors else slope
    shares = support.observed_mean(batch.outcome, trials, p.shape[-1])
    return _from_moments((shares - p) * trials[:, None], slope, variance)


def _from_moments(miss: Floats, slope: Floats, variance: Floats) -> Pulls:
    """(y - E y) × slope / Var y, where slope is that of E y in η."""
    pull = np.divide(slope, variance, out=np.zeros_like(slope), where=variance > 0)
    return miss * pull, slope * pull


def on_the_zeros(fit: Fitted, batch: Batch) -> Pulls:
    """Whether the outcome is zero, less the chance of that."""
    chance = chance_of_zero(fit, batch)
    return (batch.outcome == 0) - chance, chance * (1 - chance)


def further_residuals_of(
    fit: Fitted, name: str, parameters: Parameters, rng: np.random.Generator
) -> Residuals:
    """For another predictor: the likelihood's slope, with the variance of simulated ones."""

    def pulls(fit: Fitted, batch: Batch) -> Pulls:
        family, rows, observed = fit.family, batch.rows, fit.design.recipe.observed(batch.rows)
        simulated = []
        for draw in range(len(parameters))[batch.draws]:
            linear = linear_predictors(parameters[draw : draw + 1], rows)
            outcome = family.simulate(linear, rows.trials, rng)[0].astype(float)
            simulated.append(family.kernel(observed.exactly(outcome))(linear).slopes()[name][0])
        return family.kernel(observed)(batch.linear).slopes()[name], np.square(simulated)

    return residuals_of(fit, parameters, pulls)


def chance_of_zero(fit: Fitted, batch: Batch) -> Floats:
    """(draw, row). A kernel leaves nothing out at zero."""
    zeros = fit.design.recipe.observed(batch.rows).exactly(np.zeros(len(batch.rows)))
    with np.errstate(all="ignore"):
        return np.exp(np.minimum(fit.family.kernel(zeros)(batch.linear).value(), 0))


def expected_outcome(family: Family, linear: Linear, trials: Floats) -> Floats:
    """The mean of the outcome as rows hold it, (draw, row). Levels count as 0, 1, 2 and so on."""
    mean = family.mean(linear)
    return trials * (mean if mean.ndim == 2 else mean @ np.arange(mean.shape[-1]))
