"""Events that come in bursts, as the fewer Poisson events that would tell as much."""

import numpy as np
from scipy.special import chdtrc

from tallies.arrays import Floats, Integers

CLEAR = 1e-3  # the p-value below which an item's rows vary more than a Poisson's
_GOLDEN = 0.6180339887  # whose multiples fall evenly between 0 and 1
_SHARES = np.geomspace(1, 0.01, 200)  # of the full weight, to try when rounding


def dispersion(items: Integers, events: Floats, exposure: Floats | None) -> float:
    """How many times a Poisson's variance the rows of an item have; 1 unless it is clearly more.

    Given an item's total, Poisson rows are multinomial. Each item's squares are set against what
    that would give them, so that a row with little exposure cannot decide the matter.
    """
    exposure = np.ones(items.size) if exposure is None else exposure
    totals, sizes = np.bincount(items, events), np.bincount(items, exposure)
    shares = exposure / np.where(sizes > 0, sizes, 1)[items]
    evenness = np.bincount(items, shares**2)
    if not (known := (totals > 1) & (evenness < 1 - 1e-9)).any():
        return 1.0
    squares = np.bincount(items, (events - totals[items] * shares) ** 2)[known]
    totals, evenness = totals[known], evenness[known]
    freedom = (1 / evenness - 1) * (1 - 1 / totals)
    ratio = np.average(squares / (totals * (1 - evenness)), weights=freedom)
    return float(ratio) if chdtrc(freedom.sum(), ratio * freedom.sum()) < CLEAR else 1.0


def whole_events(counts: Floats, sizes: Floats, ratio: float) -> tuple[Floats, Floats]:
    """Whole counts and their exposures, which vary about each item's rate as a Poisson's do.

    The counts are rounded without bias, and are fewer by the noise that adds.
    """
    values, number = np.unique(counts, return_counts=True)
    factors = _SHARES / ratio
    remainders = np.outer(factors, values) % 1
    excess = factors * (_SHARES - 1) * counts.sum() + remainders * (1 - remainders) @ number
    factor = factors[np.argmax(excess <= 0) if excess.min() <= 0 else -1]
    turns = np.empty(counts.size)
    turns[np.lexsort([sizes, counts])] = (_GOLDEN * np.arange(counts.size) + 0.5) % 1
    return np.floor(counts * factor + turns), sizes * factor
