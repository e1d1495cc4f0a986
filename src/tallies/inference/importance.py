"""Importance resampling from a bent, heavy-tailed approximation.

Proposals need no gradient and no warm-up, and thousands are evaluated in one batch. Where they
resemble the posterior this is several times as fast as following trajectories. The danger is a
region that they seldom reach, which shows as large weights.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.inference.bending import bend, bends_for, drops
from tallies.inference.density import GRADIENT
from tallies.inference.weighing import Weighed, Weigher, in_batches
from tallies.inference.whitening import Whitening, beyond_noise

PILOT = 600
# The effective share of the weights that ends each round of adapting. Below the last,
# trajectories are faster.
EFFICIENCIES = (0.72, 0.6, 0.5, 0.4)
GLANCE = 64  # draws that tell a hopeless proposal, or how far off centre one is
# Among more axes, small errors of the centre add up, and a pilot's weights cannot show them.
MANY_AXES = 40


class Candidate(NamedTuple):
    """A way to draw so many proposals, and those that showed it to be good enough."""

    draw: Callable[[int, np.random.Generator], Weighed]
    pilot: Weighed


@dataclass(frozen=True)
class Proposal:
    """A multivariate Student t, bent along each axis and then unwhitened."""

    weigher: Weigher
    whitening: Whitening
    bends: Floats

    @classmethod
    def around(cls, weigher: Weigher, whitening: Whitening) -> Proposal:
        found = drops(weigher.values, whitening, len(whitening.centre))
        return cls(weigher, whitening, bends_for(found))

    def draw(self, count: int, rng: np.random.Generator) -> Weighed:
        return self.draw_white(count, rng)[1]

    def draw_white(self, count: int, rng: np.random.Generator) -> tuple[Floats, Weighed]:
        """The whitened points too."""
        size = len(self.whitening.centre)
        white, log_proposal = np.empty((count, size)), np.empty(count)
        df = 4 + 1.2 * size  # heavier tails cost more efficiency than they save in large weights
        for span in in_batches(count, size):
            straight, log_density = student(df, span.stop - span.start, size, rng)
            white[span], slopes, _ = bend(straight, self.bends)
            log_proposal[span] = log_density - np.log(np.prod(slopes, axis=1))
        return white, self.weigher.weigh(self.whitening.points(white), log_proposal)

    def recentred(self, rng: np.random.Generator) -> Proposal:
        """Shift it to where the mean gradient is zero, as it is under the posterior itself."""
        normal = rng.standard_normal((GLANCE, len(self.whitening.centre)))
        white = bend(np.vstack([normal, -normal]), self.bends)[0]
        shift = self.whitening.pull(self.weigher.target.density)(white, GRADIENT)[1].mean(axis=0)
        centre = self.whitening.points(shift[None])[0]
        return replace(self, whitening=replace(self.whitening, centre=centre))

    def spread(self, rng: np.random.Generator) -> float:
        """About the sd of the log weights."""
        lower, upper = np.sort(self.draw(GLANCE, rng).log_weights)[[GLANCE // 2, GLANCE * 27 // 32]]
        return float(np.nan_to_num(upper - lower, nan=np.inf))

    def moved(self, white: Floats, log_weights: Floats) -> Proposal:
        """Shift and stretch it by as much as weighting clearly changes the draws' moments."""
        weights = shares(np.minimum(log_weights, np.sort(log_weights)[-4]))
        noise = math.sqrt(weights @ weights - 1 / len(weights))
        mean, sd = white.mean(axis=0), white.std(axis=0)
        standard = (white - mean) / sd
        shift = weights @ standard
        change = (standard.T * (weights - 1 / len(weights))) @ standard - np.outer(shift, shift)
        # The largest of many entries' errors is more standard errors from zero.
        clear = beyond_noise(change, noise * max(1.3, 0.7 * math.sqrt(math.log(len(sd)))))
        # Too narrow a proposal costs far more than too wide a one, so widening needs less proof.
        variances = change.diagonal()
        np.fill_diagonal(clear, np.maximum(clear.diagonal(), variances - noise))
        values, vectors = np.linalg.eigh(np.eye(len(sd)) + clear)
        matrix = sd[:, None] * (vectors * np.sqrt(values.clip(0.2))) @ vectors.T / sd
        centre = mean + sd * beyond_noise(shift, noise / 2) - matrix @ mean
        return replace(self, whitening=self.whitening.after(centre, matrix))


def student(df: float, count: int, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draws of a standard multivariate t, and their log densities up to a constant."""
    points = rng.standard_normal((count, size))
    points *= np.sqrt(df / rng.chisquare(df, (count, 1)))
    return points, -(df + size) / 2 * np.log1p(np.vecdot(points, points) / df)


def shares(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def efficiency(log_weights: Floats) -> float:
    """The effective share of weighted draws: 1 for equal weights. Zero if none has any weight."""
    weights = shares(log_weights)
    return float(np.nan_to_num(1 / (weights @ weights) / len(weights)))


def find_proposal(
    weigher: Weigher,
    whitening: Whitening,
    rng: np.random.Generator,
    enough: tuple[float, ...] = EFFICIENCIES,
) -> Candidate | None:
    """The bent t, if some rounds of adapting make it good enough."""
    proposal = Proposal.around(weigher, whitening)
    spread = proposal.spread(rng)
    if len(whitening.centre) > MANY_AXES:
        other = proposal.recentred(rng)
        if (narrower := other.spread(rng)) < 1.2 * spread:  # either is only a rough estimate
            proposal, spread = other, narrower
    if not spread < 2:
        return None
    for wanted in enough:
        white, pilot = proposal.draw_white(PILOT, rng)
        found = efficiency(pilot.log_weights)
        if found > wanted:
            return Candidate(proposal.draw, pilot)
        if found < 0.02:
            break
        proposal = proposal.moved(white, pilot.log_weights)
    return None


def resample(log_weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Systematic resampling. Repeats stay side by side, where the diagnostics see their cost."""
    edges = np.cumsum(shares(log_weights))[:-1]
    return np.searchsorted(edges, (rng.random() + np.arange(count)) / count, side="right")
