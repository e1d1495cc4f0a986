"""Independent draws for posteriors that are normal, or only slightly skewed.

A draw is a standard normal vector w, sent through the map w + (T[w, w] / 2 + trace T) / 3. With
T the third derivatives of the whitened log density, this matches the posterior to the next order
after the normal; with T = 0 it is the normal approximation. A pilot of exact evaluations decides
whether either is good enough, and the number of rows never does.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tallies.arrays import Floats, spans
from tallies.inference.target import BOTH, GRADIENT, VALUE, Density

PILOT = 16
REACH = 3.3  # sds; a wall further out cuts off under 0.05% of the mass
DIFFERENCE = 0.1
MAX_SKEWED_SIZE = 80


@dataclass(frozen=True)
class Skew:
    """The map for third derivatives `third`; the identity for None."""

    third: Floats | None = None

    def __call__(self, normal: Floats) -> Floats:
        if self.third is None:
            return normal
        bent = [
            np.vecdot(np.tensordot(normal[span], self.third, 1), normal[span, None, :])
            for span in spans(len(normal), 256)
        ]
        return normal + (np.concatenate(bent) / 2 + np.trace(self.third)) / 3

    def error(self, density: Density, normal: Floats, negligible: float = 0.0) -> float:
        """About the most by which any mean is off, in posterior sds.

        That is the sd of log w, where w is the ratio of the exact density to the approximate
        one. The gradient of log w gives a second estimate, which sees a fault in a single
        direction more surely. (A cubic's squared gradient has three times its variance.)
        The second half of the points is spared if the first shows a `negligible` error.
        """
        seen = np.empty((2, 0))
        for half in np.array_split(normal, 2):
            seen = np.hstack([seen, self._log_ratio(density, half)])
            log_ratio, steepness = seen
            error = float(np.sqrt(np.maximum(np.var(log_ratio, ddof=1), steepness.mean() / 3)))
            if error < negligible:
                break
        return error

    def _log_ratio(self, density: Density, normal: Floats) -> Floats:
        """log w up to a constant, and the squared length of its gradient."""
        log_ratio, gradient = density(self(normal), BOTH)
        if self.third is not None:
            jacobian = np.eye(normal.shape[1]) + np.tensordot(normal, self.third, 1) / 3
            log_ratio = log_ratio + np.linalg.slogdet(jacobian)[1]
            gradient = np.vecdot(jacobian, gradient[:, None, :])
            gradient += np.tensordot(np.linalg.inv(jacobian), self.third, 2) / 3
        gradient = gradient + normal
        return np.array([log_ratio + np.vecdot(normal, normal) / 2, np.vecdot(gradient, gradient)])

    def holds_along(self, density: Density, directions: Floats) -> bool:
        """Whether no wall cuts off the tails in these directions, which a pilot could miss."""
        if not len(directions):
            return True
        points = REACH * np.vstack([0 * directions[:1], directions, -directions])
        values = density(self(points), VALUE)[0]
        return bool((np.abs(values[0] - values[1:] - REACH**2 / 2) < 1.5).all())


def approximate(density: Density, size: int, ess: int, rng: np.random.Generator) -> Skew | None:
    """A map whose error is under the Monte Carlo error of `ess` draws, if there is one."""
    tolerance = ess**-0.5

    def pilot(skew: Skew) -> float:
        return skew.error(density, rng.standard_normal((PILOT, size)), tolerance / 4)

    error = pilot(Skew())
    if error < tolerance:
        return Skew()
    # What the skew leaves is about a quarter of the error squared, and its cost must be worth it.
    if not error**2 / 4 < tolerance or size > MAX_SKEWED_SIZE or size**2 / 4 > ess:
        return None
    skew = Skew(third_derivatives(density, size))
    return skew if pilot(skew) < tolerance else None


def third_derivatives(density: Density, size: int) -> Floats:
    """The third derivatives at the origin, from second differences of the gradient.

    Of any three axes two lie in the same half, so by symmetry only such pairs are needed.
    """
    halves = range(size // 2), range(size // 2, size)
    pairs = [pair for half in halves for pair in combinations(half, 2)]
    first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
    axes = DIFFERENCE * np.eye(size)
    points = np.vstack([np.zeros(size), axes, -axes, axes[first] + axes[second]])
    gradients = density(points, GRADIENT)[1]
    up, down, both = np.split((gradients[1:] - gradients[0]) / DIFFERENCE**2, [size, 2 * size])

    sums, counts = np.zeros((2, size, size, size))
    diagonal = np.arange(size)
    sums[diagonal, diagonal] = up + down
    sums[first, second] = sums[second, first] = both - up[first] - up[second]
    counts[diagonal, diagonal] = counts[first, second] = counts[second, first] = 1
    total, count = (a + a.transpose(1, 2, 0) + a.transpose(2, 0, 1) for a in (sums, counts))
    return total / count
