"""rw(t): a level that drifts by a normal step in each unit of time, and sums to zero."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.terms.base import Normals
from tallies.terms.parameters import Hyperparameter, Sd
from tallies.terms.series import Series
from tallies.terms.structures import Markov, Structure


class RandomWalk(Series):
    guide = "The sd of a walk is that of one step."

    def hyperparameters(self) -> Sequence[Hyperparameter]:
        # Over n steps, a walk's variance about its own mean is n / 6 times that of one step.
        return [Sd(f"sd({self.name})", float(np.sqrt(6 / self.lengths.max())))]

    def structure(self) -> Structure:
        return Markov(self.lengths, _settings, centred=True)

    def transition(self, hyper: Floats, steps: int) -> tuple[Floats, Floats]:
        return np.ones(len(hyper)), hyper[:, 0] * np.sqrt(steps)

    def new_series(self, hyper: Floats, normals: Normals) -> Floats:
        """One that sums to zero over the whole time that was fitted."""
        steps = [normals(step) for step in range((self.first + self.lengths).max())]
        walk = np.cumsum(steps, axis=0).T * hyper
        return walk - walk.mean(axis=1, keepdims=True)


def _settings(hyper: Floats) -> Floats:
    return np.hstack([np.ones_like(hyper), hyper**-2, np.zeros_like(hyper)])
