"""Running chains until the diagnostics pass, each attempt more careful than the last."""

import math
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats, spans
from tallies.errors import ConvergenceError
from tallies.inference.bending import straightened
from tallies.inference.chains import DIVERGENT_ERROR, QUARTER_TURN, Chains
from tallies.inference.convergence import judge, missable_mass, rounding_tolerance
from tallies.inference.record import CHAINS, Draws, Record
from tallies.inference.target import Progress, Target
from tallies.inference.warmup import ERROR_CAP, lengthen, warm_up
from tallies.inference.whitening import Whitening

STUCK = 12  # transitions in a row with a large error
ATTEMPTS = 7
EASY_STEPS = 5
MOST_GROWTH = 1.5  # of the draws between verdicts; the worst of many estimates overstates the need
REBUILD_DRAWS = 64
GRADIENTS_PER_ESS = 1500  # the bound on effort; an easy posterior takes 2 to 10
CALL_COST = 4000  # Python's overhead for one batch, in the units of `Target.cost`
BATCH_CELLS = 400_000


class Trouble(NamedTuple):
    """Why an attempt was given up."""

    divergent: bool
    cause: str


def chain_count(cost: float, ess: int) -> int:
    """More chains share Python's overhead, but each has to warm up and then run long enough."""
    best = min(math.sqrt(ess / 15 * CALL_COST / cost), max(ess / 25, 16), 256)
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
        self.ess, self._rng = ess, rng
        self._count = chain_count(target.cost, ess)
        self.target, self.chains = self._start(target, whitening)
        self.record = Record(self.target, self._count)
        self._budget = GRADIENTS_PER_ESS * max(ess, 1000) / self._count
        self._progress = progress
        self._share: float | None = None
        self._cause = ""  # why the last attempt failed

    def draws(self) -> Draws:
        max_step, warmed = QUARTER_TURN, self._first_warm_up()
        chains = self.chains
        for attempt in range(ATTEMPTS):
            self._share = None
            result = self._attempt(warm_up(chains, 1 + attempt, max_step) if attempt else warmed)
            if isinstance(result, Draws):
                return result
            self._cause = result.cause
            if result.divergent:
                chains.step = max_step = chains.angle / chains.steps / 2
            else:
                lengthen(chains, 2)
        raise self._failure()

    def _start(self, target: Target, whitening: Whitening) -> tuple[Target, Chains]:
        target, whitening = straightened(target, whitening)
        settings = self._count, self._rng, self._after_iteration, rounding_tolerance(self.ess)
        return target, Chains(target.density, whitening, *settings)

    def _first_warm_up(self) -> int:
        """If trajectories turn out long, try the target's other coordinates and keep the better."""
        chains = self.chains
        warmed = warm_up(chains, 1, QUARTER_TURN)
        if chains.steps <= EASY_STEPS:
            return warmed
        positions = []
        for _ in range(max(REBUILD_DRAWS // chains.count, 2)):
            chains.advance()
            positions.append(chains.state.position)
        if rebuilt := self.target.rebuilt(chains.whitening.points(np.concatenate(positions))):
            target, other = self._start(*rebuilt)
            other_warmed = warm_up(other, 1, QUARTER_TURN)
            if other.steps <= chains.steps:
                self.target, self.chains, warmed = target, other, other_warmed
        return warmed

    def _after_iteration(self) -> None:
        self._progress(self._share)
        if self._cause and self._share is None and self.chains.gradients > self._budget:
            raise self._failure()

    def _failure(self) -> ConvergenceError:
        return ConvergenceError(
            f"The posterior could not be explored reliably: {self._cause}.",
            self.record.draws("chains").named(self.target.names),
        )

    def _attempt(self, warmed: int) -> Draws | Trouble:
        chains = self.chains
        record = self.record = Record(self.target, chains.count)
        planned = max(math.ceil(1.7 * self.ess / chains.count), 24)
        self._divergent, self._failures = 0, np.zeros(chains.count)
        while True:
            was_rough, cause = chains.is_rough, self._extend(planned)
            if was_rough and not chains.is_rough:  # so the draws are not accurate enough
                return self._attempt(warmed)
            if cause:
                return Trouble(True, cause)
            draws = record.draws("chains")
            shortfall, cause = judge(draws, self.target.names, self.ess)
            # Chains that take this many iterations to forget may still remember their start.
            memory = record.iterations * chains.count * shortfall / self.ess
            if not memory < warmed / 2:
                return Trouble(False, cause)
            if shortfall <= 1:
                return draws
            planned = math.ceil(record.iterations * min(1.08 * shortfall, MOST_GROWTH))
            more = record.iterations * (min(shortfall, 3) - 1)
            if chains.gradients + more * chains.steps > self._budget:
                self._cause = cause
                raise self._failure()

    def _extend(self, planned: int) -> str | None:
        """Run up to `planned` iterations. A sign of biased exploration ends them, and is named."""
        chains, done, cause = self.chains, self.record.iterations, None
        for span in spans(planned - done, BATCH_CELLS // chains.state.position.size):
            positions = []
            for iteration in range(done + span.start, done + span.stop):
                self._share = 0.9 * iteration / planned  # more may prove necessary
                cause = self._watch(chains.advance(), iteration + 1, planned)
                positions.append(chains.state.position)
                if cause:
                    break
            self.record.add(chains.whitening.points(np.concatenate(positions)))
            if cause:
                break
        return cause

    def _watch(self, errors: Floats, done: int, planned: int) -> str | None:
        self._divergent += int(np.count_nonzero(errors > DIVERGENT_ERROR))
        self._failures = (self._failures + 1) * (errors > ERROR_CAP)
        # A region that chains cannot enter turns away about as large a share of trajectories as
        # it holds mass.
        if done > 1 and self._divergent > missable_mass(self.ess) * planned * len(errors):
            return f"{self._divergent / done / len(errors):.1%} of the trajectories diverged"
        return "a chain got stuck" if self._failures.max() >= STUCK else None
