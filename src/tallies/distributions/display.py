"""Numbers as text: short, but with enough digits to tell apart what differs."""

import math
from typing import Any, SupportsFloat

import numpy as np

from tallies.arrays import Floats
from tallies.text import in_full

DIGITS = 4


def number(value: SupportsFloat, digits: int = DIGITS, thousands: str = "") -> str:
    """A number to so many significant digits, with all of its whole part."""
    plain = float(value) + 0.0  # no negative zero
    whole = 10 ** (digits - 1) <= abs(plain) < 1e15
    return f"{plain:{thousands}.0f}" if whole else f"{plain:.{digits}g}"


def digits_between(lower: SupportsFloat, upper: SupportsFloat) -> int:
    """The significant digits that show the distance between two numbers to two or three digits."""
    size, distance = max(abs(float(lower)), abs(float(upper))), abs(float(upper) - float(lower))
    if not 0 < distance < math.inf:
        return DIGITS
    return min(max(DIGITS, math.ceil(math.log10(size / distance)) + 2), 17)


def span(lower: SupportsFloat, upper: SupportsFloat) -> str:
    """An interval as "0.1228 to 0.1241"."""
    digits = digits_between(lower, upper)
    return f"{number(lower, digits)} to {number(upper, digits)}"


def counted(value: SupportsFloat, one: str, many: str) -> str:
    """A number with its noun, as "1 success" or "4.443 successes"."""
    shown = number(value)
    return f"{shown} {one if shown == '1' else many}"


def chance(probability: float) -> str:
    """A probability that never rounds to certainty."""
    if probability > 0.9999:
        return "> 0.9999"
    return "< 0.0001" if probability < 0.0001 else f"{probability:.4f}"


def parameter(value: Floats) -> str:
    """A parameter, of which a long array shows only its ends."""
    if value.ndim == 0:
        return number(value)
    text = np.array2string(value, separator=", ", threshold=12, formatter={"float_kind": number})
    return " ".join(text.split())


def exact(value: Floats) -> str:
    """The shortest text that reads back as the same numbers."""
    if value.ndim:
        return f"[{', '.join(map(exact, value))}]"
    return in_full(float(value))


class Printed:
    """Makes a notebook show what `print` shows."""

    def __init_subclass__(cls) -> None:
        # IPython takes whichever it meets first among a class's ancestors: this, or a `__repr__`.
        cls._repr_pretty_ = cls._repr_pretty_  # type: ignore[method-assign]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
