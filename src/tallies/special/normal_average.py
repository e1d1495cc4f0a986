"""The average of a smooth, bounded function over normal noise."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tallies.arrays import Floats

REACH, WIDEST_STEP = 6, 0.75  # in sds; the normal itself is then summed to 1e-8
MOST_NODES = 150  # on each side. Only draws from a vague prior ask for more


def normal_average(function: Callable[[Floats], Floats], variance: Any, step: float) -> Floats:
    """E function(noise), by the trapezoid rule. `step` in the noise resolves the function."""
    sd = np.sqrt(variance)
    if not (widest := np.max(sd, initial=0)):
        return function(sd)
    count = min(np.ceil(REACH * np.hypot(1 / WIDEST_STEP, widest / step)), MOST_NODES)
    scores = np.arange(-count, count + 1) * REACH / count
    weights = np.exp(-scores * scores / 2)
    total: Any = sum(weight * function(z * sd) for z, weight in zip(scores, weights, strict=True))
    return total / weights.sum()
