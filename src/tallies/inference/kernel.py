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
from tallies.inference.target import BOTH, GRADIENT, Density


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
    cos, sin = math.cos(angle / steps), math.sin(angle / steps)
    half_kick = sin / (1 + cos)  # tan(step / 2): exact for a normal that is merely off centre
    kick = 2 * half_kick

    position, momentum = state.position, rng.standard_normal(state.position.shape)
    energy = np.vecdot(momentum, momentum) / 2 - state.value
    momentum += half_kick * state.force
    for remaining in reversed(range(steps)):
        position, momentum = cos * position + sin * momentum, cos * momentum - sin * position
        value, force = density(position, GRADIENT if remaining else BOTH)
        force += position
        momentum += (kick if remaining else half_kick) * force

    error = np.vecdot(momentum, momentum) / 2 - value - energy
    error[~np.isfinite(error)] = np.inf
    stay = np.flatnonzero(error >= rng.standard_exponential(len(error)))
    proposal = State(position, value, force)
    if len(stay):
        for new, old in zip(proposal, state, strict=True):
            new[stay] = old[stay]
    return proposal, error
