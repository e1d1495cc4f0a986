"""A proposal for posteriors of few dimensions that bend, fork or narrow to a funnel.

It is a mixture of multivariate t's, fitted by weighted EM to all that has been proposed so far
(Cappé, Douc, Guillin, Marin and Robert, 2008). A wide component bounds the weights in the tails.
"""

from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats
from tallies.inference.importance import efficiency, resample
from tallies.inference.target import VALUE, Density, Target
from tallies.inference.whitening import Whitening
from tallies.special.sums import log_sum

MAX_SIZE = 14  # with more dimensions, too many proposals are needed to learn from
DF = 3
MOST_COMPONENTS, POINTS_PER_AXIS = 12, 25  # a component needs this many effective points
PILOT, ROUNDS, EM_STEPS = 2000, 8, 8
WIDE_SHARE, WIDE_SCALE = 0.08, 1.6
GOOD, PASSABLE = 0.6, 0.25  # effective shares of the weights: early on, and in the last rounds


@dataclass(frozen=True)
class Clusters:
    """In whitened coordinates: each component's log share, centre and root of its scale matrix."""

    density: Density
    whitening: Whitening
    log_shares: Floats
    centres: Floats
    roots: Floats

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Whitened points, and their log weights."""
        white, values = self.evaluated(count, rng)
        return white, values - log_sum(self.by_component(white), axis=0)

    def evaluated(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Whitened points, and the posterior's log density there."""
        which = rng.permutation(resample(self.log_shares, count, rng))
        scores = rng.standard_normal((count, self.centres.shape[1]))
        scores *= np.sqrt(DF / rng.chisquare(DF, (count, 1)))
        white = self.centres[which] + np.vecdot(self.roots[which], scores[:, None])
        values = self.density(self.whitening.points(white), VALUE)[0]
        return white, np.where(np.isfinite(values), values, -np.inf)

    def by_component(self, white: Floats) -> Floats:
        """Each component's part of the log density, (component, point)."""
        scores = (white - self.centres[:, None]) @ np.linalg.inv(self.roots).mT
        heights = self.log_shares - np.log(self.roots.diagonal(0, 1, 2)).sum(axis=1)
        distances = np.einsum("kpi,kpi->kp", scores, scores)
        return heights[:, None] - (DF + white.shape[1]) / 2 * np.log1p(distances / DF)

    def fitted(self, white: Floats, log_weights: Floats, rng: np.random.Generator) -> Clusters:
        size = white.shape[1]
        # No few points may dominate, and those that would are the ones to learn from.
        capped = np.minimum(log_weights, np.sort(log_weights)[-3 * size])
        chosen, repeats = np.unique(resample(capped, 2 * PILOT, rng), return_counts=True)
        white, weights = white[chosen], repeats / repeats.sum()
        mean = weights @ white
        whole = (white - mean).T * weights @ (white - mean) + 1e-9 * np.eye(size)
        root = np.linalg.cholesky(whole)
        count = int(np.clip(1 / (weights @ weights) / size / POINTS_PER_AXIS, 2, MOST_COMPONENTS))
        centres = white[rng.choice(len(white), count, p=weights)]
        log_shares, roots = np.zeros(count), np.array([root / 2] * count)
        for _ in range(EM_STEPS):
            logs = Clusters(self.density, self.whitening, log_shares, centres, roots).by_component(
                white
            )
            own = np.exp(logs - log_sum(logs, axis=0)) * weights + 1e-12
            totals = own.sum(axis=1, keepdims=True)
            centres = own @ white / totals
            away = white - centres[:, None]
            # A component with few points borrows from the others' typical shape.
            squares = away.mT * own[:, None] @ away
            borrowed = size * (weights @ weights)
            spreads = (squares + borrowed * squares.sum(axis=0)) / (totals[..., None] + borrowed)
            roots = np.linalg.cholesky(spreads + 1e-9 * whole)
            log_shares = np.log(totals[:, 0])
        return Clusters(
            self.density,
            self.whitening,
            np.append(log_shares + np.log1p(-WIDE_SHARE), np.log(WIDE_SHARE)),
            np.vstack([centres, mean]),
            np.concatenate([roots, [WIDE_SCALE * root]]),
        )


def find_clusters(
    target: Target, whitening: Whitening, rng: np.random.Generator
) -> tuple[Clusters, Floats, Floats] | None:
    """As `find_proposal`."""
    size = len(whitening.centre)
    if size > MAX_SIZE:
        return None
    roots = np.eye(size) * np.array([1, 2])[:, None, None]
    used = [Clusters(target.density, whitening, np.log([0.7, 0.3]), np.zeros((2, size)), roots)]
    white, values, proposed = np.empty((0, size)), np.empty(0), np.empty(0)
    for remaining in reversed(range(ROUNDS)):
        new, new_values = used[-1].evaluated(PILOT, rng)
        logs = np.array([log_sum(each.by_component(new), axis=0) for each in used])
        found = efficiency(new_values - logs[-1])
        if found > (GOOD if remaining > 2 else PASSABLE):
            return used[-1], new, new_values - logs[-1]
        if np.isfinite(new_values).sum() < PILOT / 4 or (len(used) > 3 and found < 0.02):
            break
        # Each point is weighed against all the rounds' proposals together.
        proposed = np.logaddexp(proposed, log_sum(used[-1].by_component(white), axis=0))
        proposed = np.append(proposed, log_sum(logs, axis=0))
        white, values = np.vstack([white, new]), np.append(values, new_values)
        used.append(used[-1].fitted(white, values - proposed, rng))
    return None
