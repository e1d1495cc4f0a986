"""Chains that advance together, with the settings that they run under."""

import math
from collections.abc import Callable

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.inference.kernel import State, state_at, transition
from tallies.inference.target import Density
from tallies.inference.whitening import Whitening

QUARTER_TURN = math.pi / 2
MAX_STEPS = 400
DIVERGENT_ERROR = 50.0


class Chains:
    """Chains started from draws of the normal approximation.

    Attributes:
        angle: The mean angle of a trajectory.
        step: The largest step allowed.
        gradients: How many each chain has taken so far.
    """

    state: State

    def __init__(
        self,
        density: Density,
        whitening: Whitening,
        count: int,
        rng: np.random.Generator,
        on_iteration: Callable[[], None],
    ) -> None:
        self.count, self.angle, self.step, self.gradients = count, QUARTER_TURN, QUARTER_TURN, 0
        self._density, self._rng, self._on_iteration = density, rng, on_iteration
        self.whitening = whitening
        self._place(rng.standard_normal((count, len(whitening.centre))))

    @property
    def steps(self) -> int:
        return min(math.ceil(self.angle / self.step - 1e-9), MAX_STEPS)

    def advance(self) -> Floats:
        """Make one transition, and return its energy errors."""
        # Near a half turn every chain would land on its own mirror image, so long paths vary more.
        jitter = min(0.15 + 0.6 * (self.angle / QUARTER_TURN - 1), 0.6)
        angle = self.angle * self._rng.uniform(1 - jitter, 1 + jitter)
        steps = max(round(self.steps * angle / self.angle), 1)
        self.state, error = transition(self._whitened, self.state, angle, steps, self._rng)
        self.gradients += steps
        self._on_iteration()
        return error

    def rewhiten(self, whitening: Whitening) -> None:
        """Change coordinates, leaving every chain where it is."""
        points = self.whitening.points(self.state.position)
        self.whitening = whitening
        self._place(whitening.white(points))

    def restart(self, stuck: Booleans) -> None:
        """Move stuck chains to where others are, or halfway to the centre if all are stuck."""
        position = self.state.position.copy()
        if stuck.all():
            position /= 2
        else:
            position[stuck] = position[self._rng.choice(np.flatnonzero(~stuck), stuck.sum())]
        self._place(position)

    def _place(self, position: Floats) -> None:
        self._whitened = self.whitening.pull(self._density)
        self.state = state_at(self._whitened, position)
