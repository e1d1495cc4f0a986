"""How much of the outcome's variance the model explains, and how much lies between groups."""

import numpy as np

from tallies.answers import linear, row_sample
from tallies.answers.estimates.contrasts import Cell
from tallies.answers.estimates.result import Estimates
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.intervals import thinned
from tallies.answers.observations import pool_for_sums
from tallies.answers.quantity import Asked, Quantity, leading, words_for
from tallies.answers.scope import Scope
from tallies.answers.words import Measure
from tallies.arrays import BLOCK_CELLS, Floats, spans
from tallies.design import Rows
from tallies.errors import InputError
from tallies.families import Linear
from tallies.parallel.threads import one_blas_thread
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

# Past this many draws × distinct rows, fewer draws are used, but never under FEWEST_DRAWS.
MANY_CELLS, FEWEST_DRAWS = 2**27, 500


@one_blas_thread()
def r2(fit: Fitted) -> Estimates:
    """var(expected) / (var(expected) + the model's mean residual variance), draw by draw.

    This is the Bayesian R² of Gelman, Goodrich, Gabry and Vehtari (2019).
    """
    parameters, rows, shares = _job(fit)
    quantity, every, found = leading(fit, Asked()), fit.parameters, None
    cells = len(rows) * len(every) * len(fit.design.recipe.levels or [0])
    if cells > MANY_CELLS and not (every.effects or every.terms):
        picks, stood_for = row_sample.spread_evenly(linear.typical(every[:1], rows).mean[0], shares)
        found = row_sample.corrected(
            every,
            lambda: _explained(quantity, every, rows[picks], stood_for),
            lambda chosen: _explained(quantity, every[chosen], rows, shares),
        )
    if found is None:
        found = _explained(quantity, parameters, rows, shares)
    words = words_for(fit)
    outcome = words.name(fit.design.recipe.outcome_name)
    cell = Cell(subject=f"the share of the variance of {outcome} that the model explains")
    speaker = Speaker(Measure("Bayesian R²", bounded=True), words, averaged=False)
    return Estimates(found, "r2", [cell], speaker)


@one_blas_thread()
def icc(fit: Fitted) -> Estimates:
    """Each factor's variance over that of all factors and the noise, averaged over the rows.

    This is the adjusted ICC of Nakagawa, Johnson and Schielzeth (2017).
    """
    recipe, family = fit.design.recipe, fit.family
    factors = list(dict.fromkeys(term.factor for term in recipe.groups if "mean" in term.loadings))
    if recipe.levels and not family.support.ordered:
        raise InputError(
            "icc() needs one linear predictor, and unordered levels have one each. Read each "
            "level's sd in summary(), or fit one level against the rest as successes."
        )
    if not factors:
        raise InputError("icc() needs a group term in the main formula, such as (1 | group).")
    parameters, rows, shares = _job(fit)
    typical = dict.fromkeys((term.factor for term in recipe.groups), "typical")
    totals = np.zeros((len(factors) + 1, len(parameters)))
    lasting = sum(
        (term.loadings.get("mean", 0) * draws.hyper[:, :1]) ** 2
        for term, draws in zip(recipe.terms, parameters.terms, strict=True)
        if term.is_noise
    )
    for span in spans(len(rows), BLOCK_CELLS // len(parameters)):
        block = rows[span]
        alone = (Scope(typical | {each: "own"}).applied(recipe, block) for each in factors)
        between = [linear.group_variance(parameters, each) for each in alone]
        noise = family.noise_variance(linear.typical(parameters, block), np.sum(between, axis=0))
        totals += np.array(np.broadcast_arrays(*between, noise + lasting)) @ shares[span]
    cells = [
        Cell(
            (("factor", each),),
            subject=f"the share of the variance that lies between {each} groups",
        )
        for each in factors
    ]
    measure = Measure(
        f"share of the unexplained variance, on the {family.scale} scale", bounded=True
    )
    speaker = Speaker(measure, words_for(fit), averaged=False)
    return Estimates((totals[:-1] / totals.sum(axis=0)).T, "icc", cells, speaker)


def _job(fit: Fitted) -> tuple[Parameters, Rows, Floats]:
    """The draws, the distinct rows, and each row's share of the observations."""
    rows = pool_for_sums(fit.design.rows)
    parameters = thinned(fit.parameters, max(MANY_CELLS // len(rows), FEWEST_DRAWS))
    return parameters, rows, rows.weights / rows.weights.sum()


def _explained(quantity: Quantity, parameters: Parameters, rows: Rows, shares: Floats) -> Floats:
    """Each draw's R² on these rows, as a column."""
    first: Floats = np.zeros(())
    centre, second, residual = None, np.zeros(len(parameters)), np.zeros(len(parameters))
    for span in spans(len(rows), BLOCK_CELLS // len(parameters)):
        block = rows[span]
        expected, variance = _moments(quantity, linear.in_own_groups(parameters, block, 0), block)
        centre = expected[:, :1] if centre is None else centre  # so that no digits cancel
        first = first + shares[span] @ (expected - centre)
        second += np.square(expected - centre).sum(axis=-1) @ shares[span]
        residual += variance @ shares[span]
    explained = (second - np.square(first).sum(axis=-1)).clip(0)
    return (explained / (explained + residual))[:, None]


def _moments(quantity: Quantity, predictors: Linear, rows: Rows) -> tuple[Floats, Floats]:
    """The outcome's mean, (draw, row, part), and its variance summed over the parts.

    Ordered levels count as their scores. Each unordered one is a part, as a 0 or a 1.
    """
    mean, variance = quantity.mean(predictors), quantity.variance(predictors, rows)
    trials = rows.trials[:, None]
    return np.atleast_3d(mean) * trials, (np.atleast_3d(variance) * trials**2).sum(axis=-1)
