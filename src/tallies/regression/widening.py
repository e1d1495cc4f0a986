"""Default priors must not overrule the data. Where one would, it is widened."""

import numpy as np

from tallies.arrays import Floats
from tallies.regression.model import Approximation, Model

FAR = 1.7  # prior sds between the prior's centre and an estimate that it does not expect
PULL = 0.25  # posterior sds by which a prior may move such an estimate
VAGUE = 40  # a prior this many times as wide leaves the data alone
CLEAR = 2.5  # posterior sds by which the data alone must set the estimate apart


def widen(model: Model, found: Approximation) -> tuple[dict[str, float], Approximation]:
    """New sds for default normal priors whose estimates lie clearly beyond them, by name.

    Under separation the data give no size, only a direction, and the prior stays as it is.
    """
    pairs = zip(model.layout.names, model.priors, strict=True)
    defaults = {name.text: prior for name, prior in pairs if prior.is_default and prior.is_normal}
    if not defaults:
        return {}, found
    rows = np.array([prior.row for prior in defaults.values()])
    centres, sds = np.array([prior.normal() for prior in defaults.values()]).T

    def departures(approximation: Approximation) -> tuple[Floats, Floats]:
        variances = np.vecdot(rows @ approximation.covariance, rows)
        return np.abs(rows @ approximation.mode - centres), np.sqrt(variances)

    def under(new_sds: dict[str, float]) -> Approximation:
        approximate = model.grouped if model.covariances else model.plain
        return approximate(model.widened(new_sds), found.mode)

    distance, spread = departures(found)
    if not ((distance > FAR * sds) & (distance / sds**2 * spread > PULL)).any():
        return {}, found
    distance, spread = departures(under(dict(zip(defaults, VAGUE * sds, strict=True))))
    overruled = (distance > FAR * sds) & (distance > CLEAR * spread)
    widened = {
        name: float(np.ceil(2 * far))
        for name, far, needed in zip(defaults, distance, overruled, strict=True)
        if needed
    }
    return widened, under(widened) if widened else found
