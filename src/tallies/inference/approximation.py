"""Independent draws for posteriors that are normal, or only slightly skewed.

A draw is a standard normal vector w, sent through the map w + (T[w, w] / 2 + trace T) / 3. With
T the third derivatives of the whitened log density, this matches the posterior to the next order
after the normal; with T = 0 it is the normal approximation. Between the two in cost lie a normal
that is moved to the posterior's mean, and a T with only the entries that repeat an axis. A pilot
of exact evaluations decides whether any is good enough, and the number of rows never does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats, spans
from tallies.inference.density import BOTH, GRADIENT, VALUE, Density

PILOT = 16
REACH = 3.3  # sds; a wall further out cuts off under 0.05% of the mass
DIFFERENCE = 0.1
MAX_SKEWED_SIZE = 80
SMALL_SIZE = 8  # up to here, all third derivatives cost about as much as one more pilot
PROMISING = 0.8  # of the tolerance: a map that the first pilot puts above this gets no pilot
HOPELESS = 1.0  # an error that no correction brings near any tolerance
JACOBIAN_CELLS = 1_000_000


class Third(NamedTuple):
    """All third derivatives."""

    entries: Floats

    def once(self, w: Floats) -> Floats:
        """T[w, ·, ·] for each point."""
        return (w @ self.entries.reshape(len(self.entries), -1)).reshape(
            -1, *self.entries.shape[1:]
        )

    def twice(self, w: Floats) -> Floats:
        """T[w, w, ·] for each point."""
        parts = [np.vecdot(self.once(w[span]), w[span, None, :]) for span in spans(len(w), 256)]
        return np.concatenate(parts)

    def against(self, matrices: Floats) -> Floats:
        """The sum of T[i, j, ·] times entry (i, j), for each matrix."""
        return matrices.reshape(len(matrices), -1) @ self.entries.reshape(-1, len(self.entries))

    def trace(self) -> Floats:
        return np.trace(self.entries)


class AxisThird(NamedTuple):
    """As `Third`, if only T[i, i, j] is not zero. That holds where the axes are a factor's levels.

    Attributes:
        entries: T[i, i, j] at (i, j), but a third of it where i = j, which is counted three times.
    """

    entries: Floats

    def once(self, w: Floats) -> Floats:
        half = w[:, :, None] * self.entries
        whole = half + half.transpose(0, 2, 1)
        np.einsum("nii->ni", whole)[...] += w @ self.entries.T
        return whole

    def twice(self, w: Floats) -> Floats:
        return (w * w) @ self.entries + 2 * w * (w @ self.entries.T)

    def against(self, matrices: Floats) -> Floats:
        both = matrices + matrices.transpose(0, 2, 1)
        return matrices.diagonal(0, 1, 2) @ self.entries + np.vecdot(both, self.entries)

    def trace(self) -> Floats:
        return self.entries.sum(axis=0) + 2 * self.entries.diagonal()


@dataclass(frozen=True)
class Skew:
    """The map for third derivatives `third`; for None, the one that adds `shift`."""

    third: Third | AxisThird | None = None
    shift: Floats | float = 0.0

    def __call__(self, normal: Floats) -> Floats:
        if self.third is None:
            return normal + self.shift
        return normal + (self.third.twice(normal) / 2 + self.third.trace()) / 3

    def pilot(self, density: Density, normal: Floats, negligible: float = 0.0) -> Pilot:
        """The second half is spared if the first shows a `negligible` or a hopeless error."""
        first, second = np.array_split(normal, 2)
        seen = self._compare(density, first)
        if not negligible <= seen.error <= HOPELESS:
            return seen
        return Pilot(*map(np.concatenate, zip(seen, self._compare(density, second), strict=True)))

    def _compare(self, density: Density, normal: Floats) -> Pilot:
        log_ratio, gradient = density(self(normal), BOTH)
        size = normal.shape[1]
        if self.third is not None:
            for span in spans(len(normal), JACOBIAN_CELLS // size**2):
                jacobian = np.eye(size) + self.third.once(normal[span]) / 3
                log_ratio[span] += np.linalg.slogdet(jacobian)[1]
                gradient[span] = np.vecdot(jacobian, gradient[span, None, :])
                gradient[span] += self.third.against(np.linalg.inv(jacobian)) / 3
        return Pilot(normal, log_ratio + np.vecdot(normal, normal) / 2, gradient + normal)

    def holds_along(self, density: Density, directions: Floats) -> bool:
        """Whether no wall cuts off the tails in these directions, which a pilot could miss."""
        if not len(directions):
            return True
        points = REACH * np.vstack([0 * directions[:1], directions, -directions])
        values = density(self(points), VALUE)[0]
        return bool((np.abs(values[0] - values[1:] - REACH**2 / 2) < 1.5).all())


class Pilot(NamedTuple):
    """Points, and at each the log of the exact density over the approximate one, and its slopes."""

    normal: Floats
    log_ratio: Floats
    gradient: Floats

    @property
    def error(self) -> float:
        """About the most by which any mean is off, in posterior sds: the sd of the log ratio.

        Its gradient gives a second estimate, which sees a fault in a single direction more surely.
        """
        return float(np.maximum(np.std(self.log_ratio, ddof=1), _sd_of_cubic(self.gradient)))


def _sd_of_cubic(gradient: Floats) -> float:
    """A cubic's squared gradient has three times its variance."""
    return float(np.sqrt(np.vecdot(gradient, gradient).mean() / 3))


