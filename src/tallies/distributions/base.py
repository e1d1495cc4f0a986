"""The methods that all distributions of one number share."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.arrays import Booleans, Floats, Seed, generator
from tallies.distributions import checks, display
from tallies.distributions.parametric import Parametric
from tallies.errors import InputError
from tallies.special.patching import everywhere
from tallies.text import equal_tailed
lazy from tallies.plots.distributions import plot_distribution

type Size = int | tuple[int, ...] | None
type Pieces = list[tuple[float, float]]

# Formulas meet log 0 and 0 / 0 on branches that they then discard.
quietly = partial(np.errstate, all="ignore")

_NEARLY_CERTAIN = -1e-3  # above this log probability, the other tail holds more of its digits


class Distribution(Parametric, ABC):
    """A distribution of one number, with the methods of SciPy's frozen distributions.

    Parameters and arguments broadcast.

    Attributes:
        batch_shape: The shape to which the parameters broadcast; `()` for one distribution.
    """

    batch_shape: tuple[int, ...] = ()

    @abstractmethod
    def support(self) -> tuple[Any, Any]:
        """The smallest and the largest possible value."""

    @abstractmethod
    def mean(self) -> Floats:
        """The expected value."""

    @abstractmethod
    def var(self) -> Floats:
        """The variance."""

    @abstractmethod
    def mode(self) -> Floats:
        """The most probable value."""

    @abstractmethod
    def hdi(self, mass: float = 0.95) -> Pieces:
        """The smallest region that holds `mass`, as a list of `(lower, upper)` pieces."""

    def std(self) -> Floats:
        """The standard deviation."""
        return np.sqrt(self.var())

    def median(self) -> Floats:
        """The value with half of the probability on each side."""
        return self.ppf(0.5)

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X ≤ x)."""
        return np.exp(self._log_probability(x, upper=False))

    def sf(self, x: ArrayLike) -> Floats:
        """P(X > x), accurate where `1 - cdf(x)` is not."""
        return np.exp(self._log_probability(x, upper=True))

    def logcdf(self, x: ArrayLike) -> Floats:
        """log P(X ≤ x), accurate where `cdf` underflows."""
        return self._precise_log_probability(x, upper=False)

    def logsf(self, x: ArrayLike) -> Floats:
        """log P(X > x), accurate where `sf` underflows."""
        return self._precise_log_probability(x, upper=True)

    def ppf(self, q: ArrayLike) -> Floats:
        """The quantile: the smallest x with P(X ≤ x) ≥ q."""
        return self._point(checks.probability("q", q), upper=False)

    def isf(self, q: ArrayLike) -> Floats:
        """The quantile from above: the smallest x with P(X > x) ≤ q."""
        return self._point(checks.probability("q", q), upper=True)

    def interval(self, mass: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """The interval that holds `mass` and leaves equal tails."""
        tail = (1 - checks.probability("mass", mass)) / 2
        return self._point(tail, upper=False), self._point(tail, upper=True)

    def rvs(self, size: Size = None, rng: Seed = None) -> Any:
        """Random draws: an array of shape `size`, or one for each set of parameters."""
        with quietly():
            draws = self._draw(generator(rng), draw_shape(size, self.batch_shape))
        return np.asarray(draws)[()]

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the density or the probabilities, with the central 95% marked."""
        return plot_distribution(self, ax)

    def describe(self, mass: float = 0.95) -> str:
        """The mean and the equal-tailed interval, in words."""
        self._require_single("describe")
        lower, upper = self.interval(mass)
        mean = self.mean()
        centre, value = ("mean", mean) if np.isfinite(mean) else ("median", self.median())
        return (
            f"{centre} {display.number(value, display.digits_between(lower, upper))}, "
            f"{equal_tailed(mass)} {display.span(lower, upper)}"
        )

    def __str__(self) -> str:
        return repr(self) if self.batch_shape else f"{self!r}: {self.describe()}"

    @abstractmethod
    def _log_density(self, x: Floats) -> Floats:
        """The log density or mass, at points of the support."""

    @abstractmethod
    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        """log P(X > x) if `upper`, else log P(X ≤ x), at points of the support."""

    @abstractmethod
    def _log_probability(self, x: ArrayLike, upper: bool) -> Floats:
        """`_log_tail` at any point."""

    @abstractmethod
    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        """The inverse of the tail probability, strictly between 0 and 1."""

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any:
        return self.ppf(rng.random(size))

    def _define(self, **parameters: Floats) -> None:
        """Store the parameters, each as an attribute unless a method has its name."""
        shape = checks.common_shape(**parameters)
        attributes = {name: value for name, value in parameters.items() if name != "mean"}
        self._set(_parameters=parameters, batch_shape=shape, **attributes)

    def _each(self, value: ArrayLike) -> Floats:
        """A value for each set of parameters."""
        return np.zeros(self.batch_shape) + np.asarray(value, dtype=float)

    def _points(self, x: ArrayLike) -> Floats:
        points = checks.numbers("x", x)
        if self.batch_shape:
            checks.common_shape(argument=points, parameters=np.broadcast_to(0.0, self.batch_shape))
        return points[()]

    def _precise_log_probability(self, x: ArrayLike, upper: bool) -> Floats:
        result = self._log_probability(x, upper)
        if (near := result > _NEARLY_CERTAIN).any():
            other = np.exp(self._log_probability(x, not upper))
            result = np.where(near, np.log1p(-np.where(near, other, 0)) + 0.0, result)[()]
        return result

    def _point(self, tail: Floats, upper: bool) -> Floats:
        inside = (self._points(tail) > 0) & (tail < 1)
        with quietly():
            if everywhere(inside):
                return self._quantile(tail, upper)[()]
            point = self._quantile(np.where(inside, tail, 0.5), upper)
        lowest, highest = self.support()
        return np.where(inside, point, np.where((tail == 0) == upper, highest, lowest))[()]

    def _require_single(self, job: str) -> None:
        if self.batch_shape:
            raise InputError(
                f"{job} needs one distribution, but the parameters of this {type(self).__name__} "
                f"have the shape {self.batch_shape}. Make one for each set of parameters."
            )


def outside_tail(x: Floats, below: Booleans, upper: bool) -> Floats:
    """The log tail at points that lie `below` the support, or else at or above its top."""
    return np.where(np.isnan(x), np.nan, np.where(below == upper, 0.0, -np.inf))


def draw_shape(size: Size, batch_shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of the draws for a `size=` argument."""
    if size is None:
        return batch_shape
    shape = tuple(int(length) for length in np.ravel(checks.whole("size", size)))
    trailing = shape[len(shape) - len(batch_shape) :]
    if len(shape) < len(batch_shape) or any(
        have not in (1, want) for have, want in zip(batch_shape, trailing, strict=True)
    ):
        raise InputError(f"size is {size}; it must end in the parameters' shape, {batch_shape}.")
    return shape
