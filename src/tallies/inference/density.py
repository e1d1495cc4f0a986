"""A log density, and what may be asked of it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tallies.arrays import Floats


class Need(NamedTuple):
    """What is wanted of a density. Most of a trajectory needs no value; a proposal, no gradient.

    Attributes:
        rough: Whether single precision will do. The caller then checks the result.
    """

    value: bool
    gradient: bool
    rough: bool = False


VALUE, GRADIENT, BOTH = Need(True, False), Need(False, True), Need(True, True)
ROUGH = Need(True, False, rough=True)

type Density = Callable[[Floats, Need], tuple[Any, Any]]
"""`density(points, need)` gives the log density (point,) and its gradient (point, axis).

Either may be None if it is not needed. Where the value cannot be computed it is NaN or -inf.
"""
