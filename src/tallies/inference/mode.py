"""Newton's method for the mode."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg.lapack import dposv

from tallies.arrays import Booleans, Floats
from tallies.inference.density import BOTH, ROUGH, Density

SAME = 2.5  # sds from a mode, within which its own sampler will reach
LAST_STEP = 3.0  # sds; a curvature that is a little off leaves a small part of it
DIFFERENCE, ROUGH_DIFFERENCE = 1e-6, 1e-3
MAX_EVALUATIONS = 200
CHOLESKY_SIZE = 100  # above this, it pays to try whether the curvature needs no reflecting
LONG_STEP = 0.9  # along an exponential slope, Newton's steps stay about this long
STRIDES = np.arange(11)[:, None]


class Curvature(NamedTuple):
    """A log density's value, gradient and negated Hessian at one point."""

    value: float
    gradient: Floats
    precision: Floats


def difference_curvature(density: Density, point: Floats, rough: bool = False) -> Curvature:
    """The curvature from differences of gradients, in one batched call."""
    steps = (ROUGH_DIFFERENCE if rough else DIFFERENCE) * np.abs(point).clip(1)
    values, gradients = density(
        np.vstack([point, point + np.diag(steps)]), BOTH._replace(rough=rough)
    )
    precision = (gradients[0] - gradients[1:]) / steps[:, None]
    return Curvature(values[0], gradients[0], (precision + precision.T) / 2)


def covariance_factor(precision: Floats) -> Floats:
    """A matrix F with F Fᵀ the inverse of `precision`, whose negative curvature is reflected.

    It is the symmetric root after scaling, so that each whitened axis stays close to its own.
    """
    scale = 1 / np.sqrt(np.maximum(np.abs(precision.diagonal()), 1e-100))
    values, vectors = np.linalg.eigh(precision * scale * scale[:, None])
    return scale[:, None] * (vectors / np.sqrt(np.maximum(np.abs(values), 1e-14))) @ vectors.T


def find_mode(
    curvature: Callable[[Floats], Curvature],
    start: Floats,
    tolerance: float = 0.3,
    is_known: Callable[[Floats], bool] | None = None,
    evaluations: int = MAX_EVALUATIONS,
    density: Density | None = None,
) -> tuple[Floats, Floats]:
    """The mode and the precision there, or the best point found in bounded effort.

    It stops after a step shorter than `tolerance` posterior sds, which leaves a far smaller
    error if steps are shrinking fast; down an exponential slope they are short but many. Steps
    stay within a radius that grows while they succeed, as a straight tail has no curvature.
    It also stops at a point that `is_known` to lead to an earlier result. From a far start it
    pays to give the `density`, so that long steps are `extended`.
    """
    point, here, radius = start, curvature(start), 3.0
    if not _is_finite(here):
        return start, np.eye(len(start))
    before = np.inf
    for _ in range(evaluations):
        step, distance = _newton_step(here)
        length = float(np.abs(step).max(initial=0))
        if length <= radius and distance < min(tolerance, max(before / 3, 0.01)):
            return point + step, here.precision
        if length > radius:
            step, length = step * (radius / length), radius
        if density and not (is_known and is_known(point + step)):
            step = extended(density, point, step)
        if is_known and is_known(point + step):
            return point + step, here.precision
        there = curvature(point + step)
        if _is_finite(there) and there.value >= here.value - 1e-14 * abs(here.value):
            point, here, radius = point + step, there, max(radius, 2 * length)
            before = distance
        elif (radius := length / 4) < 1e-12:
            break
    return point, here.precision


def extended(density: Density, point: Floats, step: Floats) -> Floats:
    """A long step along one axis, carried on for as long as the density rises.

    The strides are evaluated together, and are too short to pass over a valley.
    """
    length = np.abs(step).max(initial=0)
    if not length > LONG_STEP or (leading := np.abs(step) > length / 8).sum() > 1:
        return step
    steps = step + STRIDES * np.sign(step) * leading
    with np.errstate(all="ignore"):  # an overflow ends the rise
        rises = np.diff(density(point + steps, ROUGH)[0], append=-np.inf) > 0
    return steps[rises.argmin()]


def _newton_step(here: Curvature) -> tuple[Floats, float]:
    """The step, and its length in sds."""
    if len(here.gradient) > CHOLESKY_SIZE:
        root, step, failed = dposv(here.precision, here.gradient)
        if not failed and (root.diagonal() ** 2 > 1e-10 * here.precision.diagonal()).all():
            return step, float(np.sqrt(step @ here.gradient))
    factor = covariance_factor(here.precision)
    white = here.gradient @ factor
    return factor @ white, float(np.linalg.norm(white))


def approach(gradient: Callable[[Floats], Floats], point: Floats, factor: Floats) -> Floats | None:
    """Near the mode, by Newton's steps under a covariance's root that is known from elsewhere.

    The result is None unless the steps shrink fast.
    """
    before = np.inf
    while (distance := np.linalg.norm(white := gradient(point) @ factor)) < before / 2:
        point, before = point + factor @ white, float(distance)
        if distance < LAST_STEP:
            return point
    return None


def holding(
    curvature: Callable[[Floats], Curvature], held: Booleans
) -> Callable[[Floats], Curvature]:
    """The curvature under which Newton's method leaves some coordinates where they are."""
    free = np.outer(~held, ~held)

    def restricted(point: Floats) -> Curvature:
        value, gradient, precision = curvature(point)
        return Curvature(value, gradient * ~held, precision * free + np.diag(held))

    return restricted


def _is_finite(curvature: Curvature) -> bool:
    return bool(np.isfinite(curvature.value + curvature.precision.sum()))
