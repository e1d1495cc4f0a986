"""Users' functions, made into log functions of arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any

import numpy as np

from tallies.arrays import Floats, spans
from tallies.errors import InputError

type LogFunction = Callable[[Floats], Floats]

FAINTEST = 1e-300  # a value below this has lost digits to underflow, and counts as 0
_POINTS_AT_ONCE = 2048  # a likelihood may make an array of points by data
_ROUNDING = -1e-12  # a negative value above this is 0 but for rounding


@dataclass(frozen=True)
class UserFunction:
    """A function of the unknown, which may take arrays or only one number at a time.

    Calling it gives log values: NaN where the function's arithmetic fails.
    """

    name: str
    function: Callable[[Any], Any]
    is_log: bool
    takes_arrays: bool

    @classmethod
    def of(cls, name: str, function: Any, is_log: bool, probes: Floats) -> UserFunction:
        """Wrap a function, trying it at a few points to learn whether it takes arrays.

        One that sums over its data may accept an array and return nonsense, so the array's
        results must equal those of single calls.
        """
        if not callable(function):
            raise InputError(f"{name} is {brief(function)}; give a function of the unknown.")
        try:
            together = np.asarray(function(probes.copy()), dtype=float)
        except Exception:  # whatever is really wrong will be raised again by a single call
            return cls(name, function, is_log, takes_arrays=False)
        singles = cls(name, function, is_log, takes_arrays=False)
        try:
            agrees = together.shape == probes.shape and np.allclose(
                together, singles._values(probes), rtol=1e-6, atol=0, equal_nan=True
            )
        except TypeError, AttributeError, IndexError:  # it takes nothing but arrays
            agrees = True
        return cls(name, function, is_log, takes_arrays=agrees)

    def __call__(self, x: Floats) -> Floats:
        values = self._values(np.ravel(x)).reshape(np.shape(x))
        if self.is_log:
            return values
        if (negative := values < _ROUNDING).any():
            may_be_log = self.name == "likelihood"
            hint = " If it is a logarithm, pass it as log_likelihood=." if may_be_log else ""
            raise InputError(
                f"The {self.name} is {values[negative][0]:.4g} at {x[negative][0]:.6g}; it may "
                f"not be negative anywhere in the support.{hint}"
            )
        return np.log(np.where(values < FAINTEST, 0, values))

    def _values(self, x: Floats) -> Floats:
        if self.takes_arrays:
            parts = [self.function(x[span].copy()) for span in spans(x.size, _POINTS_AT_ONCE)]
            return np.concatenate(parts, axis=None, dtype=float)
        return np.array([self._value(point) for point in x.tolist()])

    def _value(self, x: float) -> float:
        try:
            value = self.function(x)
        except InputError:
            raise
        except ArithmeticError, ValueError:  # how the math module says infinity and NaN
            return np.nan
        if isinstance(value, float | int):
            return value
        array = np.asarray(value)
        if array.size != 1 or array.dtype.kind not in "fiub":
            raise InputError(
                f"The {self.name} returned {brief(value)} at {x:.6g}; it must return one real "
                "number for each value of the unknown."
            )
        return float(array.item())
