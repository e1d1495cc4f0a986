"""Means over the noise of unknown groups, where they have no closed form."""

from collections.abc import Callable, Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.families.predictors import Linear, Noise
from tallies.special.normal_average import normal_average

STEP = 0.6  # in a linear predictor; resolves a mean to about 1e-7


def over_noise(
    function: Callable[[Linear], Floats], linear: Linear, noise: Noise, names: Sequence[str]
) -> Floats:
    """The average of a bounded function over independent noise in the named predictors."""
    if not names:
        return function(linear)
    name, *others = names

    def shifted(shift: Floats) -> Floats:
        return over_noise(function, linear._replace(**{name: linear[name] + shift}), noise, others)

    return normal_average(shifted, np.asarray(noise.variance(name), float), STEP)
