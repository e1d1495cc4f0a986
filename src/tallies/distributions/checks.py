"""Checks that turn arguments into read-only floats, or say what is wrong with them."""

from collections.abc import Callable
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Booleans, Floats, frozen, without_rounding_error
from tallies.errors import InputError
from tallies.special.patching import everywhere

LARGEST_COUNT = 2.0**53  # floats hold every whole number up to here

COUNTED = ("successes, trials", "events, exposure", "events")  # the forms of counted data


def numbers(name: str, value: ArrayLike | None) -> Floats:
    """Any real numbers, as an array."""
    try:
        array = np.asarray(value)
        if value is not None and array.dtype.kind in "fiubO":
            return array.astype(np.float64, copy=False)
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"{name} is {brief(value)}; give a number or an array of numbers.")


def finite(name: str, value: ArrayLike | None) -> Floats:
    return _checked(name, value, lambda x: abs(x) < np.inf, "a finite number")


def positive(name: str, value: ArrayLike | None) -> Floats:
    return _checked(name, value, lambda x: (x > 0) & (x < np.inf), "a finite number above 0")


def not_negative(name: str, value: ArrayLike | None) -> Floats:
    return _checked(name, value, lambda x: (x >= 0) & (x < np.inf), "a finite number, 0 or more")


def probability(name: str, value: ArrayLike | None) -> Floats:
    allowed = "a number from 0 to 1, such as 0.95 for 95%"
    return _checked(name, value, lambda x: (x >= 0) & (x <= 1), allowed)


def fraction(name: str, value: ArrayLike | None) -> Floats:
    allowed = "a number strictly between 0 and 1, such as 0.95 for 95%"
    return _checked(name, value, lambda x: (x > 0) & (x < 1), allowed)


def whole(name: str, value: ArrayLike | None) -> Floats:
    allowed = "a whole number from 0 to 9e15"
    counts = without_rounding_error(numbers(name, value))
    counts = _checked(name, counts[()], lambda x: (x >= 0) & (x < LARGEST_COUNT), allowed)
    require(counts == np.floor(counts), name, counts, allowed)
    return counts


def single(name: str, value: Floats) -> float:
    """A checked value that may not be an array."""
    if value.ndim:
        raise InputError(f"{name} has the shape {value.shape}; give one number.")
    return float(value)


def mass(value: ArrayLike | None) -> float:
    """The probability that an interval is to hold."""
    return single("mass", fraction("mass", value))


def require(holds: Booleans, name: str, value: Floats, allowed: str) -> None:
    """Refuse the first element of `value` for which a condition fails."""
    if everywhere(holds):
        return
    index = tuple(np.argwhere(~holds)[0].tolist())
    place = f"[{', '.join(map(str, index))}]" if index else ""
    shown = np.broadcast_to(value, np.shape(holds))[index]
    raise InputError(f"{name}{place} is {shown:.15g}; it must be {allowed}.")


def common_shape(**arrays: Floats) -> tuple[int, ...]:
    """The shape to which named arrays broadcast."""
    try:
        return np.broadcast(*arrays.values()).shape
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"These shapes do not broadcast together: {shapes}.") from None


def column_name(role: str, given: object) -> str | None:
    if not isinstance(given, str | int | None):
        raise InputError(f"{role} is a {type(given).__name__}; give the name of a column.")
    return None if given is None else str(given)


def chosen_form(owner: str, forms: tuple[str, ...], **arguments: object) -> str:
    """Which of the ways to call something, such as "mean, sd", the given arguments spell."""
    given = [name for name, value in arguments.items() if value is not None]
    for form in forms:
        if set(given) == set(form.split(", ")):
            return form
    ways = " or ".join(f"({form})" for form in forms)
    raise InputError(f"{owner} takes {ways}, but was given ({', '.join(given)}).")


def _checked(name: str, value: Any, holds: Callable[[Any], Any], allowed: str) -> Any:
    """A read-only copy of numbers that all lie in the range where `holds`."""
    if isinstance(value, float | int) and abs(value) < 1e300 and holds(value):
        return np.float64(value)
    array = numbers(name, value)
    if array.size and not (holds(array.min()) and holds(array.max())):
        require(holds(array), name, array, allowed)
    return frozen(array.copy())[()]
