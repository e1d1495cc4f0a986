"""Where each observed outcome lies in the fit's predictive distribution for its row."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr, ndtri

from tallies.answers import linear
from tallies.answers.breakdown import binned
from tallies.answers.intervals import thinned
from tallies.answers.marginal import scenarios
from tallies.answers.marginal.population import coded
from tallies.answers.observations import require_all_rows, require_posterior, used
from tallies.answers.quantity import Quantity
from tallies.arrays import BLOCK_CELLS, Floats, Seed, generator, spans
from tallies.design import Rows
from tallies.errors import InputError
from tallies.families import Linear
from tallies.parallel.threads import one_blas_thread
from tallies.regression.record import Fitted

# Draws × rows. A larger table has a narrower posterior, so fewer draws describe it as well.
CELLS, FEWEST_DRAWS, MOST_DRAWS = 2**21, 16, 1000
TINY = 1e-300
CANCELLED = 1e-7  # what is left of 1 has lost half its digits
QUANTILES, SHARES = 400, np.array([0.5, 0.025, 0.975])


@one_blas_thread()
def residuals(fit: Fitted, rng: Seed) -> pd.Series:
    """Φ⁻¹(u), with u uniform from P(Y < y) to P(Y ≤ y) (Dunn and Smyth, 1996)."""
    require_posterior(fit, "residuals()")
    require_all_rows(fit, "residuals()")
    design = fit.design
    if design.rows.outcome.ndim > 1:
        raise InputError(
            "A residual is a place in an order, and counts in several categories have none. Use "
            'plot("calibration") or check(), which look at each category.'
        )
    if design.table.weights is not None:
        raise InputError(
            "residuals() needs one outcome in each row of the fitted table. Use check()."
        )
    parts = [_tails(fit, *each).mean(axis=1) for each in _batches(fit)]
    below, at, above = np.hstack(parts)[:, design.position]
    # A stream of its own: the seed may be the one that simulated the outcomes.
    share = generator(int(generator(rng).integers(2**63))).random(len(at))
    lower, upper = below + share * at, above + (1 - share) * at
    scores = np.where(lower < upper, 1, -1) * ndtri(np.minimum(lower, upper).clip(TINY))
    return pd.Series(
        np.where(design.position < 0, np.nan, scores), design.table.index, name="residual"
    )


def against(fit: Fitted, variable: str | None, quantity: Quantity) -> tuple[Floats, Sequence[str]]:
    """For each row that has a residual: the prediction, a number, or a place among some levels."""
    design = fit.design
    if variable is None:
        values = fitted_values(fit, quantity).reshape(len(design.rows), -1)[:, 0]
        return values[design.position[used(design)]], ()
    known = scenarios.variable_named(design.recipe, variable)
    codes, distinct = coded(design, design.table.take(used(design)), variable)
    return (codes * 1.0, distinct) if known.levels else (np.array(distinct, float)[codes], ())


def trend(values: Floats, scores: Floats, by_level: bool) -> tuple[Floats, Floats]:
    """Bins of the values, and the band of the mean residual in each if they are standard normal."""
    distinct, codes = np.unique(values, return_inverse=True)
    bins, centres = (codes, distinct) if by_level else binned(codes, distinct, np.ones(len(codes)))
    sizes = np.bincount(bins)
    return centres, np.bincount(bins, scores) / sizes + ndtri(SHARES)[:, None] / np.sqrt(sizes)


def normal_quantiles(scores: Floats) -> tuple[Floats, Floats]:
    """Some of the ordered residuals, densest in the tails; and the band of each for normal ones."""
    count = len(scores)
    spaced = ndtr(np.linspace(-1, 1, QUANTILES) * ndtri(1 - 0.5 / count)) * count
    ranks = np.arange(count) if count <= QUANTILES else np.unique(spaced.astype(int))
    return np.sort(scores)[ranks], ndtri(betaincinv(ranks + 1, count - ranks, SHARES[:, None]))


@one_blas_thread()
def fitted_values(fit: Fitted, quantity: Quantity) -> Floats:
    """The fitted value of each merged row, (row,) or (row, level)."""
    return np.concatenate(
        [quantity.on(rows).mean(each).mean(axis=0) for each, rows in _batches(fit)]
    )


@one_blas_thread()
def calibration(fit: Fitted, quantity: Quantity) -> pd.DataFrame:
    """The `expected` and `observed` means in bins of the prediction, for each `level`.

    `lower` and `upper` are 1.96 of the observed mean's standard errors, by the model, either side.
    """
    require_posterior(fit, 'plot("calibration")')
    rows = fit.design.rows
    observed = quantity.observed(rows)
    if observed is None:
        raise InputError('The data do not show this quantity in every row. Use plot("residuals").')
    weights = rows.weights * (1 if quantity.needs_trials else rows.trials)
    expected = fitted_values(fit, quantity).reshape(len(rows), -1)
    parts = [quantity.on(block).variance(each, block).mean(axis=0) for each, block in _batches(fit)]
    variances = np.concatenate(parts).reshape(expected.shape)
    tables = []
    for at, level in enumerate(quantity.levels or [None]):
        values, codes = np.unique(expected[:, at], return_inverse=True)
        bins, centres = binned(codes, values, weights)
        sizes = np.bincount(bins, weights)
        sd = np.sqrt(np.bincount(bins, weights**2 / rows.weights * variances[:, at])) / sizes
        seen = np.bincount(bins, weights * observed.reshape(expected.shape)[:, at]) / sizes
        reach = ndtri(0.975) * sd
        highest = 1 if quantity.measure.bounded else np.inf
        lowest = 0 if quantity.measure.has_zero else -np.inf
        ends = {
            "lower": (centres - reach).clip(lowest),
            "upper": (centres + reach).clip(max=highest),
        }
        tables.append(pd.DataFrame({"level": level, "expected": centres, "observed": seen, **ends}))
    return pd.concat(tables, ignore_index=True)


def _batches(fit: Fitted) -> Iterator[tuple[Linear, Rows]]:
    """The linear predictors that the outcomes are held against.

    The posterior mean of an effect leans towards the few outcomes that inform it. Given one joint
    draw, the outcomes have exactly the model's distribution, as they do given the truth.
    """
    rows, parameters = fit.design.rows, fit.parameters
    if parameters.effects or parameters.terms:
        parameters = parameters[:1]
    parameters = thinned(parameters, int(np.clip(CELLS // len(rows), FEWEST_DRAWS, MOST_DRAWS)))
    for span in spans(len(rows), BLOCK_CELLS // len(parameters)):
        yield linear.in_own_groups(parameters, rows[span], 0), rows[span]


def _tails(fit: Fitted, predictors: Linear, rows: Rows) -> Floats:
    """P(Y < y), P(Y = y) and P(Y > y), as (3, draw, row). A band counts as one y."""
    if levels := fit.design.recipe.levels:
        side = np.sign(np.arange(len(levels)) - rows.outcome[:, None])
        chances = fit.family.mean(predictors)
        return np.array([(chances * (side == each)).sum(axis=-1) for each in (-1, 0, 1)])
    distribution = fit.family.distribution(predictors, rows.trials)
    just_below = np.nextafter(rows.outcome, -np.inf)
    below = distribution.cdf(just_below)
    highest = rows.extras.get("upto", rows.outcome)
    above = distribution.sf(highest)
    if (at := 1 - below - above).min() < CANCELLED:  # then it is taken from the nearer end
        at = np.where(
            below < above, distribution.cdf(highest) - below, distribution.sf(just_below) - above
        )
    return np.array([below, at.clip(0), above])
