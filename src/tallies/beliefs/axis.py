"""A change of variable that stretches any support over the whole real line.

On the new axis, a pole at a finite end and a heavy tail at an infinite one both become a log
density that falls along a straight line.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from tallies.arrays import Floats

_REACH = 1e100  # functions are not called nearer to an end than 1 / this, nor further out than it


@dataclass(frozen=True)
class Axis:
    """Positions u for points x of (lower, upper): log odds, a log distance, or asinh x."""

    lower: float
    upper: float

    def point(self, u: Floats) -> Floats:
        if self._bounded:
            distance = (self.upper - self.lower) * expit(-np.abs(u))
            return np.where(u < 0, self.lower + distance, self.upper - distance)
        if self.lower > -np.inf:
            return self.lower + np.exp(u)
        return self.upper - np.exp(-u) if self.upper < np.inf else np.sinh(u)

    def position(self, x: Floats) -> Floats:
        if self._bounded:
            return np.log(x - self.lower) - np.log(self.upper - x)
        if self.lower > -np.inf:
            return np.log(x - self.lower)
        return -np.log(self.upper - x) if self.upper < np.inf else np.arcsinh(x)

    def log_stretch(self, u: Floats) -> Floats:
        """log dx/du."""
        if self._bounded:
            return np.log(self.upper - self.lower) + log_expit(u) + log_expit(-u)
        if self.lower > -np.inf:
            return u
        return -u if self.upper < np.inf else np.logaddexp(u, -u) - np.log(2)

    def resolution(self, u: Floats) -> Floats:
        """The smallest change of position that floats can tell, in u and in x."""
        u = u.clip(*self.limits())
        return np.maximum(
            np.spacing(abs(u)), np.spacing(abs(self.point(u))) / np.exp(self.log_stretch(u))
        )

    def limits(self) -> Floats:
        """The outermost positions at which a function may be called."""
        nearest = (self.upper - self.lower if self._bounded else 1) / _REACH
        points = [
            end + inwards * max(nearest, 2 * np.spacing(abs(end)))
            if abs(end) < np.inf
            else -inwards * _REACH
            for end, inwards in [(self.lower, 1), (self.upper, -1)]
        ]
        return self.position(np.array(points))

    def scan(self) -> Floats:
        """Edges of the first panels: close together where an unknown is likely to lie."""
        core, step = (6, 1 / 32) if self._bounded else (12, 1 / 16)
        outwards = np.r_[0:core:step, core:24:0.5, 24:240:6]
        if self.lower == -np.inf and self.upper == np.inf:
            outwards = np.r_[outwards, 0.25 ** np.arange(3, 16)]
        return np.r_[outwards, -outwards]

    @property
    def _bounded(self) -> bool:
        return self.upper - self.lower < np.inf
