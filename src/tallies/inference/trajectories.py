"""Running Hamiltonian chains until the diagnostics pass, each attempt more careful than the last."""

import math
from typing import NamedTuple

import numpy as np

from tallies.arrays import spans
from tallies.errors import ConvergenceError
from tallies.inference.chains import QUARTER_TURN, Chains
from tallies.inference.convergence import judge, missable_mass
from tallies.inference.record import CHAINS, Draws, Record
from tallies.inference.target import Progress, Target
from tallies.inference.warmup import lengthen, warm_up
from tallies.inference.whitening import Whitening

DIVERGENT_ERROR = 50.0
ATTEMPTS = 7
GRADIENTS_PER_ESS = 2500  # the bound on effort; an easy posterior takes 2 to 10
CALL_COST = 4000  # Python's overhead for one batch, in the units of `Target.cost`
BATCH_CELLS = 400_000


class Trouble(NamedTuple):
    """Why an attempt was given up."""

    divergent: bool
    cause: str


def chain_count(cost: float, ess: int) -> int:
    """More chains share Python's overhead, but each has to warm up and then run long enough."""
    best = min(math.sqrt(ess / 15 * CALL_COST / cost), ess / 25, 256)
    return CHAINS * max(round(best / CHAINS), 1)


class Run:
    """The chains, and the effort that they have left."""

    def __init__(
        self,
        target: Target,
        whitening: Whitening,
        ess: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self.target, self.ess = target, ess
        count = chain_count(target.cost, ess)
        self.chains = Chains(target.density, whitening, count, rng, lambda: progress(self.share))
        self.budget = GRADIENTS_PER_ESS * max(ess, 1000) / count
        self.record = Record(target, count)
        self.share: float | None = None

    def draws(self) -> Draws:
        max_step = QUARTER_TURN
        for attempt in range(ATTEMPTS):
            self.share = None
            result = self._attempt(warm_up(self.chains, 1 + attempt, max_step))
            if isinstance(result, Draws):
                return result
            if self.chains.gradients > self.budget:
                break
            if result.divergent:
                self.chains.step = max_step = self.chains.angle / self.chains.steps / 2
            else:
                lengthen(self.chains)
        raise ConvergenceError(
            f"The posterior could not be explored reliably: {result.cause}.",
            self.record.draws("chains").named(self.target.names),
        )

    def _attempt(self, warmed: int) -> Draws | Trouble:
        chains = self.chains
        record = self.record = Record(self.target, chains.count)
        planned, divergent = math.ceil(1.7 * self.ess / chains.count), 0
        # A region that chains cannot enter turns away about as large a share of trajectories as
        # it holds mass.
        allowed = missable_mass(self.ess) * chains.count
        while True:
            divergent += self._extend(planned, allowed * planned - divergent)
            if divergent > allowed * planned:
                share = divergent / record.iterations / chains.count
                return Trouble(True, f"{share:.1%} of the trajectories diverged")
            draws = record.draws("chains")
            shortfall, cause = judge(draws, self.target.names, self.ess)
            # Chains that take this many iterations to forget may still remember their start.
            memory = record.iterations * chains.count * shortfall / self.ess
            if not memory < warmed / 2:
                return Trouble(False, cause)
            if shortfall <= 1:
                return draws
            planned = math.ceil(record.iterations * min(1.12 * shortfall, 3))
            if chains.gradients + (planned - record.iterations) * chains.steps > self.budget:
                return Trouble(False, cause)

    def _extend(self, planned: int, tolerated: float) -> int:
        """Run up to `planned` iterations, or past `tolerated` divergences. Returns their number."""
        chains, divergent = self.chains, 0
        done = self.record.iterations
        for span in spans(planned - done, BATCH_CELLS // chains.state.position.size):
            positions = []
            for iteration in range(done + span.start, done + span.stop):
                self.share = iteration / planned
                divergent += int(np.count_nonzero(chains.advance() > DIVERGENT_ERROR))
                positions.append(chains.state.position)
                if hopeless := divergent > tolerated and iteration > 0:
                    break
            self.record.add(chains.whitening.points(np.concatenate(positions)))
            if hopeless:
                break
        return divergent
