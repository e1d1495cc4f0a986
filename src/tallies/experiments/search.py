"""The first whole number at which a costly, rising function passes zero."""

import math
from collections.abc import Callable
from typing import NamedTuple

_CLEAR = 1e-4  # a smaller change in a normal score is mostly the jitter of whole counts
_LONGEST_STEP = 1.5
_NEAR_ENOUGH = 1e-5  # as a share of the number; over less, jitter outweighs the rise


class SearchScale(NamedTuple):
    """An axis on which the function is about straight, and about its slope there."""

    position: Callable[[float], float]
    number: Callable[[float], float]
    slope: float


def first_passing(miss: Callable[[int], float], guess: float, most: int, scale: SearchScale) -> int:
    """A number from 1 to `most` where `miss` is 0 or more, just after one where it is not.

    It is `most` + 1 if there is none. Secant steps lengthen while they gain little.
    """
    low, high, now = 0, most + 1, min(max(round(guess), 1), most)
    slope, stretch, before = scale.slope, 1.0, None
    while True:
        here, value = scale.position(now), miss(now)
        low, high = (low, now) if value >= 0 else (now, high)
        if high - low <= 1 + high * _NEAR_ENOUGH:
            return high
        if before:
            rise, run = value - before[1], here - before[0]
            slope = rise / run if abs(rise) > _CLEAR and rise * run > 0 else slope
            slow = value * before[1] >= 0 and 2 * abs(value) >= abs(before[1])
            stretch = 2 * stretch if slow else 1
        step = min(max(-value / slope * stretch, -_LONGEST_STEP), _LONGEST_STEP)
        least = stretch * max(1, now * _NEAR_ENOUGH)
        distance = max(math.ceil(abs(scale.number(here + step) - now)), int(least))
        before, now = (here, value), now + (-distance if value >= 0 else distance)
        if not low < now < high:
            now = most if high > most else (low + high) // 2
