"""Looking along a posterior's ridges for mass that some draws lack.

Importance weights say nothing of an arm that no proposal reaches. So each leading coordinate is
held far out on either side, the others climb to the ridge, and the density there gives the mass.
"""

import math

import numpy as np

from tallies.arrays import Floats
from tallies.inference.density import BOTH, Density
from tallies.inference.whitening import Whitening

REACHES = 4, 5, 5, 5  # sds of the coordinate, at each step of the climb
LENGTH = 2  # sds, that an arm is taken to have
SLACK = 3  # a factor by which the draws may fall short of that rough mass
LONGEST_STEP = 3


@np.errstate(all="ignore")
def lacks_an_arm(density: Density, whitening: Whitening, draws: Floats, missable: float) -> bool:
    """Whether a ridge holds over `missable` more than the draws show, beyond the first reach."""
    dense, sds = len(whitening.factor), np.linalg.norm(whitening.factor, axis=1)
    scores = (draws[:, :dense] - whitening.centre[:dense]) / sds
    shown = np.append(REACHES[0] < scores.T, -REACHES[0] > scores.T, axis=0).mean(axis=1)
    directions = np.zeros((2 * dense, len(whitening.centre)))
    directions[:, :dense] = np.vstack([whitening.factor, -whitening.factor])
    directions /= np.tile(sds, 2)[:, None]
    heights = np.log((missable + SLACK * shown) * math.sqrt(2 * math.pi) / LENGTH)

    whitened, across, rates = whitening.pull(density), 0 * directions, np.ones(2 * dense)
    before = None
    for reach in REACHES:
        values, slopes = whitened(np.vstack([0 * across[:1], across + reach * directions]), BOTH)
        excess, slopes = values[1:] - values[0] - heights, slopes[1:]
        if reach > REACHES[0] and (excess > 0).any():
            return True
        slopes -= np.vecdot(slopes, directions)[:, None] * directions
        squares = np.vecdot(slopes, slopes)
        if before is not None:  # the curvature along the last step (Barzilai and Borwein, 1988)
            steps, old = before
            rates = np.nan_to_num(np.vecdot(steps, steps) / np.vecdot(steps, old - slopes), nan=1)
        steps = slopes * np.fmin(rates.clip(0.02, 2), LONGEST_STEP / np.sqrt(squares))[:, None]
        if not (kept := excess + squares > 0).any():  # twice what a normal's climb would gain
            break
        across, directions, heights = (across + steps)[kept], directions[kept], heights[kept]
        rates, before = rates[kept], (steps[kept], slopes[kept]) if reach > REACHES[0] else None
    return False
