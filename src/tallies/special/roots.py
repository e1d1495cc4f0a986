"""Root finders, small enough to spare every command the import of `scipy.optimize`."""

import math
from collections.abc import Callable

import numpy as np

from tallies.arrays import Booleans, Floats, Integers

_MOST_STEPS = 200
_MOST_DOUBLINGS = 60


def find_root(
    function: Callable[[float], float], lower: float, upper: float, tolerance: float = 0.0
) -> float:
    """A root between two points where a function has opposite signs (Chandrupatla, 1997).

    Where the signs agree, the answer is the end at which the function is nearer to zero.
    """
    a, b = float(lower), float(upper)
    return _narrow(function, a, b, float(function(a)), float(function(b)), tolerance)


def find_root_near(
    rising: Callable[[float], float], start: float, step: float, tolerance: float
) -> float:
    """The root of a rising function, bracketed by ever longer steps away from a guess."""
    a = b = start
    fa = fb = float(rising(start))
    for _ in range(_MOST_DOUBLINGS):
        if not fa * fb > 0:
            break
        a, fa, b = b, fb, b - math.copysign(step, fb)
        fb, step = float(rising(b)), 2 * step
    return _narrow(rising, a, b, fa, fb, tolerance)


def _narrow(
    function: Callable[[float], float], a: float, b: float, fa: float, fb: float, tolerance: float
) -> float:
    share = fa / (fa - fb) if 0 < abs(fa - fb) < math.inf else 0.5
    for _ in range(_MOST_STEPS):
        margin = tolerance + 2 * math.ulp(max(abs(a), abs(b)))
        if fa == 0 or fb == 0 or (fa > 0) == (fb > 0) or abs(b - a) <= 2 * margin:
            break
        margin /= abs(b - a)
        x = a + min(max(share, margin), 1 - margin) * (b - a)
        fx = float(function(x))
        if (fx > 0) == (fa > 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa = x, fx
        run, rise = (a - b) / (c - b), (fa - fb) / (fc - fb)
        share = 0.5
        if rise * rise < run and (1 - rise) * (1 - rise) < 1 - run:  # the inverse parabola is safe
            share = fa / (fb - fa) * fc / (fb - fc)
            share += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
    return a if abs(fa) < abs(fb) else b


def first_integer(
    reached: Callable[[Integers], Booleans], below: Integers, above: Integers
) -> Integers:
    """The first integers in (below, above] at which a rising condition holds, by bisection."""
    while (unsettled := below + 1 < above).any():
        middle = np.where(unsettled, (below >> 1) + (above >> 1) + (below & above & 1), above)
        holds = reached(middle) | ~unsettled
        below, above = np.where(holds, below, middle), np.where(holds, middle, above)
    return above


def first_float(reached: Callable[[Floats], Booleans], below: Floats, above: Floats) -> Floats:
    """The same among floats. Bisecting their bits takes at most 64 steps over any range."""
    ends = (_mirror(np.array(end, dtype=np.float64).view(np.int64)) for end in (below, above))
    rank = first_integer(lambda rank: reached(_mirror(rank).view(np.float64)), *ends)
    return _mirror(rank).view(np.float64)


def _mirror(bits: Integers) -> Integers:
    """Between a float's bits and its rank among floats, in either direction."""
    return np.where(bits < 0, -(bits & np.iinfo(np.int64).max), bits)
