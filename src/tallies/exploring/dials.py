"""A call's arguments as named numbers that can be moved.

What values an argument may take is found by trying the call, so nothing here knows a distribution.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Distribution
from tallies.errors import InputError
from tallies.exploring import stops
from tallies.text import label

type Values = Mapping[str, float]
type Ladder = Callable[[float], list[float]]

_POSITIONS = {"mean", "mode", "loc", "lower", "upper"}  # these lie on the distribution's own axis


@dataclass(frozen=True)
class Dial:
    """A number, and the way to find a slider's stops around it."""

    value: float
    ladder: Ladder

    def stops(self) -> list[float]:
        return sorted({self.value, *self.ladder(self.value)})


@dataclass(frozen=True)
class Dials:
    """Named numbers, and what they make."""

    each: dict[str, Dial]
    make: Callable[[Values], Any]

    def prefixed(self, prefix: str) -> Dials:
        return Dials(
            {prefix + name: dial for name, dial in self.each.items()},
            lambda values: self.make({name: values[prefix + name] for name in self.each}),
        )


def held(value: Any) -> Dials:
    """Something with nothing to move."""
    return Dials({}, lambda _: value)


def joined(parts: Sequence[Dials], combine: Callable[[list[Any]], Any]) -> Dials:
    """The dials of all the parts, which make a combination of what each part makes."""
    each = {name: dial for part in parts for name, dial in part.each.items()}
    return Dials(each, lambda values: combine([part.make(values) for part in parts]))


def argument_dials(name: str, value: Any, call: Callable[[Any], Any], made: Any) -> Dials:
    """A dial for a finite number, or for each in a list. Anything else is held as it is.

    Args:
        name: The argument's name.
        value: Its value.
        call: Takes another value for it, and raises `InputError` if that is not allowed.
        made: The distribution as it stands, which gives positions their scale.
    """
    array = np.asarray(value)
    if array.dtype.kind not in "fiu" or array.ndim > 1 or not np.isfinite(array).all():
        return held(value)
    array = array.astype(float)
    shares = _are_shares(array, call)
    ladder = stops.chances if shares else _ladder(name, array, partial(_accepts, call), made)
    if not array.ndim:
        return Dials({name: Dial(float(array), ladder)}, lambda values: values[name])
    first = 0 if hasattr(made, "marginals") else 1  # as in the figure's legend
    names = [f"{name} {label(each)}" for each in getattr(made, "categories", None) or ()]
    if len(set(names)) != array.size:
        names = [f"{name} {first + i}" for i in range(array.size)]

    def make(values: Values) -> Floats:
        numbers = np.array([values[each] for each in names])
        return numbers / numbers.sum() if shares and numbers.sum() > 0 else numbers

    return Dials({x: Dial(float(y), ladder) for x, y in zip(names, array, strict=True)}, make)


def _ladder(name: str, value: Floats, accepts: Callable[[Any], bool], made: Any) -> Ladder:
    def allowed(number: float) -> bool:
        return accepts(np.full(value.shape, number))

    if (value % 1 == 0).all() and not accepts(value + 0.5) and not accepts(value - 0.5):
        return stops.counts
    position = name in _POSITIONS and isinstance(made, Distribution)
    if accepts(value - value.max() - 1.5):
        spread = np.ptp(made.interval(0.68)) / 2 if position else 1
        return partial(stops.even, spread=float(spread) or 1)
    if (position and made.support() == (0, 1)) or (allowed(0.999) and not allowed(1.001)):
        return partial(stops.chances, zero=allowed(0), one=allowed(1))
    zero = [0.0] * allowed(0)
    if position:  # what bounds it is another position, which can be moved out of its way
        return lambda number: zero + stops.positive(number)

    def within_bounds(number: float) -> list[float]:
        rising = list(dropwhile(lambda stop: not allowed(stop), stops.positive(number)))
        return zero + list(dropwhile(lambda stop: not allowed(stop), reversed(rising)))

    return within_bounds


def _are_shares(value: Floats, call: Callable[[Any], Any]) -> bool:
    """Whether a list sums to 1 because it must, or because only its proportions matter."""
    if not value.ndim or not np.isclose(value.sum(), 1) or (value % 1 == 0).all():
        return False
    return not _accepts(call, 2 * value) or bool(call(2 * value) == call(value))


def _accepts(call: Callable[[Any], Any], value: Any) -> bool:
    try:
        call(value)
    except InputError:
        return False
    return True
