"""Chains that advance together, with the settings that they run under."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.inference.density import VALUE, Density, Need
from tallies.inference.kernel import State, state_at, transition
from tallies.inference.whitening import Whitening

QUARTER_TURN = math.pi / 2
MAX_STEPS = 400
DIVERGENT_ERROR = 50.0
CHECK_EVERY = 32  # iterations between comparisons of single precision with double


class Chains:
    """Chains started from draws of the normal approximation.

    Attributes:
        angle: The mean angle of a trajectory.
        step: The largest step allowed.
        gradients: How many each chain has taken so far.
        is_rough: Whether the density is taken in single precision. That ends once its errors, at
            the places where the chains have been, have an sd above `tolerance`.
    """

    state: State

    def __init__(
        self,
        density: Density,
        whitening: Whitening,
        count: int,
        rng: np.random.Generator,
        on_iteration: Callable[[], None],
        tolerance: float,
    ) -> None:
        self.count, self.angle, self.step, self.gradients = count, QUARTER_TURN, QUARTER_TURN, 0
        self._density, self._rng, self._on_iteration = density, rng, on_iteration
        self.whitening, self.is_rough, self._tolerance = whitening, True, tolerance
        self._iterations, self._roundings = 0, list[float]()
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
        if self.is_rough and self._iterations % CHECK_EVERY == 0:
            self._check_rounding()
        self._iterations += 1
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

    def _check_rounding(self) -> None:
        position, value, _ = self.state
        errors = self._density(self.whitening.points(position), VALUE)[0] - value
        self._roundings.extend(errors[np.isfinite(value)])
        if self._roundings and not np.std(self._roundings) < self._tolerance:
            self.is_rough = False
            self._place(position)

    def _roughly(self, points: Floats, need: Need) -> tuple[Any, Any]:
        """Single precision overflows sooner, which must raise no wall."""
        value, gradient = self._density(points, need._replace(rough=True))
        is_finite = np.isfinite(gradient.sum(axis=1) + (value if need.value else 0))
        if not is_finite.all() and (again := ~is_finite & np.isfinite(points.sum(axis=1))).any():
            exact, gradient[again] = self._density(points[again], need)
            if need.value:
                value[again] = exact
        return value, gradient

    def _place(self, position: Floats) -> None:
        self._whitened = self.whitening.pull(self._roughly if self.is_rough else self._density)
        self.state = state_at(self._whitened, position)