def approximate(density: Density, size: int, ess: int, rng: np.random.Generator) -> Skew | None:
    """A map whose error is under the Monte Carlo error of `ess` draws, if there is one."""
    tolerance = ess**-0.5

    def pilot(skew: Skew) -> Pilot:
        return skew.pilot(density, rng.standard_normal((PILOT, size)), tolerance / 4)

    first = pilot(Skew())
    if first.error < tolerance:
        return Skew()
    passing = (each for each in _corrections(density, first, ess) if pilot(each).error < tolerance)
    return next(passing, None)


def _corrections(density: Density, first: Pilot, ess: int) -> Iterator[Skew]:
    """The maps that may mend what the normal's pilot saw, from the cheapest to the dearest."""
    if not first.error <= HOPELESS:
        return
    size, tolerance = first.normal.shape[1], ess**-0.5
    shift = first.gradient.mean(axis=0)
    unshifted = _sd_of_cubic(first.gradient - shift)
    # What the skew leaves is about a quarter of the error squared, and its cost must be worth it.
    has_hope = first.error**2 / 4 < tolerance and size <= MAX_SKEWED_SIZE and size**2 / 4 <= ess
    along = None
    if size > SMALL_SIZE and unshifted**2 / 4 < tolerance:
        if unshifted < PROMISING * tolerance:
            yield Skew(shift=shift)
        along = along_axes(density, size)
        third = AxisThird((along.up + along.down) * (1 - np.eye(size) * 2 / 3))
        if _sd_of_cubic(first.gradient - third.twice(first.normal) / 2) < tolerance:
            yield Skew(third)
    if has_hope:
        yield Skew(third_derivatives(density, along or along_axes(density, size)))


class Along(NamedTuple):
    """The gradient at the origin, and its change over the step squared, along each axis."""

    origin: Floats
    up: Floats
    down: Floats


def along_axes(density: Density, size: int) -> Along:
    axes = DIFFERENCE * np.eye(size)
    gradients = density(np.vstack([np.zeros(size), axes, -axes]), GRADIENT)[1]
    return Along(gradients[0], *np.split((gradients[1:] - gradients[0]) / DIFFERENCE**2, 2))


def third_derivatives(density: Density, along: Along) -> Third:
    """The third derivatives at the origin, from second differences of the gradient.

    Of any three axes two lie in the same half, so by symmetry only such pairs are needed.
    """
    origin, up, down = along
    size = len(origin)
    halves = range(size // 2), range(size // 2, size)
    pairs = [pair for half in halves for pair in combinations(half, 2)]
    first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
    axes = DIFFERENCE * np.eye(size)
    points = axes[first] + axes[second]
    both = (density(points, GRADIENT)[1] - origin) / DIFFERENCE**2 if pairs else points

    sums, counts = np.zeros((2, size, size, size))
    diagonal = np.arange(size)
    sums[diagonal, diagonal] = up + down
    sums[first, second] = sums[second, first] = both - up[first] - up[second]
    counts[diagonal, diagonal] = counts[first, second] = counts[second, first] = 1
    total, count = (a + a.transpose(1, 2, 0) + a.transpose(2, 0, 1) for a in (sums, counts))
    return Third(total / count)
