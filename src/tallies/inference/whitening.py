"""The affine map under which a posterior is close to a standard normal."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.inference.mode import covariance_factor
from tallies.inference.target import Density


@dataclass(frozen=True)
class Whitening:
    """point = centre + (factor @ leading coordinates, scales * the other coordinates)."""

    centre: Floats
    factor: Floats
    scales: Floats

    @classmethod
    def from_precision(cls, centre: Floats, precision: Floats) -> "Whitening":
        """The Laplace approximation. Coordinates beyond `precision` are already standard."""
        return cls(centre, covariance_factor(precision), np.ones(len(centre) - len(precision)))

    def points(self, white: Floats) -> Floats:
        return self._apply(white, self.factor.T, self.scales) + self.centre

    def white(self, points: Floats) -> Floats:
        return self._apply(points - self.centre, np.linalg.inv(self.factor).T, 1 / self.scales)

    def pull(self, density: Density) -> Density:
        """The same density as a function of the whitened coordinates."""

        def whitened(white: Floats, with_value: bool) -> tuple[Any, Floats]:
            value, gradient = density(self.points(white), with_value)
            return value, self._apply(gradient, self.factor, self.scales)

        return whitened

    @staticmethod
    def _apply(vectors: Floats, matrix: Floats, scales: Floats) -> Floats:
        if not len(scales):
            return vectors @ matrix
        dense = len(matrix)
        return np.concatenate([vectors[:, :dense] @ matrix, vectors[:, dense:] * scales], axis=1)
