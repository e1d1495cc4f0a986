"""The affine map under which a posterior is close to a standard normal."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.inference.density import Density, Need
from tallies.inference.mode import covariance_factor


@dataclass(frozen=True)
class Whitening:
    """point = centre + (factor @ leading coordinates, scales * the other coordinates)."""

    centre: Floats
    factor: Floats
    scales: Floats

    @classmethod
    def from_precision(cls, centre: Floats, precision: Floats) -> Whitening:
        """The Laplace approximation. Coordinates beyond `precision` are already standard."""
        return cls(centre, covariance_factor(precision), np.ones(len(centre) - len(precision)))

    def after(self, shift: Floats, matrix: Floats) -> Whitening:
        """The dense whitening of `shift + matrix @ white`."""
        factor = self._apply(matrix.T, self.factor.T, self.scales).T
        return Whitening(self.points(shift[None])[0], factor, np.ones(0))

    def points(self, white: Floats) -> Floats:
        return self._apply(white, self.factor.T, self.scales) + self.centre

    def white(self, points: Floats) -> Floats:
        return self._apply(points - self.centre, np.linalg.inv(self.factor).T, 1 / self.scales)

    def pull(self, density: Density) -> Density:
        """The same density as a function of the whitened coordinates."""

        def whitened(white: Floats, need: Need) -> tuple[Any, Any]:
            value, gradient = density(self.points(white), need)
            return value, self._apply(gradient, self.factor, self.scales) if need.gradient else None

        return whitened

    @staticmethod
    def _apply(vectors: Floats, matrix: Floats, scales: Floats) -> Floats:
        if not len(scales):
            return vectors @ matrix
        result = vectors * np.append(np.zeros(dense := len(matrix)), scales)
        result[:, :dense] = vectors[:, :dense] @ matrix
        return result


def beyond_noise(estimate: Floats, noise: float) -> Floats:
    """Zero within 2.5 standard errors of zero, and close to the estimate well beyond that."""
    return estimate * np.maximum(0, 1 - (2.5 * noise) ** 2 / (estimate**2 + 1e-300))
