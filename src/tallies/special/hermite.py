"""A cheap stand-in for a costly, rising function whose slope is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats

_MOST_HALVINGS, _MOST_POINTS = 34, 5000
_INVERSE_STEPS = 52


@dataclass(frozen=True, eq=False)
class RisingSpline:
    """Cubics that meet the values and slopes at points, and go on straight beyond the last."""

    points: Floats
    values: Floats
    slopes: Floats

    @classmethod
    def through(
        cls,
        function: Callable[[Floats], tuple[Floats, Floats]],
        points: Floats,
        tolerance: Callable[[Floats], Floats],
    ) -> RisingSpline:
        """Halve the gaps between `points` until each midpoint is within `tolerance(value)`."""
        spline = cls(points, *function(points))
        left, right = points[:-1], points[1:]
        for _ in range(_MOST_HALVINGS):
            middle = (left + right) / 2
            values, slopes = function(middle)
            guess, lean = spline(middle)
            miss = abs(guess - values) + abs(lean - slopes) * (right - left) / 8
            rough = miss > tolerance(values)
            places = np.searchsorted(spline.points, middle)
            spline = cls(
                np.insert(spline.points, places, middle),
                np.insert(spline.values, places, values),
                np.insert(spline.slopes, places, slopes),
            )
            if not rough.any() or spline.points.size > _MOST_POINTS:
                break
            left, right = np.r_[left[rough], middle[rough]], np.r_[middle[rough], right[rough]]
        return spline

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        """The value and the slope."""
        gap = np.searchsorted(self.points[1:-1], x)
        width = self.points[gap + 1] - self.points[gap]
        t = ((x - self.points[gap]) / width).clip(0, 1)
        a, b, c = self._cubic(gap)
        slope = (a + t * (2 * b + 3 * c * t)) / width
        beyond = x - np.clip(x, self.points[0], self.points[-1])
        return self.values[gap] + t * (a + t * (b + c * t)) + slope * beyond, slope

    def inverse(self, value: Floats) -> Floats:
        gap = np.searchsorted(self.values[1:-1], value)
        (a, b, c), rise, t = self._cubic(gap), value - self.values[gap], np.zeros(np.shape(value))
        for halving in range(1, _INVERSE_STEPS):
            trial = t + 0.5**halving
            t = np.where(trial * (a + trial * (b + c * trial)) <= rise, trial, t)
        beyond = value - np.clip(value, self.values[0], self.values[-1])
        x = self.points[gap] + t * (self.points[gap + 1] - self.points[gap])
        return x + beyond / np.where(beyond < 0, self.slopes[0], self.slopes[-1])

    def _cubic(self, gap: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """The terms in t, t² and t³. No slope above three times the chord's keeps it rising."""
        width = self.points[gap + 1] - self.points[gap]
        rise = np.maximum(self.values[gap + 1] - self.values[gap], 0)
        first, last = (np.clip(self.slopes[at] * width, 0, 3 * rise) for at in (gap, gap + 1))
        return first, 3 * rise - 2 * first - last, first + last - 2 * rise
