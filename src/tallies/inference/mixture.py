"""A proposal for posteriors that bend, fork or narrow to a funnel.

They do so in a few *hard* directions: those in which the gradient is least like a straight line.
There the proposal is a mixture, learned from all that has been proposed so far (Cappé, Douc,
Guillin, Marin and Robert, 2008). The others are nearly normal, around a mean that follows.

Each round reaches further along the posterior's arms, and its own weights cannot show what lies
beyond it. So the rounds end only when one finds next to nothing that the last had missed.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.inference.clusters import DF, Clusters
from tallies.inference.convergence import missable_mass
from tallies.inference.importance import Candidate, Proposal, efficiency, resample, shares
from tallies.inference.weighing import Weighed, Weigher
from tallies.inference.whitening import Whitening
from tallies.special.sums import log_sum

MAX_SIZE = 80  # with more dimensions, too many proposals are needed to learn from
MOST_HARD = 8
CURVED = 0.1  # a hard direction's gradient has this variance about a straight line, or more
PILOT, ROUNDS = 1500, 20
KEPT, EM_POINTS, GRADIENTS = 12_000, 2000, 400  # of the points seen: in all, and for each step
LARGEST_SHARE = 0.01  # of one batch's weight, when it is learned from
TAIL_SHARE, FAR_TAIL = 0.1, 0.002  # what each e-fold of the tail gains, and the last that does
PASSABLE = 0.15  # the effective share of the weights, below which trajectories are faster
HOPELESS = 0.015  # the least effective share, for each round after the first
ALLOWANCE = 2  # times the missable mass, for the round before; a round about halves what is missed
REACHED = 25  # times the mean weight; points that would weigh more are hardly ever proposed


@dataclass(frozen=True)
class MixtureProposal:
    """In whitened coordinates, of which the hard ones come first.

    Attributes:
        means: Those of the others, as multiples of the hard ones and the components' shares.
        root: That of the others' covariance about their means.
        freedom: The degrees of freedom of a Student t along each of its rows.
    """

    weigher: Weigher
    whitening: Whitening
    clusters: Clusters
    means: Floats
    root: Floats
    freedom: Floats

    def draw(self, count: int, rng: np.random.Generator) -> Weighed:
        hard = self.clusters.draw(count, rng)
        log_hard, parts = self.clusters.at(hard)
        scores = rng.standard_t(self.freedom, (count, len(self.freedom)))
        white = np.hstack([hard, np.hstack([hard, parts.T]) @ self.means + scores @ self.root])
        log_density = self._log_density(log_hard, scores)
        return self.weigher.weigh(self.whitening.points(white), log_density)

    def log_density(self, points: Floats) -> Floats:
        """Up to the constant that `draw` leaves out."""
        hard, easy = np.hsplit(self.whitening.white(points), [self.clusters.centres.shape[1]])
        log_hard, parts = self.clusters.at(hard)
        away = easy - np.hstack([hard, parts.T]) @ self.means
        return self._log_density(log_hard, away @ np.linalg.inv(self.root))

    def _log_density(self, log_hard: Floats, scores: Floats) -> Floats:
        return log_hard - np.log(self.freedom + scores * scores) @ (self.freedom + 1) / 2


def find_mixtures(
    weigher: Weigher, whitening: Whitening, rng: np.random.Generator
) -> Iterator[Candidate]:
    """Mixtures that are good enough, each learned from all that the weigher has seen by then."""
    if len(whitening.centre) > MAX_SIZE:
        return
    count = round(PILOT * math.sqrt(max(weigher.ess / 2000, 1)))
    if sum(len(each.points) for each in weigher.seen) < count:
        Proposal.around(weigher, whitening).draw(count, rng)
    last, best = None, 0.0
    with suppress(np.linalg.LinAlgError):  # too few points have any weight
        for done in range(ROUNDS):
            mixture = _fitted(weigher, rng)
            points, values, log_weights = pilot = mixture.draw(count, rng)
            best = max(best, found := efficiency(log_weights))
            if best < HOPELESS * done or not found:
                return
            if last and found > PASSABLE:
                missed = shares(log_weights) @ (values - last[0].log_density(points) > last[1])
                if missed < ALLOWANCE * missable_mass(weigher.ess):
                    yield Candidate(mixture.draw, pilot)
            last = mixture, log_sum(_capped(log_weights)) + math.log(REACHED / count)


def _fitted(weigher: Weigher, rng: np.random.Generator) -> MixtureProposal:
    batches = [shares(_capped(each.log_weights)) for each in weigher.seen]
    worth = np.concatenate([np.nan_to_num(each / (each @ each)) for each in batches])
    at, weights = _thinned(worth, KEPT, rng)
    points = np.vstack([each.points for each in weigher.seen])[at]
    mean = weights @ points
    root = np.linalg.cholesky((points - mean).T * weights @ (points - mean))
    white = (points - mean) @ np.linalg.inv(root).T

    lift = np.clip(np.square(white).max(axis=1) - 3, 1, 30)  # far points tell the most
    at, own = _thinned(weights * lift, GRADIENTS, rng)
    own /= lift[at] * (own / lift[at]).sum()
    slopes = weigher.gradients(points[at]) @ root
    line = np.column_stack([white[at], np.ones(len(at))])
    curved = slopes - line @ _regressed(slopes, line, own)
    amounts, axes = (np.flip(each, -1) for each in np.linalg.eigh(curved.T * own @ curved))
    size = int(np.clip((amounts > CURVED).sum(), 1, MOST_HARD))

    hard, easy = white @ axes[:, :size], white[at] @ axes[:, size:]
    clusters = _with_heavier_tails(hard, weights, rng)

    # A normal's gradient is precision @ (mean - point), so one regression gives both, exactly.
    known = np.hstack([easy, hard[at], clusters.at(hard[at])[1].T])
    found = _regressed(slopes @ axes[:, size:], known, own)
    precision, pulls = np.split(found, [easy.shape[1]])
    values, vectors = np.linalg.eigh(-(precision + precision.T) / 2)
    spread = vectors / np.sqrt(values.clip(0.25)) @ vectors.T
    freedom = np.clip(1.5 / np.sqrt(amounts[size:].clip(1e-9)), DF, 100)
    whitening = Whitening(mean, root @ axes, np.ones(0))
    return MixtureProposal(weigher, whitening, clusters, pulls @ spread @ spread, spread, freedom)


def _with_heavier_tails(points: Floats, weights: Floats, rng: np.random.Generator) -> Clusters:
    order, beyond = np.argsort(-np.vecdot(points, points)), np.empty(len(points))
    beyond[order] = weights[order].cumsum()
    at, weights = _thinned(weights * (1 + TAIL_SHARE / (beyond + FAR_TAIL)), EM_POINTS, rng)
    return Clusters.fitted(points[at], weights, rng)


def _capped(log_weights: Floats) -> Floats:
    """No few points may dominate, and those that would are the ones to learn from."""
    ordered = np.sort(log_weights)
    multiples = np.exp(np.logaddexp.accumulate(ordered) - ordered) + np.arange(len(ordered))[::-1]
    return np.minimum(log_weights, ordered[multiples >= 1 / LARGEST_SHARE].max(initial=-np.inf))


def _thinned(weights: Floats, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    chosen, repeats = np.unique(resample(np.log(weights), count, rng), return_counts=True)
    return chosen, repeats / count


def _regressed(outcomes: Floats, columns: Floats, weights: Floats) -> Floats:
    weighted = columns.T * weights
    ridge = 1e-3 * np.eye(len(weighted))
    return np.linalg.solve(weighted @ columns + ridge, weighted @ outcomes)
