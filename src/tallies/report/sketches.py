"""The geometry of the word-sized charts in the report's tables, in a box of 100 by 100."""

from typing import NamedTuple

import numpy as np

from tallies.answers.intervals import Densities, thinned
from tallies.arrays import Floats

TRACE_POINTS = 125


class Bar(NamedTuple):
    """Where an interval lies along the box, with zero in the middle."""

    median: float
    lower: float
    upper: float


def bar(band: Floats, reach: float) -> Bar:
    """An interval on a scale from -`reach` to `reach`."""
    return Bar(*np.round(50 + 46 * band / (reach or 1), 1).tolist())


def density_lines(densities: Densities) -> tuple[str, str]:
    """The prior and the posterior, on one scale."""
    top = max(densities.prior.max(), densities.posterior.max())
    return _line(densities.prior / top), _line(densities.posterior / top)


def trace_lines(chains: Floats) -> list[str]:
    """Evenly spaced draws of each chain, on one scale."""
    shown = thinned(chains.T, TRACE_POINTS).T
    return [_line(chain) for chain in (shown - shown.min()) / np.ptp(shown)]


def _line(heights: Floats) -> str:
    """The points of a polyline through heights from 0 to 1."""
    across = np.linspace(0, 100, len(heights))
    return " ".join(f"{x:.1f},{98 - 96 * y:.1f}" for x, y in zip(across, heights, strict=True))
