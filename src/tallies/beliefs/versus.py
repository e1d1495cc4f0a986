"""One arm against a control: by how much it differs, and what the prior has done to that."""

from typing import NamedTuple

import numpy as np

from tallies.arrays import quantile_levels
from tallies.beliefs.contrasts import Difference, Ratio
from tallies.distributions import Continuous

HEAVY_PRIOR = 1 / 3  # a prior with more of a posterior's weight is pointed out


class Versus(NamedTuple):
    """The chance of being better, and the medians and intervals of the lift and the difference.

    The lift is arm / control - 1. There is none where they can be negative.
    """

    p_better: float = np.nan
    lift: float = np.nan
    lift_lower: float = np.nan
    lift_upper: float = np.nan
    difference: float = np.nan
    difference_lower: float = np.nan
    difference_upper: float = np.nan


def versus(
    arm: Continuous, control: Continuous, mass: float, margin: float = 0, sign: int = 1
) -> Versus:
    """With a `sign` of -1, lower is better."""
    difference, levels = Difference(arm, control, ("arm", "control")), quantile_levels(mass)
    chance = difference.sf(margin) if sign > 0 else difference.cdf(-margin)
    positive = min(arm.support()[0], control.support()[0]) >= 0
    lifts = Ratio(arm, control, ("arm", "control")).ppf(levels) - 1 if positive else [np.nan] * 3
    return Versus(*map(float, (chance, *lifts, *difference.ppf(levels))))


def prior_share(posterior: Continuous, unaided: Continuous) -> float:
    """How much of a posterior's weight is the prior's, beside the posterior from a vague one."""
    return 1 - _weight(unaided) / _weight(posterior)


def _weight(belief: Continuous) -> float:
    """The sample that would give this mean and variance."""
    lowest, highest = belief.support()
    above = float(belief.mean()) - lowest
    return above * (1 - above / (highest - lowest)) / float(belief.var())
