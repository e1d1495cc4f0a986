"""Choosing the cheapest way to draw that proves accurate enough."""

import math

import numpy as np

from tallies.arrays import Floats
from tallies.inference.approximation import approximate
from tallies.inference.arms import lacks_an_arm
from tallies.inference.convergence import judge, missable_mass
from tallies.inference.importance import Candidate, efficiency, find_proposal, resample, shares
from tallies.inference.mixture import MAX_SIZE, find_mixtures
from tallies.inference.record import CHAINS, Draws, Record
from tallies.inference.target import Progress, Suspects, Target
from tallies.inference.trajectories import Run
from tallies.inference.weighing import Weigher
from tallies.inference.whitening import Whitening

MAX_PROPOSAL_SIZE = 280  # among more group effects, trajectories are the quicker
PATIENCE = 2.0  # times the planned proposals; where more are needed, a better proposal is cheaper
PATIENCES = (PATIENCE,) * 3 + (math.inf,) * 2
MAX_PROPOSALS_PER_ESS = 12
BATCH_COST = 5e6  # of the proposals between looks at the largest weight


def sample(
    target: Target,
    whitening: Whitening,
    ess: int,
    rng: np.random.Generator,
    progress: Progress = lambda share: None,
    suspects: Suspects | None = None,
) -> Draws:
    """Draws whose bulk and tail ESS reach `ess`, with R-hat at most 1.01.

    Args:
        target: The posterior.
        whitening: A first normal approximation to it.
        ess: The accuracy asked for.
        rng: The source of randomness.
        progress: Is told how far the work has come.
        suspects: See `Suspects`.

    Raises:
        ConvergenceError: If bounded effort cannot get there.
    """
    with np.errstate(all="ignore"):  # an overflow is a rejected proposal
        return (
            _from_approximation(target, whitening, ess, rng, suspects)
            or _from_proposals(target, whitening, ess, rng, progress)
            or Run(target, whitening, ess, rng, progress).draws()
        )


def _from_approximation(
    target: Target,
    whitening: Whitening,
    ess: int,
    rng: np.random.Generator,
    suspects: Suspects | None,
) -> Draws | None:
    size = len(whitening.centre)
    if len(whitening.scales):
        return None
    density = whitening.pull(target.density)
    skew = approximate(density, size, ess, rng)
    if skew is None or (suspects and not skew.holds_along(density, suspects(whitening.factor))):
        return None
    record = Record(target, CHAINS)
    for share in (1.4, 0.5, 1, 2, 4):  # R-hat may need more, if `ess` is small
        count = CHAINS * math.ceil(share * ess / CHAINS)
        record.add(whitening.points(skew(rng.standard_normal((count, size)))))
        draws = record.draws("normal" if skew.third is None else "skewed")
        if judge(draws, target.names, ess).shortfall <= 1:
            return draws
    return None


def _from_proposals(
    target: Target, whitening: Whitening, ess: int, rng: np.random.Generator, progress: Progress
) -> Draws | None:
    """Large weights show where a proposal is too light, and the next one learns from them."""
    size = len(whitening.centre)
    if len(whitening.scales) and size > MAX_PROPOSAL_SIZE:
        return None
    weigher = Weigher(target, ess)
    if first := find_proposal(weigher, whitening, rng):
        patience = PATIENCE if size <= MAX_SIZE else math.inf
        found = _resampled(target, first, ess, patience, rng, progress)
        if found and not lacks_an_arm(target.density, whitening, found[1], missable_mass(ess)):
            return found[0]
    for patience, mixture in zip(PATIENCES, find_mixtures(weigher, whitening, rng), strict=False):
        if found := _resampled(target, mixture, ess, patience, rng, progress):
            return found[0]
    return None


def _resampled(
    target: Target,
    candidate: Candidate,
    ess: int,
    patience: float,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Draws, Floats] | None:
    """Draws and their points, once the checks pass, unless that takes `patience` times the plan."""
    parts, log_weights = [candidate.pilot.points], candidate.pilot.log_weights
    # The largest weight's share is about the mass of what proposals have not reached. Enough of
    # them keep it low, and let a light tail be told from a heavy one.
    missable = missable_mass(ess)
    planned = max(ess * (0.3 + 1.25 / efficiency(log_weights)), 4 / missable)
    # The least of many estimates of the ESS is lower, and judging them twice costs more than draws.
    planned *= 1 + 0.06 * math.log(max(len(target.names) / 100, 1))
    most = min(MAX_PROPOSALS_PER_ESS * max(ess, 1000), patience * planned)
    drawn, spread = len(log_weights), 1.8
    while planned <= most:
        while drawn < planned:
            progress(drawn / planned)
            count = math.ceil(min(planned - drawn, max(BATCH_COST / target.cost, planned / 10)))
            batch = candidate.draw(count, rng)
            parts.append(batch.points)
            drawn, log_weights = drawn + count, np.append(log_weights, batch.log_weights)
            if shares(log_weights).max() * drawn > missable * most:
                return None
        shortfall = float(shares(log_weights).max()) / missable
        if shortfall <= 1:
            worth = max(spread * ess, 1.3 * efficiency(log_weights) * drawn)
            length = min(drawn, math.ceil(worth)) // CHAINS
            by_chain = resample(log_weights, CHAINS * length, rng).reshape(CHAINS, length)
            record = Record(target, CHAINS)
            record.add(points := np.concatenate(parts)[by_chain.T.ravel()])
            draws = record.draws("proposals")
            shortfall = judge(draws, target.names, ess).shortfall
            if shortfall <= 1:
                return draws, points
            spread *= shortfall
        planned = drawn * 1.15 * shortfall
    return None
