"""Values that are independent along some axes, given a likelihood for each value.

At the estimate, the innovations along the axes have a normal conditional, with a mean m and a
covariance R Rᵀ. Elsewhere, where an axis's sd is r times the estimate's, its innovation is

    n = r g² m + g R z,    g² = (e + 1) / (e r² + 1),

with e the likelihood's information on that innovation, given the others. That follows the sds
exactly if all values are equally well informed, or none or all very well; and closely otherwise.

An extra spread multiplies each value's information by its own ratio. Their mean d, weighted by the
information, takes e to e d and m to d m. What differs among them rescales R z value by value.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.linalg import blas, lapack

from tallies.arrays import Floats
from tallies.regression.latent.column import Conditional, Coupling, pulled, push_back
from tallies.regression.latent.dilution import TINY
from tallies.regression.latent.parts import Part


class SpectralPart(Part):
    is_independent = False

    def __init__(self, axes: Floats, sds: Floats) -> None:
        self.axes, self.sds, self.cells = axes, sds, axes.size

    def degrees(self, entries: int) -> Floats:
        return np.r_[np.ones(entries - 1), 2]

    def resist(self, vectors: Floats) -> Floats:
        return self.axes @ (self.axes.T @ vectors / self.sds[:, None] ** 2)

    def inform(self, information: Floats) -> None:
        self.information = information = np.maximum(information, TINY)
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


class Diluted(NamedTuple):
    """By draw: d, the ratios' geometric mean, and the values' scales; or their logs' slopes."""

    mean: Any = 1.0
    typical: Any = 1.0
    scales: Any = None


class SpectralTape(NamedTuple):
    """`gain` is e d r², `plain` the values of R z once rescaled, and `slopes` a `Diluted`."""

    innovations: Floats
    sds: Floats
    gain: Floats
    follow: Floats
    square: Floats
    centre: Floats
    noise: Floats
    plain: Any
    diluted: Diluted
    slopes: Diluted


class SpectralColumn:
    """The `Conditional`. Its score and couplings give m."""

    def __init__(
        self, part: SpectralPart, span: slice, score: Floats, couplings: Sequence[Coupling]
    ) -> None:
        self._part, self._span, self._score, self._couplings = part, span, score, couplings
        self.settings = len(part.sds)
        self._log_determinant = np.log(part.root.diagonal()).sum()
        # The share of each value's precision that the likelihood gives, roughly.
        self._known = part.information / (part.information + np.mean(part.sds**-2))

    def forward(
        self, values: Floats, z: Floats, sds: Floats, mean: Any
    ) -> tuple[Floats, SpectralTape]:
        part, ratio, effective = self._part, sds / self._part.sds, self._part.by_axis
        noise, plain, (diluted, slopes) = (
            blas.dtrmm(1.0, part.root, z.T).T,
            None,
            self._diluted(values),
        )
        if part.dilution:
            plain = (noise * part.sds) @ part.axes.T * diluted.scales
            noise = plain @ part.axes / part.sds
        gain = effective * diluted.mean * ratio * ratio
        follow = ratio * diluted.mean * (effective + 1) / (gain + 1)
        square = (effective * (diluted.mean / diluted.typical) + 1) / (gain + 1)
        centre = follow * pulled(self._score, self._couplings, values)
        noise *= np.sqrt(square)
        innovations = centre + noise
        values[:, self._span] = (sds * innovations) @ part.axes.T
        tape = SpectralTape(
            innovations, sds, gain, follow, square, centre, noise, plain, diluted, slopes
        )
        return innovations, tape

    def log_density(self, tape: SpectralTape) -> Floats:
        return (np.log(tape.square) - tape.innovations**2).sum(axis=1) / 2 + self._log_determinant

    def pullback(
        self, tape: SpectralTape, slopes: Floats, by_innovation: Any, with_mean: bool
    ) -> tuple[Floats, Floats, Any]:
        part, diluted = self._part, tape.diluted
        by_axis = slopes[:, self._span] @ part.axes
        own = tape.sds * by_axis - tape.innovations
        by_follow, by_square = own * tape.centre, (own * tape.noise + 1) / 2  # of logs, as below
        by_gain = -(by_follow + by_square) * tape.gain / (tape.gain + 1)
        by_sd = by_axis * tape.innovations + (by_follow + 2 * by_gain) / tape.sds
        push_back(own * tape.follow, self._couplings, slopes)
        by_noise = np.sqrt(tape.square) * own
        if part.dilution:
            by_plain = (by_noise / part.sds) @ part.axes.T
            by_noise = (by_plain * diluted.scales) @ part.axes * part.sds
            by_uneven = by_square * (1 - 1 / (tape.square * (tape.gain + 1)))
            by_source = (by_follow + by_gain + by_uneven) * tape.slopes.mean
            by_source += (
                by_plain * tape.plain * tape.slopes.scales - by_uneven * tape.slopes.typical
            )
            slopes[:, part.dilution.source] += by_source.sum(axis=1)
        return blas.dtrmm(1.0, part.root, by_noise.T, trans_a=1).T, by_sd, None

    def _diluted(self, values: Floats) -> tuple[Diluted, Diluted]:
        """The scales multiply to 1, and so leave the Jacobian alone."""
        part, known = self._part, self._known
        if not part.dilution:
            return Diluted(), Diluted()
        ratios, slopes = part.dilution.at(values)
        weights = part.information[:, None] / part.information.sum()
        logs = np.array([np.log(ratios), slopes / ratios])
        typical = logs @ known[:, None] / known.sum()
        scales, mean = known * (typical - logs) / 2, ratios @ weights
        found = Diluted(mean, np.exp(typical[0]), np.exp(scales[0]))
        return found, Diluted(slopes @ weights / mean, typical[1], scales[1])
