"""The forms that a term's prior may have. The fitter knows these, and no kind of term.

Each turns hyperparameters, (draw, name), into its *settings*, (draw, setting).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats, Integers


class Independent:
    """Normal values whose sd is the first hyperparameter."""

    def settings(self, hyper: Floats) -> Floats:
        return hyper[:, :1]

    def variance(self, settings: Floats) -> Floats:
        """About what the term adds to that of its predictor."""
        return settings[:, 0] ** 2

    def draw(self, settings: Floats, size: int, rng: np.random.Generator) -> Floats:
        return settings * rng.standard_normal((len(settings), size))


@dataclass(frozen=True, eq=False)
class Explicit:
    """Values that are a function of the hyperparameters: they are the settings."""

    settings: Callable[[Floats], Floats]

    def variance(self, settings: Floats) -> Floats:
        return settings.var(axis=1)

    def draw(self, settings: Floats, size: int, rng: np.random.Generator) -> Floats:
        return settings


@dataclass(frozen=True, eq=False)
class Spectral:
    """Independent normals along orthonormal `axes`, (value, axis). The settings are their sds."""

    axes: Floats
    settings: Callable[[Floats], Floats]

    def variance(self, settings: Floats) -> Floats:
        return np.square(settings).mean(axis=1)

    def draw(self, settings: Floats, size: int, rng: np.random.Generator) -> Floats:
        return (settings * rng.standard_normal(settings.shape)) @ self.axes.T


@dataclass(frozen=True, eq=False)
class Markov:
    """Series end to end, in which each value is a multiple of the one before, plus normal noise.

    The settings are that multiple, the noise's precision, and the precision of a first value.

    Attributes:
        lengths: Those of the series.
        centred: Whether each sums to zero. A first value then has a precision of 0.
    """

    lengths: Integers
    settings: Callable[[Floats], Floats]
    centred: bool = False

    @property
    def starts(self) -> Integers:
        return np.cumsum(self.lengths) - self.lengths

    def means(self, values: Floats) -> Floats:
        """For each value, the mean of its series."""
        means = np.add.reduceat(values, self.starts, axis=-1) / self.lengths
        return means.repeat(self.lengths, axis=-1)

    def variance(self, settings: Floats) -> Floats:
        return self.lengths.mean() / 6 / settings[:, 1] if self.centred else 1 / settings[:, 2]

    def draw(self, settings: Floats, size: int, rng: np.random.Generator) -> Floats:
        carry, precision, first = settings.T
        values = rng.standard_normal((size, len(settings)))
        starts = self.starts
        values[starts] *= 0 if self.centred else first**-0.5
        for step in range(1, self.lengths.max()):
            at = starts[self.lengths > step] + step
            values[at] = carry * values[at - 1] + values[at] * precision**-0.5
        return values.T - self.means(values.T) if self.centred else values.T


type Structure = Independent | Explicit | Spectral | Markov
