"""Posterior moments of a smooth function of the parameters, from a few points instead of all draws.

A very large table has a narrow, normal posterior, across which a row's prediction or log
likelihood is all but a straight line. Its mean and sd then follow from two points per parameter.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.families import Family
from tallies.regression.parameters import Parameters, flatten

# Below this many draws × rows (1 GB), every draw is used.
MANY_CELLS = 2**27
# A posterior's skewness on a log or log odds scale is about its sd. At this sd a normal interval's
# ends are off by 0.025 sd, which is under half the Monte Carlo error of 2,000 draws.
NARROW = 0.05
# Four standard errors of the skewness and the excess kurtosis of 1,500 normal draws.
MAX_SKEWNESS, MAX_KURTOSIS = 0.25, 0.5
STEP = 0.05


class Expanded(NamedTuple):
    """A function's posterior mean and sd, and the size of its second derivatives per sd."""

    mean: Floats
    sd: Floats
    curvature: Floats

    @property
    def narrow(self) -> Booleans:
        return (self.sd < NARROW) & (self.curvature < NARROW)

    @classmethod
    def of(cls, values: Floats) -> Expanded:
        """From a function's values at the `expansion_points`, along the first axis."""
        up, down = np.split(values[1:] - values[0], 2)
        bends = (up + down) / STEP**2
        sd = np.sqrt(np.square(up - down).sum(axis=0)) / (2 * STEP)
        return cls(values[0] + bends.sum(axis=0) / 2, sd, np.abs(bends).sum(axis=0))


def expansion_points(parameters: Parameters, rows: int) -> Parameters | None:
    """Small steps `along_axes`, if the job is large and the draws look normal."""
    if parameters.effects or parameters.terms or len(parameters) * rows < MANY_CELLS:
        return None
    draws = flatten(parameters)
    centre, sd = draws.mean(axis=0), draws.std(axis=0)
    scores = (draws - centre)[:, sd > 0] / sd[sd > 0]
    skewness, kurtosis = (scores**3).mean(axis=0), (scores**4).mean(axis=0) - 3
    if np.abs(skewness).max() > MAX_SKEWNESS or np.abs(kurtosis).max() > MAX_KURTOSIS:
        return None
    return along_axes(parameters, STEP)


def along_axes(parameters: Parameters, step: float | None = None) -> Parameters:
    """The mean, then `step` sds up each principal axis, then as many down each.

    By default the step is that at which the points have the covariance of the draws.
    """
    draws = flatten(parameters)
    centre = draws.mean(axis=0)
    _, lengths, axes = np.linalg.svd(draws - centre, full_matrices=False)
    steps = (step or np.sqrt(len(axes) + 0.5)) * axes * lengths[:, None] / np.sqrt(len(draws) - 1)
    return _unflatten(np.vstack([centre, centre + steps, centre - steps]), parameters)


def of_the_mean(parameters: Parameters, family: Family) -> Parameters:
    """The parameters without those of the predictors on which no mean depends."""
    idle = {each.name for each in family.predictors() if not each.moves_mean}
    kept = {name: draws for name, draws in parameters.coefficients.items() if name not in idle}
    return replace(parameters, coefficients=kept)


def _unflatten(points: Floats, like: Parameters) -> Parameters:
    ends = np.cumsum([values.shape[1] for values in like.coefficients.values()])
    *coefficients, cutpoints = np.split(points, ends, axis=1)
    return Parameters(
        dict(zip(like.coefficients, coefficients, strict=True)),
        None if like.cutpoints is None else cutpoints,
    )
