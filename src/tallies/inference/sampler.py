"""Drawing until the diagnostics pass."""

import math
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np

from tallies.arrays import Floats, spans
from tallies.errors import ConvergenceError
from tallies.inference.approximation import approximate
from tallies.inference.chains import QUARTER_TURN, Chains
from tallies.inference.diagnostics import diagnose, local_shortfall
from tallies.inference.record import CHAINS, Draws, Record
from tallies.inference.target import Target
from tallies.inference.warmup import lengthen, warm_up
from tallies.inference.whitening import Whitening

DIVERGENT_ERROR = 50.0
ATTEMPTS = 7
GRADIENTS_PER_ESS = 2500  # the bound on effort; an easy posterior takes 2 to 10
CALL_COST = 4000  # Python's overhead for one batch, in the units of `Target.cost`
BATCH_CELLS = 400_000

Progress = Callable[[float | None], None]
"""Is told the share of the draws that is done, or None during warm-up."""


class Trouble(NamedTuple):
    """Why an attempt was given up."""

    divergent: bool
    cause: str


def sample(
    target: Target,
    whitening: Whitening,
    ess: int,
    rng: np.random.Generator,
    progress: Progress = lambda share: None,
) -> Draws:
    """Draws whose bulk and tail ESS reach `ess`, with R-hat at most 1.01.

    Args:
        target: The posterior.
        whitening: A first normal approximation to it.
        ess: The accuracy asked for.
        rng: The source of randomness.
        progress: See `Progress`.

    Raises:
        ConvergenceError: If bounded effort cannot get there.
    """
    with np.errstate(all="ignore"):  # an overflow is a rejected proposal
        size = len(whitening.centre)
        if not len(whitening.scales):
            skew = approximate(whitening.pull(target.density), size, ess, rng)
            if skew is not None:
                return _draw_independently(
                    target,
                    lambda count: whitening.points(skew(rng.standard_normal((count, size)))),
                    ess,
                    "normal" if skew.third is None else "skewed",
                )
        return _Run(target, whitening, ess, rng, progress).draws()


def _draw_independently(
    target: Target, draw: Callable[[int], Floats], ess: int, method: str
) -> Draws:
    """Enough of `draw(count)` for the diagnostics to pass, as they must with enough."""
    record, needed = Record(target, CHAINS), 1.5 * ess
    while True:
        record.add(draw(CHAINS * math.ceil(needed / CHAINS)))
        draws = record.draws(method)
        shortfall = diagnose(draws.shared[: len(target.names)]).shortfall(ess).max()
        if shortfall <= 1 or not np.isfinite(shortfall):
            return draws
        needed = ess / 2


def _chain_count(cost: float, ess: int) -> int:
    """More chains share Python's overhead, but each has to warm up and then run long enough."""
    best = min(math.sqrt(ess / 15 * CALL_COST / cost), ess / 25, 256)
    return CHAINS * max(round(best / CHAINS), 1)


class _Run:
    """Attempts to sample, each more careful than the last."""

    def __init__(
        self,
        target: Target,
        whitening: Whitening,
        ess: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self.target, self.ess = target, ess
        count = _chain_count(target.cost, ess)
        self.chains = Chains(target.density, whitening, count, rng, lambda: progress(self.share))
        self.budget = GRADIENTS_PER_ESS * max(ess, 1000) / count
        self.record = Record(target, count)
        self.share: float | None = None

    def draws(self) -> Draws:
        max_step = QUARTER_TURN
        for attempt in range(ATTEMPTS):
            self.share = None
            warmed = warm_up(self.chains, 1 + attempt, max_step)
            result = self._attempt(warmed, last=attempt == ATTEMPTS - 1)
            if isinstance(result, Draws):
                return result
            if self.chains.gradients > self.budget:
                break
            if result.divergent:
                max_step = self.chains.angle / self.chains.steps / 2
                self.chains.step = max_step
            else:
                lengthen(self.chains)
        self._fail(result)

    def _attempt(self, warmed: int, last: bool) -> Draws | Trouble:
        chains, names = self.chains, self.target.names
        record = self.record = Record(self.target, chains.count)
        planned, divergent = math.ceil(1.7 * self.ess / chains.count), 0
        # A region that chains cannot enter turns away about as large a share of trajectories as
        # it holds mass. That share must stay under the Monte Carlo error of a 1% tail.
        allowed = 0.1 / math.sqrt(self.ess) * chains.count
        while True:
            divergent += self._extend(planned, allowed * planned - divergent)
            if divergent > allowed * planned:
                share = divergent / record.iterations / chains.count
                return Trouble(True, f"{share:.1%} of the trajectories diverged")
            draws = record.draws("chains")
            diagnostics = diagnose(draws.shared[: len(names)])
            shortfalls = diagnostics.shortfall(self.ess)
            worst = shortfalls.argmax()
            reached = min(diagnostics.bulk[worst], diagnostics.tail[worst])
            shortfall = shortfalls[worst]
            cause = (
                f"{names[worst]} mixes too slowly (ESS {reached:.0f} of {self.ess}, "
                f"R-hat {diagnostics.rhat[worst]:.3f})"
            )
            if shortfall <= 1 and draws.local.size:
                shortfall = local_shortfall(
                    draws.local, min(self.ess, draws.local[..., 0].size) / 2
                )
                cause = "the chains disagree about some of the group effects"
            memory = record.iterations * chains.count * shortfall / self.ess
            if shortfall <= 1 and memory < warmed / 2:
                return draws
            planned = math.ceil(record.iterations * min(max(1.12 * shortfall, 1.1), 3))
            work = chains.gradients + (planned - record.iterations) * chains.steps
            if not memory < warmed / 2 or work > self.budget:
                return Trouble(False, cause)

    def _extend(self, planned: int, tolerated: float) -> int:
        """Run up to `planned` iterations, or past `tolerated` divergences. Returns their number."""
        chains, divergent = self.chains, 0
        done = self.record.iterations
        for span in spans(planned - done, BATCH_CELLS // chains.state.position.size):
            positions = []
            for iteration in range(span.start, span.stop):
                self.share = (done + iteration) / planned
                divergent += np.count_nonzero(chains.advance() > DIVERGENT_ERROR)
                positions.append(chains.state.position)
                if divergent > tolerated and done + iteration:
                    break
            self.record.add(chains.whitening.points(np.concatenate(positions)))
            if divergent > tolerated and self.record.iterations > 1:
                break
        return int(divergent)

    def _fail(self, trouble: Trouble) -> NoReturn:
        raise ConvergenceError(
            f"The posterior could not be explored reliably: {trouble.cause}.",
            self.record.draws("chains").named(self.target.names),
        )
