"""From a log density to checked draws. Nothing here knows of families, formulas or tables."""

from tallies.inference.mode import Curvature, difference_curvature, find_mode
from tallies.inference.record import Draws
from tallies.inference.sampler import sample
from tallies.inference.target import Target
from tallies.inference.whitening import Whitening

__all__ = [
    "Curvature",
    "Draws",
    "Target",
    "Whitening",
    "difference_curvature",
    "find_mode",
    "sample",
]
