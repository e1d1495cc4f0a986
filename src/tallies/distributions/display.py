"""Numbers as text: short, but with enough digits to tell apart what differs."""

import math
from typing import Any

import numpy as np

from tallies.arrays import Floats

DIGITS = 4


def number(value: float | Floats, digits: int = DIGITS) -> str:
    """A number to so many significant digits, with all of its whole part."""
    value = float(value) + 0.0  # no negative zero
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:.0f}"
    return f"{value:.{digits}g}"


def digits_between(lower: float | Floats, upper: float | Floats) -> int:
    """The significant digits that show the distance between two numbers to two or three digits."""
    size, distance = max(abs(float(lower)), abs(float(upper))), abs(float(upper) - float(lower))
    if not 0 < distance < math.inf:
        return DIGITS
    return min(max(DIGITS, math.ceil(math.log10(size / distance)) + 2), 17)


def span(lower: float | Floats, upper: float | Floats) -> str:
    """An interval as "0.1228 to 0.1241"."""
    digits = digits_between(lower, upper)
    return f"{number(lower, digits)} to {number(upper, digits)}"


def percent(mass: float) -> str:
    return f"{100 * mass:.10g}%"


def parameter(value: Floats) -> str:
    """A parameter, of which a long array shows only its ends."""
    if value.ndim == 0:
        return number(value)
    text = np.array2string(value, separator=", ", threshold=12, formatter={"all": number})
    return " ".join(text.split())


def exact(value: Floats) -> str:
    """The shortest text that reads back as the same numbers."""
    if value.ndim:
        return f"[{', '.join(map(exact, value))}]"
    return repr(float(value)).removesuffix(".0")


class Printed:
    """Makes a notebook show what `print` shows."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
