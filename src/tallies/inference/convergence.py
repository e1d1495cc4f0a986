"""When draws are good enough."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tallies.inference.diagnostics import diagnose, local_shortfall
from tallies.inference.record import Draws


class Verdict(NamedTuple):
    """How many times the present draws are needed, and what is furthest from having enough."""

    shortfall: float
    cause: str


def judge(draws: Draws, names: Sequence[str], ess: int) -> Verdict:
    diagnostics = diagnose(draws.shared[: len(names)])
    shortfalls = diagnostics.shortfall(ess)
    worst = int(shortfalls.argmax())
    if shortfalls[worst] <= 1 and draws.local.size:
        local = local_shortfall(draws.local, min(ess, draws.local[..., 0].size) / 2)
        if local > 1:
            return Verdict(local, "the chains disagree about some of the group effects")
    reached = min(diagnostics.bulk[worst], diagnostics.tail[worst])
    return Verdict(
        shortfalls[worst],
        f"{names[worst]} mixes too slowly (ESS {reached:.0f} of {ess}, "
        f"R-hat {diagnostics.rhat[worst]:.3f})",
    )


def rounding_tolerance(ess: int) -> float:
    """The error that single precision may add to a log density: half that of a mean, in sds."""
    return 0.5 / math.sqrt(ess)


def missable_mass(ess: int) -> float:
    """The posterior mass that may go unexplored: the Monte Carlo error of a 1% tail."""
    return 0.1 / math.sqrt(ess)
