"""Bending axes, so that a long tail on one side and a wall on the other both look normal.

An axis w becomes w (1 + t / (1 - 2 min(t, 0))), where t = bend·|w| and each side has its own bend.
A positive bend gives that side an exponential tail; a negative one narrows it, to half at most.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.inference.density import VALUE, Need
from tallies.inference.target import Target
from tallies.inference.whitening import Whitening

PROBE = 3.0  # sds from the centre, where a normal log density has dropped by 4.5
NEAR = 0.3
LOPSIDED = 1.6  # one side's drop, as a multiple of the other's


def drops(
    log_density: Callable[[Floats], Floats], whitening: Whitening, axes: int, reach: float = PROBE
) -> Floats:
    """How far the log density falls along each of the first axes: (below or above, axis)."""
    dense, steps = len(whitening.factor), np.zeros((axes, len(whitening.centre)))
    steps[:dense, :dense] = reach * whitening.factor.T[:axes]
    np.fill_diagonal(steps[dense:, dense:], reach * whitening.scales)
    values = log_density(whitening.centre + np.vstack([0 * steps[:1], -steps, steps]))
    return np.nan_to_num(values[0] - values[1:], nan=np.inf).reshape(2, axes)


def bends_for(drops: Floats) -> Floats:
    """The bends under which a normal density has these drops."""
    deviates = np.sqrt(2 * drops.clip(0.5, 12))
    stretch = PROBE / deviates - 1
    return stretch / (1 + 2 * np.minimum(stretch, 0)) / deviates


def bend(straight: Floats, bends: Floats) -> tuple[Floats, Floats, Floats]:
    """The bent coordinates, their derivatives, and the damping 1 / (1 - 2 min(t, 0))."""
    t = (bends[1] + bends[0]) / 2 * np.abs(straight) + (bends[1] - bends[0]) / 2 * straight
    damping = 1 / (1 - 2 * np.minimum(t, 0))
    t *= damping
    return straight * (1 + t), 1 + t * (1 + damping), damping


def straightened(target: Target, whitening: Whitening) -> tuple[Target, Whitening]:
    """The target with its lopsided leading axes bent, as is the log of an sd that may be zero."""
    dense = len(whitening.factor)
    found, near = (
        drops(lambda points: target.density(points, VALUE)[0], whitening, dense, reach)
        for reach in (PROBE, NEAR)
    )
    found -= (near - near[::-1]) / 2 * PROBE / NEAR  # a centre that is a little off is not skew
    less, more = np.sort(found, axis=0)
    axes = np.flatnonzero((less > 0.3) & (less < 4) & (more > LOPSIDED * less))
    if not len(axes):
        return target, whitening
    identity = Whitening.from_precision(np.zeros(len(whitening.centre)), np.eye(dense))
    return _Bent(target, whitening, axes, bends_for(found[:, axes])), identity


class _Bent:
    """A `Target` on coordinates that are bent and then unwhitened."""

    def __init__(self, target: Target, whitening: Whitening, axes: Any, bends: Floats) -> None:
        self.names, self.cost = target.names, target.cost
        self._target, self._whitening, self._axes, self._bends = target, whitening, axes, bends
        self._density = whitening.pull(target.density)

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        white, straight = points.copy(), points[:, self._axes]
        white[:, self._axes], slope, damping = bend(straight, self._bends)
        value, gradient = self._density(white, need)
        if need.value:
            value = value + np.log(slope).sum(axis=1)
        if need.gradient:
            curve = 2 * damping**3 * np.where(straight > 0, self._bends[1], -self._bends[0])
            gradient[:, self._axes] = gradient[:, self._axes] * slope + curve / slope
        return value, gradient

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        return self._target.report(self._original(points))

    def rebuilt(self, points: Floats) -> tuple[Target, Whitening] | None:
        return self._target.rebuilt(self._original(points))

    def _original(self, points: Floats) -> Floats:
        white = points.copy()
        white[:, self._axes] = bend(points[:, self._axes], self._bends)[0]
        return self._whitening.points(white)
