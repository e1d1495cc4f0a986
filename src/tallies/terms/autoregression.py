"""ar1(t): stationary noise, whose correlation is ρ^k between times that are k steps apart."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.terms.base import Normals
from tallies.terms.parameters import Correlation, Hyperparameter, Sd
from tallies.terms.series import Series
from tallies.terms.structures import Markov, Structure


class Autoregression(Series):
    figure = "noise"
    is_noise = True
    guide = "The cor of ar1 is between one time and the next."

    def hyperparameters(self) -> Sequence[Hyperparameter]:
        return [Sd(f"sd({self.name})"), Correlation(f"cor({self.name})", self.state.get("gap", 1))]

    def structure(self) -> Structure:
        return Markov(self.lengths, _settings)

    def transition(self, hyper: Floats, steps: int) -> tuple[Floats, Floats]:
        carry = hyper[:, 1] ** steps
        return carry, hyper[:, 0] * np.sqrt(1 - carry**2)

    def new_series(self, hyper: Floats, normals: Normals) -> Floats:
        return hyper[:, :1] * normals(0)[:, None]


def _settings(hyper: Floats) -> Floats:
    sd, correlation = hyper.T
    return np.column_stack([correlation, sd**-2 / (1 - correlation**2), sd**-2])
