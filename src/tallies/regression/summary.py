"""Summaries of draws."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tallies.arrays import Floats, quantile_levels
from tallies.distributions import checks
from tallies.inference.diagnostics import diagnose, sorted_quantiles
from tallies.parallel.threads import one_blas_thread

STATISTICS = ("median", "lower", "upper", "mean", "sd")
COLUMNS = [*STATISTICS, "ess", "rhat"]
BATCH_CELLS = 1_000_000
# A tail like x^(-1 / k) has no variance from k = 1/2. The estimate is near 0.17 for a normal,
# and 0.3 for an exponential.
HEAVY_TAIL = 0.5
TAIL = 0.025  # the share of the draws on each side that the estimate uses


def describe(draws: Floats, mass: float, bounded: bool = False) -> dict[str, Floats]:
    """`STATISTICS` along the last axis. What is bounded has moments, however long its tail."""
    mass = checks.mass(mass)
    ordered = np.array(draws, float, order="C")
    if not bounded:
        ordered.sort()
    with np.errstate(all="ignore"):
        quantiles = _selected_quantiles if bounded else sorted_quantiles
        median, lower, upper = quantiles(ordered, quantile_levels(mass))
        heavy = not bounded and _tail_index(ordered, median) > HEAVY_TAIL
        mean = np.where(heavy, np.nan, ordered.mean(axis=-1))
        ordered -= mean[..., None]
        sd = np.sqrt(np.vecdot(ordered, ordered) / (ordered.shape[-1] - 1))
    return {"median": median, "lower": lower, "upper": upper, "mean": mean, "sd": sd}


def _selected_quantiles(values: Floats, probabilities: tuple[float, ...]) -> Floats:
    """`sorted_quantiles` of the median and two ends, in half the time of a sort. It shuffles."""
    last = values.shape[-1] - 1
    median, lower, upper = ranks = [int(each * last) for each in probabilities]
    values.partition(median)
    if lower < median:
        values[..., :median].partition(lower)
    if upper > median:
        values[..., median + 1 :].partition(upper - median - 1)
    found = []
    for rank, probability in zip(ranks, probabilities, strict=True):
        bound = min((each for each in ranks if each > rank), default=last)
        following = values[..., min(rank + 1, last) : bound + 1].min(axis=-1)
        pair = np.stack([values[..., rank], following], axis=-1)
        found += [*sorted_quantiles(pair, (probability * last - rank,))]
    return np.array(found)


def _tail_index(ordered: Floats, median: Floats) -> Floats:
    """Hill's estimate of k for the heavier tail."""
    count = max(int(ordered.shape[-1] * TAIL), 2)
    tails = np.abs(
        np.array([ordered[..., count::-1], ordered[..., -count - 1 :]]) - median[..., None]
    )
    reach = tails[..., 0].max(axis=0)
    return np.log(np.maximum(tails[..., 1:] / reach[..., None], 1)).mean(axis=-1).max(axis=0)


@one_blas_thread()
def statistics(draws: Floats, mass: float) -> Floats:
    """`COLUMNS` for each of (quantity, chain, draw)."""
    described = describe(draws.reshape(len(draws), -1), mass)
    diagnostics = diagnose(draws)
    return np.column_stack([*described.values(), diagnostics.bulk, diagnostics.rhat])


def parameter_table(draws: Mapping[str, Floats], mass: float) -> pd.DataFrame:
    values = statistics(np.array(list(draws.values())), mass)
    table = pd.DataFrame(values, pd.Index(list(draws), name="parameter"), COLUMNS)
    table.attrs["mass"] = mass
    return table
