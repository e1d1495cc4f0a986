"""The default prior of cutpoints: a Dirichlet on the levels' shares among all rows.

The latent score is the linear predictor plus the link's noise. It is roughly logistic with the
scale s = sqrt(3 (var(noise) + var(η))) / π, and the share below a cutpoint c is about
F((c - shift) / s).
"""

import math
from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from tallies.arrays import Floats, Integers
from tallies.inference.density import Need

NOISE_VARIANCE = math.pi**2 / 3
SMALLEST_GAP = 1e-9  # between neighbours whose level is too rare for floating point


class LevelShares:
    """Dirichlet(weight) on the shares. A run of levels that nobody chose counts as one level.

    The data see only the run's sum, which is Dirichlet too, so it is split after sampling.

    Attributes:
        kept: The cutpoints that do not lie inside such a run.
        weights: The shape for each level between those.
    """

    def __init__(
        self,
        weight: float,
        counts: Floats,
        spans: tuple[slice, slice],
        spread: Floats,
        shift: float,
        noise: tuple[float, float],
    ) -> None:
        """`spans` place the mean's coefficients and the cutpoints in a natural vector.

        `spread` is the covariance of the mean's columns, and `shift` the mean offset. `noise` is
        the mean and the variance of the link's.
        """
        self._weight, self._spread, self._shift = weight, spread, shift + noise[0]
        self._noise = noise[1]
        self._mean, self._cutpoints = spans
        self.kept: Integers = np.flatnonzero(counts[:-1] + counts[1:])
        self._edges = np.concatenate([[0], self.kept + 1, [len(counts)]])
        self.weights = weight * np.diff(self._edges)
        self._at = self._cutpoints.start + self.kept
        self._powers = self.weights[1:-1] - 1

    def scale(self, natural: Floats, variance: Any) -> tuple[Floats, Floats]:
        """s, as (draw, 1), and the slopes of var(η) / 2 in the coefficients."""
        coefficients = natural[:, self._mean]
        half_slopes = coefficients @ self._spread
        total = np.vecdot(half_slopes, coefficients) + variance
        return np.sqrt((self._noise + total) / NOISE_VARIANCE)[:, None], half_slopes

    def log_density(self, natural: Floats, need: Need, variance: Any) -> tuple[Any, Any, Any]:
        """The value, its gradient and its slope in `variance`, but for each gap^(weight - 1).

        That factor is singular at zero, so the cutpoints' coordinates carry it. A share is
        F(upper) F(-lower) (1 - exp(lower - upper)), in units of s.
        """
        scale, half_slopes = self.scale(natural, variance)
        z = (natural[:, self._at] - self._shift) / scale
        below, above = self.weights[:-1], self.weights[1:]
        scales = len(self.kept) + self._powers.sum()
        gaps = np.maximum(z[:, 1:] - z[:, :-1], 1e-6) if self._powers.any() else None
        value = gradient = by_variance = None
        if need.value:
            value = log_expit(z) @ (below + above) - z @ above - scales * np.log(scale[:, 0])
            if gaps is not None:
                value += np.log(-np.expm1(-gaps) / gaps) @ self._powers
        if need.gradient:
            by_z = below - (below + above) * expit(z)
            if gaps is not None:
                by_gap = (1 / np.expm1(gaps) - 1 / gaps) * self._powers
                by_z[:, 1:] += by_gap
                by_z[:, :-1] -= by_gap
            by_variance = (np.vecdot(by_z, z) + scales) / (-2 * NOISE_VARIANCE * scale[:, 0] ** 2)
            gradient = np.zeros(natural.shape)
            gradient[:, self._at] = by_z / scale
            gradient[:, self._mean] = 2 * by_variance[:, None] * half_slopes
        return value, gradient, by_variance

    def filled(self, natural: Floats, variance: Any, rng: np.random.Generator) -> Floats:
        """`natural`, with the cutpoints inside each run drawn given those at its ends."""
        return self._with_runs(natural, variance, self._edges, rng)

    def drawn(self, natural: Floats, variance: Any, rng: np.random.Generator) -> Floats:
        """`natural`, with all cutpoints drawn from the prior."""
        return self._with_runs(natural, variance, self._edges[[0, -1]], rng)

    def _with_runs(
        self, natural: Floats, variance: Any, edges: Integers, rng: np.random.Generator
    ) -> Floats:
        natural, scale = natural.copy(), self.scale(natural, variance)[0]
        cutpoints = natural[:, self._cutpoints]
        ends = np.full((len(natural), 1), np.inf)
        z = np.hstack([-ends, (cutpoints[:, edges[1:-1] - 1] - self._shift) / scale, ends])
        for run in np.flatnonzero(np.diff(edges) > 1):
            start, stop = edges[run : run + 2]
            inside = self._split(z[:, run, None], z[:, run + 1, None], stop - start, rng)
            cutpoints[:, start : stop - 1] = self._shift + scale * inside
        steps = SMALLEST_GAP * np.arange(cutpoints.shape[1]) * scale
        cutpoints[:] = np.maximum.accumulate(cutpoints - steps, axis=1) + steps
        return natural

    def _split(self, lower: Floats, upper: Floats, levels: int, rng: np.random.Generator) -> Floats:
        """Cut the share between two log odds into Dirichlet parts, in logs since some are tiny."""
        shape = len(lower), levels
        parts = np.log(rng.gamma(self._weight + 1, size=shape))
        parts -= rng.standard_exponential(shape) / self._weight
        before = np.logaddexp.accumulate(parts, axis=1)[:, :-1]
        after = np.logaddexp.accumulate(parts[:, ::-1], axis=1)[:, -2::-1]
        below = np.logaddexp(after + log_expit(lower), before + log_expit(upper))
        return below - np.logaddexp(after + log_expit(-lower), before + log_expit(-upper))
