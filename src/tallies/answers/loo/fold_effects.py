"""Effects that only the rows left out speak of, where no quadrature removes them.

Without those rows, the effects' innovations n follow their prior p, which is far wider than their
draws. But 1 / density is the posterior mean of q(n) / (p(n) likelihood) for any density q (Gelfand
and Dey, 1994), and that ratio hardly varies if q is like n's posterior given the other parameters.
"""

from collections.abc import Iterable

import numpy as np

from tallies.answers.loo.folds import Folds
from tallies.arrays import Floats
from tallies.regression.parameters import flatten
from tallies.regression.record import Fitted

DRAWS_PER_FEATURE = 40
SHRINK = 0.95  # of q's sds, since only too wide a q gives ratios a heavy tail


def log_prior_over_fitted(fit: Fitted, folds: Folds, terms: Iterable[int]) -> Floats | None:
    """log p(n) - log q(n), (draw, fold); None if no group of these terms lies within a fold."""
    rows, draws, total = fit.design.rows, fit.parameters, None
    for term in terms:
        index = rows.groups[term].index
        weights = np.bincount(index, rows.weights)
        fold, group, pair = folds.meeting(index, len(weights))
        if (inside := np.bincount(pair, folds.weights) >= weights[group]).any():
            fold, group = fold[inside], group[inside]
            innovations = np.linalg.pinv(draws.factors[term]) @ draws.effects[term][..., group]
            total = np.zeros((len(draws), len(folds))) if total is None else total
            np.add.at(total.T, fold, _log_ratios(innovations.T, _features(fit, term)))
    return total


def _features(fit: Fitted, term: int) -> Floats:
    """What the innovations' means are regressed on, (draw, feature)."""
    draws = fit.parameters
    own = draws.factors[term].reshape(len(draws), -1)
    features = np.hstack([np.ones((len(draws), 1)), own, flatten(draws), own**2])
    return features[:, : max(len(draws) // DRAWS_PER_FEATURE, 1)]


def _log_ratios(innovations: Floats, features: Floats) -> Floats:
    """(group, draw), from (group, column, draw). Each half's q is fitted to the other half."""
    halves, parts = np.array_split(np.arange(len(features)), 2), []
    for own, other in (halves, halves[::-1]):
        coefficients = innovations[..., other] @ np.linalg.pinv(features[other]).T
        residuals = innovations - coefficients @ features.T
        covariance = residuals[..., other] @ residuals[..., other].mT / len(other)
        root = SHRINK * np.linalg.cholesky(covariance + 1e-12 * np.eye(covariance.shape[1]))
        white = np.linalg.inv(root) @ residuals[..., own]
        squares = (np.square(white) - np.square(innovations[..., own])).sum(axis=1)
        parts.append(squares / 2 + np.log(root.diagonal(0, 1, 2)).sum(axis=1, keepdims=True))
    return np.hstack(parts)
