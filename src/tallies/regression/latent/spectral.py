"""Values that are independent along some axes, given a likelihood for each value.

At the estimate, the innovations along the axes have a normal conditional, with a mean m and a
covariance R Rᵀ. Elsewhere, where an axis's sd is r times the estimate's, its innovation is

    n = r g² m + g R z,    g² = (e + 1) / (e r² + 1),

with e the likelihood's information on that innovation, given the others. That follows the sds
exactly if all values are equally well informed, or none or all very well; and closely otherwise.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy.linalg import blas, lapack

from tallies.arrays import Floats
from tallies.regression.latent.column import Conditional, Coupling, pulled, push_back
from tallies.regression.latent.parts import Part


class SpectralPart(Part):
    is_independent = False

    def __init__(self, axes: Floats, sds: Floats) -> None:
        self.axes, self.sds = axes, sds

    def resist(self, vectors: Floats) -> Floats:
        return self.axes @ (self.axes.T @ vectors / self.sds[:, None] ** 2)

    def inform(self, information: Floats) -> None:
        self.information = information
        scaled = self.axes * self.sds
        scaled *= np.sqrt(information)[:, None]
        precision = blas.dsyrk(1.0, scaled.T)
        self.by_axis = precision.diagonal().copy()
        precision[np.diag_indices(len(precision))] += 1
        self.root = lapack.dtrtri(lapack.dpotrf(precision, overwrite_a=1)[0], overwrite_c=1)[0]

    def solve(self, vectors: Floats) -> Floats:
        return self.axes @ (self.sds[:, None] * self._innovations(vectors))

    def conditional(
        self, span: slice, score: Floats, couplings: Sequence[Coupling], slack: Any
    ) -> Conditional:
        rotated = [Coupling(each.source, self._innovations(each.matrix)) for each in couplings]
        return SpectralColumn(self, span, self._innovations(score[:, None])[:, 0], rotated)

    def _innovations(self, pulls: Any) -> Floats:
        return self.root @ (self.root.T @ (self.sds[:, None] * (pulls.T @ self.axes).T))


class SpectralColumn:
    """The `Conditional`. Its score and couplings give m."""

    def __init__(
        self, part: SpectralPart, span: slice, score: Floats, couplings: Sequence[Coupling]
    ) -> None:
        self._part, self._span, self._score, self._couplings = part, span, score, couplings
        self.settings = len(part.sds)
        self._effective = part.by_axis
        self._log_determinant = np.log(part.root.diagonal()).sum()

    def forward(self, values: Floats, z: Floats, sds: Floats, mean: Any) -> tuple[Floats, Any]:
        part, ratio = self._part, sds / self._part.sds
        square = (self._effective + 1) / (self._effective * ratio * ratio + 1)
        centre = square * pulled(self._score, self._couplings, values)
        noise = np.sqrt(square) * (z @ part.root.T)
        innovations = ratio * centre + noise
        values[:, self._span] = (sds * innovations) @ part.axes.T
        return innovations, (innovations, sds, ratio, square, centre, noise)

    def log_density(self, tape: Any) -> Floats:
        innovations, _, _, square, *_ = tape
        return (np.log(square) - innovations**2).sum(axis=1) / 2 + self._log_determinant

    def pullback(
        self, tape: Any, slopes: Floats, by_innovation: Any, with_mean: bool
    ) -> tuple[Floats, Floats, Any]:
        part, (innovations, sds, ratio, square, centre, noise) = self._part, tape
        by_axis = slopes[:, self._span] @ part.axes
        own = sds * by_axis - innovations
        by_log_root = own * (2 * ratio * centre + noise) + 1
        fall = ratio * square * (self._effective / (self._effective + 1))
        by_sd = by_axis * innovations + (own * centre - by_log_root * fall) / part.sds
        push_back(own * ratio * square, self._couplings, slopes)
        return (np.sqrt(square) * own) @ part.root, by_sd, None
