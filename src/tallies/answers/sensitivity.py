"""How much each parameter depends on the prior, by power-scaling.

The method is that of Kallioinen, Paananen, Bürkner and Vehtari (2024): raise the prior or the
likelihood to a power near 1, reweight the draws, and see how far each distribution moves.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax, xlogy

from tallies.answers.loo.likelihood import log_likelihood
from tallies.answers.observations import require_all_rows, require_posterior
from tallies.arrays import BLOCK_CELLS, Floats, spans
from tallies.parallel.threads import one_blas_thread
from tallies.regression.fitting import log_prior
from tallies.regression.record import Fitted

POWER = 1.01
SENSITIVE = 0.05  # as if the mean moved by about 0.3 sd when the power doubles
# Draws × rows. Past it, fewer draws are used, but never under FEWEST_DRAWS.
MANY_CELLS, FEWEST_DRAWS = 2**27, 400


@one_blas_thread()
def sensitivity(fit: Fitted) -> pd.DataFrame:
    """See `Fit.sensitivity`."""
    require_posterior(fit, "sensitivity()")
    require_all_rows(fit, "sensitivity()")
    rows = fit.design.rows
    step = max(len(fit.parameters) // max(MANY_CELLS // len(rows), FEWEST_DRAWS), 1)
    parameters = fit.parameters[::step]
    likelihood = np.zeros(len(parameters))
    for span in spans(len(rows), BLOCK_CELLS // len(parameters)):
        likelihood += log_likelihood(fit, parameters, rows[span]) @ rows.weights[span]
    draws = [each[:, :: fit.thinning].ravel() for each in fit.draws.values()]
    prior = log_prior(fit)
    by_prior = np.array([_slope(each, prior) for each in draws])
    by_data = np.array([_slope(each[::step], likelihood) for each in draws])
    diagnosis = np.select(
        [by_prior < SENSITIVE, by_data < SENSITIVE],
        ["", "the prior decides more than the data"],
        "the prior and the data may conflict",
    )
    columns = {"prior": by_prior, "likelihood": by_data, "diagnosis": diagnosis}
    return pd.DataFrame(columns, pd.Index(list(fit.draws), name="parameter"))


def _slope(draws: Floats, log_density: Floats) -> float:
    """The distance that the distribution moves, for each doubling of the power."""
    order = np.argsort(draws)
    gaps = np.diff(draws[order])
    total = 0.0
    for power in (1 / POWER, POWER):
        weights = softmax((power - 1) * log_density[order])
        total += max(_distance(gaps, weights), _distance(gaps[::-1], weights[::-1]))
    return total / (2 * np.log2(POWER))


def _distance(gaps: Floats, weights: Floats) -> float:
    """The cumulative Jensen-Shannon distance, from 0 to 1, of weighted draws from plain ones."""
    plain, weighted = np.arange(1, len(weights)) / len(weights), np.cumsum(weights)[:-1]
    middle = (plain + weighted) / 2
    divergence = gaps @ (xlogy(plain, plain / middle) + xlogy(weighted, weighted / middle))
    return float(np.sqrt(max(divergence, 0) / np.log(2) / (2 * gaps @ middle)))
