"""Probabilities that are proportional to the exponentials of scores. Levels come first."""

from collections.abc import Callable

import numpy as np

from tallies.arrays import Floats


def tallied(codes: Floats, levels: int) -> Floats:
    """(level, row): 1 at each row's level."""
    return (codes == np.arange(levels)[:, None]).astype(np.result_type(codes, np.float32))


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def softmax_terms(
    scores: Floats, counts: Floats, trials: Floats | float = 1.0
) -> tuple[Callable[[], Floats], Callable[[], Floats]]:
    """Functions for Σ count × log p, and for its slopes in the scores, which are overwritten."""
    scores -= scores.max(axis=0)
    odds = np.exp(scores)
    total = odds.sum(axis=0)
    return (
        lambda: np.einsum("k...,k...->...", counts, scores) - trials * np.log(total),
        lambda: counts - odds * (trials / total),
    )
