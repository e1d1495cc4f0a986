"""Keeping draws, within bounded memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats, Singles
from tallies.inference.target import Target

CHAINS = 4
# Local quantities are thinned to this many numbers, but never below half this many draws.
LOCAL_CELLS = 24_000_000
LOCAL_DRAWS = 400


def local_draws(quantities: int) -> int:
    """The most draws to keep of this many local quantities."""
    return max(LOCAL_DRAWS, LOCAL_CELLS // max(quantities, 1))


@dataclass(frozen=True)
class Draws:
    """Draws in four chains.

    Attributes:
        shared: (quantity, chain, draw).
        local: (chain, draw, quantity), for every `thinning`-th draw, in single precision.
        thinning: See `local`.
        method: How they were made: "chains", "proposals", "normal", "skewed" or "independent".
    """

    shared: Floats
    local: Singles
    thinning: int
    method: str

    def named(self, names: Sequence[str]) -> Mapping[str, Floats]:
        return dict(zip(names, self.shared, strict=False))


class Record:
    """The reports of many short chains."""

    def __init__(self, target: Target, chains: int) -> None:
        self._target, self._chains = target, chains
        self._shared: list[Floats] = []
        self._local: list[Singles] = []
        self.iterations = 0
        self.thinning = 1

    def add(self, points: Floats) -> None:
        """Keep whole iterations, given as (iteration × chain, axis)."""
        shared, local = self._target.report(points)
        count = len(points) // self._chains
        self._shared.append(shared.reshape(count, self._chains, -1))
        by_iteration = local.reshape(count, self._chains, local.shape[1])
        kept = by_iteration[-self.iterations % self.thinning :: self.thinning]
        self._local.append(kept.astype(np.float32))
        self.iterations += count
        while -(-self.iterations // self.thinning) * self._chains > local_draws(local.shape[1]):
            self._local, self.thinning = [self._all_local()[::2].copy()], 2 * self.thinning

    def _all_local(self) -> Singles:
        self._local = [np.concatenate(self._local)]
        return self._local[0]

    def draws(self, method: str) -> Draws:
        """The short chains joined end to end into four, cut to a length that splits evenly."""
        kept = self.iterations // self.thinning
        kept -= kept % 2
        shared = np.concatenate(self._shared)[: kept * self.thinning].transpose(2, 1, 0)
        local = self._all_local()[:kept].swapaxes(0, 1)
        return Draws(
            np.ascontiguousarray(shared).reshape(len(shared), CHAINS, -1),
            local.reshape(CHAINS, self._chains * kept // CHAINS, local.shape[-1]),
            self.thinning,
            method,
        )
