"""Default priors must not overrule the data. Where one would, it is widened."""

from collections.abc import Callable, Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.regression.model import Approximation
from tallies.regression.priors import Prior

FAR = 1.7  # prior sds between the prior's centre and an estimate that it does not expect
PULL = 0.25  # posterior sds by which a prior may move such an estimate
VAGUE = 40  # a prior this many times as wide leaves the data alone
CLEAR = 2.5  # posterior sds by which the data alone must set the estimate apart


def widen(
    priors: Sequence[Prior],
    found: Approximation,
    approximate: Callable[[Sequence[Prior], Floats], Approximation],
) -> tuple[Sequence[Prior], Approximation]:
    """Give a default normal prior the size of an estimate that lies clearly beyond it.

    Under separation the data give no size, only a direction, and the prior stays as it is.
    """
    open_to_change = [i for i, prior in enumerate(priors) if prior.is_default and prior.is_normal]
    if not open_to_change:
        return priors, found
    rows = np.array([priors[i].row for i in open_to_change])
    centres, sds = np.array([priors[i].normal() for i in open_to_change]).T

    def departures(approximation: Approximation) -> tuple[Floats, Floats]:
        variances = np.vecdot(rows @ approximation.covariance, rows)
        return np.abs(rows @ approximation.mode - centres), np.sqrt(variances)

    def with_sds(new: Floats) -> list[Prior]:
        changed = dict(zip(open_to_change, new.tolist(), strict=True))
        return [
            prior.widened(changed[i]) if i in changed else prior for i, prior in enumerate(priors)
        ]

    distance, spread = departures(found)
    if not ((distance > FAR * sds) & (distance / sds**2 * spread > PULL)).any():
        return priors, found
    distance, spread = departures(approximate(with_sds(VAGUE * sds), found.mode))
    overruled = (distance > FAR * sds) & (distance > CLEAR * spread)
    if not overruled.any():
        return priors, found
    widened = with_sds(np.where(overruled, np.ceil(2 * distance), sds))
    return widened, approximate(widened, found.mode)
