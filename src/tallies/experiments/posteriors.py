"""The arms over all segments: their posteriors, and how they compare."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import chdtr, gammaincinv, ndtr

from tallies.arrays import Floats
from tallies.beliefs.arms import Arm
from tallies.beliefs.ranking import chances_and_losses
from tallies.beliefs.versus import Versus, versus
from tallies.distributions import Continuous, Mixture
from tallies.distributions.mixture import components
from tallies.experiments.measures import ArmMeasure, Posterior
from tallies.experiments.sums import common_mix

WELL_KNOWN = 30  # degrees of freedom from which the mean dispersion gives intervals within 1%
_SCORES, _WEIGHTS = hermegauss(5)


class Aim(NamedTuple):
    """What counts as better, how sure one must be of it, and the mass of intervals."""

    sign: int
    margin: float
    threshold: float
    mass: float


def arm_posterior(measure: ArmMeasure, prior: Any, arm: int) -> Posterior:
    """Data whose units vary d times as much as independent ones count 1 / d times.

    Where few units tell d, the posterior is a mixture over it, as Student's t is over a variance.
    """
    sizes = measure.sums.size
    weights = common_mix(sizes)[:, arm] if len(sizes) > 1 else np.ones(1)  # of its cells
    ratio, freedom = (each[arm] for each in measure.dispersion())
    if not freedom or not (possible := chdtr(freedom, ratio * freedom)) > 1e-9:
        return measure.posterior(prior, arm, weights)
    # The ratio is d times a chi-squared over its freedom, and d is at least 1.
    ratios = ratio * freedom / (2 * gammaincinv(freedom / 2, ndtr(_SCORES) * possible)).clip(1e-100)
    most = max(measure.sums.total[:, arm].sum(), ratio, 1)  # one unit has them all
    ratios = ratios.clip(1, most)
    central = measure.posterior(prior, arm, weights / np.average(ratios, weights=_WEIGHTS))
    if freedom >= WELL_KNOWN:
        return central
    parts = [
        (np.log(weight) + inner, part)
        for weight, each in zip(_WEIGHTS, ratios, strict=True)
        for inner, part in components(measure.posterior(prior, arm, weights / each)[0])
    ]
    log_weights, distributions = zip(*parts, strict=True)
    return Mixture.from_log_weights(distributions, np.array(log_weights)), central[1]


def inflation(measure: ArmMeasure) -> Floats:
    """Each arm's dispersion, where that is allowed for and above 1."""
    ratio, freedom = measure.dispersion()
    return np.where(freedom > 0, ratio, 1).clip(1)


def compared(posteriors: Sequence[Continuous], aim: Aim) -> list[dict[str, float]]:
    """The table's columns for each arm, of which the first is the control."""
    chances, losses = chances_and_losses(posteriors, smallest=aim.sign < 0)
    against = (versus(arm, posteriors[0], aim.mass, aim.margin, aim.sign) for arm in posteriors[1:])
    return [
        table_row(arm.mean(), *arm.interval(aim.mass), chance, loss, *contrast)
        for arm, chance, loss, contrast in zip(
            posteriors, chances, losses, [Versus(), *against], strict=True
        )
    ]


def table_row(*values: Any) -> dict[str, float]:
    """From the numbers of an `Arm`, and then those of its `Versus`."""
    return dict(zip(Arm._fields[1:] + Versus._fields, map(float, values), strict=True))
