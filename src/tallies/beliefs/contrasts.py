"""The difference and the ratio of two independent unknowns."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri_exp

from tallies.arrays import Floats
from tallies.beliefs.averaging import log_average, weighted_nodes
from tallies.beliefs.ranking import chances_and_losses
from tallies.distributions import Continuous, checks
from tallies.distributions.base import Pieces, quietly
from tallies.distributions.continuous import LADDER
from tallies.distributions.regions import region_by_newton
from tallies.errors import InputError
from tallies.special.roots import find_root
from tallies.special.sums import log_sum
from tallies.text import label

_SOLID = np.log(1e-6)  # the ranking's chances are accurate relative to their size above this
_ROUGH = 8  # every so many knots give a density well enough to start a search
_SLIGHT = 1e-3  # of the mass outside a region, the share that a search for it may pass over


class _Contrast(Continuous):
    """X = contrast(A, B). It is below x when A is below restore(x, B), which is averaged over B."""

    first: Continuous
    second: Continuous
    _names: tuple[object, object]
    _sign: ClassVar[str]
    _contrast: ClassVar[np.ufunc]
    _restore: ClassVar[np.ufunc]

    def __init__(self, first: Continuous, second: Continuous, names: tuple[object, object]) -> None:
        self._set(_parameters={}, first=first, second=second, _names=names)

    @abstractmethod
    def _root(self, function: Callable[[Any], float], lower: float, upper: float) -> float:
        """A root between two values of the contrast."""

    @abstractmethod
    def _log_density(self, x: Floats, stride: int = 1) -> Floats:
        """`stride` is that of `log_average`."""

    def hdi(self, mass: float = 0.95) -> Pieces:
        """The smallest region that holds `mass`, as a list of `(lower, upper)` pieces."""
        mass = checks.mass(mass)
        with quietly():
            low, high = (self._bound(np.array((1 - mass) * _SLIGHT), up) for up in (False, True))
            grid = np.r_[low, self.knots[(self.knots > low) & (self.knots < high)], high]
            heights = self._log_density(grid, _ROUGH)
            return region_by_newton(self, grid, heights, mass) or super().hdi(mass)

    def _call(self, show: Callable[[Floats], str]) -> str:
        return f" {self._sign} ".join(map(label, self._names))

    def _average(
        self, log_function: Callable[[Floats, Floats], Floats], x: Floats, stride: int = 1
    ) -> Floats:
        return log_average(
            self.second, log_function, lambda x: self._contrast(self.first.knots, x), x, stride
        )

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        def given(b: Floats, x: Floats) -> Floats:
            return self.first._log_probability(self._restore(x, b), upper)

        tail = np.minimum(self._average(given, x), 0)
        # Which is the larger can hang on mass so near to an end that only the ranking resolves it.
        if np.any(level := (x == self._contrast(1.0, 1.0)) & (tail > _SOLID)):
            chances, _ = chances_and_losses([self.second, self.first])
            return np.where(level, np.log(chances[int(upper)]), tail)
        return tail

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        def solve(tail: Any) -> float:
            score = ndtri_exp(np.log(tail))
            return self._root(
                lambda x: ndtri_exp(self._log_probability(x, upper)) - score,
                float(self._bound(tail / 2, upper)),
                float(self._bound(np.array(0.25), not upper)),
            )

        return np.reshape([solve(each) for each in tail.flat], tail.shape)

    def _bound(self, tail: Floats, upper: bool) -> Floats:
        """A point with at most twice `tail` beyond it."""
        return self._contrast(self.first._point(tail, upper), self.second._point(tail, not upper))

    def _landmarks(self) -> Floats:
        with quietly():
            return np.concatenate(
                [
                    self._bound(LADDER, upper=False),
                    self._bound(LADDER, upper=True),
                    self._contrast(self.first.knots[::3], self.second.median()),
                    self._contrast(self.first.median(), self.second.knots[::3]),
                    [self._contrast(1.0, 1.0)],
                ]
            )

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return self._contrast(self.first._draw(rng, size), self.second._draw(rng, size))


class Difference(_Contrast):
    """The distribution of `first` - `second`."""

    _sign, _contrast, _restore = "-", np.subtract, np.add

    def support(self) -> tuple[float, float]:
        (low, high), (other_low, other_high) = self.first.support(), self.second.support()
        return low - other_high, high - other_low

    def mean(self) -> Floats:
        return self.first.mean() - self.second.mean()

    def var(self) -> Floats:
        return self.first.var() + self.second.var()

    def _log_density(self, x: Floats, stride: int = 1) -> Floats:
        return self._average(lambda b, x: self.first.logpdf(x + b), x, stride)

    def _root(self, function: Callable[[Any], float], lower: float, upper: float) -> float:
        return find_root(function, lower, upper, 1e-13 * min(abs(upper - lower), abs(upper)))


class Ratio(_Contrast):
    """The distribution of `first` / `second`, for unknowns that cannot be negative."""

    _sign, _contrast, _restore = "/", np.divide, np.multiply

    def __init__(self, first: Continuous, second: Continuous, names: tuple[object, object]) -> None:
        for part in (first, second):
            if part.support()[0] < 0:
                raise InputError(f"{part!r} can be negative, so it has no ratio; use difference().")
        super().__init__(first, second, names)

    def support(self) -> tuple[float, float]:
        (low, high), (other_low, other_high) = self.first.support(), self.second.support()
        return low / other_high, high / other_low if other_low else np.inf

    def mean(self) -> Floats:
        return self.first.mean() * self._inverse_moments()[0]

    def var(self) -> Floats:
        mean, variance = self._inverse_moments()
        if variance == np.inf:
            return variance
        return self.first.var() * (variance + mean**2) + self.first.mean() ** 2 * variance

    def _inverse_moments(self) -> tuple[Floats, Floats]:
        """The mean and variance of 1 / second, which its behaviour near 0 may make infinite."""
        knots = self.second.knots
        approach = self.second.median() * np.exp(np.arange(-100.0, 0))
        edges = np.union1d(approach, knots[knots > approach[0]])
        with quietly():
            points, log_masses = weighted_nodes(self.second, edges)
            rest, further = self.second.logcdf(approach[[0, 10]])
            power = (further - rest) / 10 if rest > -np.inf else np.inf  # P(second < x) ∝ x^power

            def moment(order: int, centre: float) -> Floats:
                if power < order + 1e-9:
                    return self._each(np.inf)
                terms = log_masses + order * np.log(np.abs(1 / points - centre))
                innermost = rest - order * np.log(approach[0]) - np.log1p(-order / power)
                return np.exp(log_sum(np.append(terms, innermost)))

            mean = moment(1, 0)
            return mean, moment(2, float(mean))

    def _log_density(self, x: Floats, stride: int = 1) -> Floats:
        return self._average(lambda b, x: self.first.logpdf(x * b) + np.log(b), x, stride)

    def _root(self, function: Callable[[Any], float], lower: float, upper: float) -> float:
        ends = np.log(np.clip([lower, upper], 1e-300, 1e300))
        return np.exp(find_root(lambda log_x: function(np.exp(log_x)), ends[0], ends[1], 1e-14))
