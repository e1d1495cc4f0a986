"""A mixture of multivariate t's in a few dimensions, fitted to weighted points by EM."""

from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats
from tallies.inference.importance import resample, student

DF = 4
MOST_COMPONENTS, POINTS_PER_AXIS = 14, 10  # a component needs this many effective points
EM_STEPS = 5
SCALE = 0.9  # of a component's sds, since a t spreads further than its scale
# The points show only the near end of a long arm. So a component's variance grows by this share of
# its squared distance from the origin, once in that direction and once among all.
OUTWARD = 0.3
WIDE_SHARE, WIDE_SCALE = 0.1, 2.0


class Clusters(NamedTuple):
    """Each component's log share, centre and root of its scale matrix."""

    log_shares: Floats
    centres: Floats
    roots: Floats

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        which = rng.permutation(resample(self.log_shares, count, rng))
        scores = student(DF, count, self.centres.shape[1], rng)[0]
        return self.centres[which] + np.einsum("pij,pj->pi", self.roots[which], scores)

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The log density up to a constant, and each component's share as (component, point)."""
        inverses = np.linalg.inv(self.roots)
        scores = inverses @ points.T
        scores -= inverses @ self.centres[..., None]
        heights = self.log_shares - np.log(self.roots.diagonal(0, 1, 2)).sum(axis=1)
        distances = np.einsum("kip,kip->kp", scores, scores)
        logs = heights[:, None] - (DF + points.shape[1]) / 2 * np.log(DF + distances)
        parts = np.exp(logs - (top := logs.max(axis=0)))
        return top + np.log(total := parts.sum(axis=0)), parts / total

    @classmethod
    def fitted(cls, points: Floats, weights: Floats, rng: np.random.Generator) -> Clusters:
        """To points that are about standard. One more component is wider than them all."""
        size, each = points.shape[1], weights @ weights
        count = int(np.clip(1 / each / size / POINTS_PER_AXIS, 2, MOST_COMPONENTS))
        identity, centres = np.eye(size), _far_apart(points, weights, count, rng)
        found = cls(np.zeros(count), centres, np.array([identity] * count))
        products = (points[:, :, None] * points[:, None]).reshape(len(points), -1)
        for _ in range(EM_STEPS):
            own = found.at(points)[1] * weights + 1e-12
            totals = own.sum(axis=1)[:, None, None]
            centres = own @ points / totals[:, 0]
            outward = centres[:, :, None] * centres[:, None]
            squares = (own @ products).reshape(count, size, size) - totals * outward
            # A component with few points borrows from the others' typical shape.
            spreads = (squares + size * each * squares.sum(axis=0)) / (totals + size * each)
            roots = SCALE * np.linalg.cholesky(spreads + 1e-9 * identity)
            found = cls(np.log(totals.ravel()), centres, roots)
        spreads += OUTWARD * (outward + np.square(centres).mean(axis=1)[:, None, None] * identity)
        mean = weights @ points
        whole = (points - mean).T * weights @ (points - mean)
        return cls(
            np.append(found.log_shares + np.log1p(-WIDE_SHARE), np.log(WIDE_SHARE)),
            np.vstack([centres, mean]),
            np.linalg.cholesky([*SCALE**2 * spreads, WIDE_SCALE**2 * whole]),
        )


def _far_apart(points: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """First centres, of which thin arms get some (Arthur and Vassilvitskii, 2007)."""
    centres, distances = np.empty((count, points.shape[1])), np.ones(len(points))
    for k in range(count):
        totals = (weights * distances).cumsum()
        centres[k] = points[totals.searchsorted(rng.random() * totals[-1])]
        squares = np.vecdot(away := points - centres[k], away)
        distances = np.minimum(distances, squares) if k else squares
    return centres
