"""Split Hamiltonian Monte Carlo, for many chains at once.

The standard normal part of a whitened density is followed exactly, by rotating position and
momentum, and only the remainder acts through kicks (Shahbaba, Lan, Johnson and Neal, 2014). A
quarter turn in one step is an independent draw from a normal posterior; a harder one takes the
same turn in more steps.
"""

import math
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats
from tallies.inference.density import BOTH, GRADIENT, Density

# The first and last steps, as a share of the others. At 0.79 the rule is of fourth order; a little
# more suits large steps, and leaves a fifth to a tenth of the squared error of equal ones.
END_STEP = 5 / 6


class State(NamedTuple):
    """Each chain's whitened position, log density, and gradient beyond the standard normal's."""

    position: Floats
    value: Floats
    force: Floats


def state_at(density: Density, position: Floats) -> State:
    value, gradient = density(position, BOTH)
    return State(position, value, gradient + position)


def transition(
    density: Density, state: State, angle: float, steps: int, rng: np.random.Generator
) -> tuple[State, Floats]:
    """Turn every chain by `angle`. Returns the new state and each proposal's energy error."""
    turns, kicks = _schedule(angle, steps)
    position, momentum = state.position, rng.standard_normal(state.position.shape)
    energy = np.vecdot(momentum, momentum) / 2 - state.value
    momentum += kicks[0] * state.force
    for step, turn in enumerate(turns, 1):
        cos, sin = math.cos(turn), math.sin(turn)
        position, momentum = cos * position + sin * momentum, cos * momentum - sin * position
        value, force = density(position, GRADIENT if step < steps else BOTH)
        force += position
        momentum += kicks[step] * force

    error = np.vecdot(momentum, momentum) / 2 - value - energy
    error[~np.isfinite(error)] = np.inf
    stay = np.flatnonzero(error >= rng.standard_exponential(len(error)))
    proposal = State(position, value, force)
    if len(stay):
        for new, old in zip(proposal, state, strict=True):
            new[stay] = old[stay]
    return proposal, error


def _schedule(angle: float, steps: int) -> tuple[list[float], list[float]]:
    """The turns, and the kicks before, between and after them.

    To first order the energy error is that of the kicks as a quadrature rule along the path. Equal
    steps are the trapezoid rule, whose error comes from its two ends, and short end steps cancel
    most of it. The kicks are scaled to be exact for a normal that is merely off centre.
    """
    if steps == 1:
        return [angle], [math.tan(angle / 2)] * 2
    step = angle / (steps - 2 + 2 * END_STEP)
    end = END_STEP * step
    first, kick = math.tan(end - step / 2), 2 * math.sin(step / 2) / math.cos(end - step / 2)
    return [end, *[step] * (steps - 2), end], [first, *[kick] * (steps - 1), first]
