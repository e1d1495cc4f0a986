"""Solve for the two parameters of a Beta or a Gamma that has given probabilities."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.special.roots import find_root, find_root_near

type Pair = tuple[float, float]

_LOG_WEIGHTS = np.arange(-20.0, 35.5, 0.5)  # beyond, betainc is noise before SciPy 1.17
_LARGEST_LOG = 700.0
_MOST_STEPS = 50


class Solvable(NamedTuple):
    """What the solvers must know of a family on (0, top) with parameters (first, second).

    On the axis of `link`, its members centre near log(first / second).
    """

    name: str
    top: float
    cdf: Callable[[Any, Any, Any], Any]
    link: Callable[[Any], Any]
    # (centre, weight) -> parameters; a larger weight is more concentrated
    with_mean: Callable[[float, Any], tuple[Any, Any]]
    with_mode: Callable[[float, Any], tuple[Any, Any]]


def match_mass(
    family: Solvable, members: Callable[[Any], Pair], lower: float, upper: float, mass: float
) -> Pair:
    """The most concentrated of `members(weight)` that has `mass` between the bounds."""

    def excess(log_weight: Any) -> Any:
        first, second = members(np.exp(log_weight) / upper)
        return family.cdf(first, second, upper) - family.cdf(first, second, lower) - mass

    excesses = excess(_LOG_WEIGHTS)
    crossings = np.flatnonzero(np.diff(excesses > 0))
    if not crossings.size:
        if excesses[0] > 0:
            reach = f"at least {mass + excesses.min():.1%}. Narrow the range or raise the mass"
        else:
            reach = f"at most {mass + excesses.max():.1%}. Widen the range or lower the mass"
        raise InputError(
            f"No {family.name} with that centre has {mass:.1%} between {lower:g} and {upper:g}: "
            f"each has {reach}."
        )
    start, end = _LOG_WEIGHTS[crossings[-1] : crossings[-1] + 2]
    return members(math.exp(find_root(excess, start, end, 1e-13)) / upper)


def match_quantiles(family: Solvable, probabilities: Floats, values: Floats) -> Pair:
    """The member with two given quantiles, or nearest to more by least squares in normal scores."""
    scores = ndtri(probabilities)
    log_first, centre = _through_two(family, scores[[0, -1]].tolist(), values[[0, -1]].tolist())
    if values.size > 2:
        log_first, centre = _least_squares(family, scores, values, log_first, centre)
    return _member(log_first, centre)


def _member(log_first: float, centre: float) -> Pair:
    return _exp(log_first), _exp(log_first - centre)


def _exp(power: float) -> float:
    return math.exp(min(max(power, -_LARGEST_LOG), _LARGEST_LOG))


def _through_two(family: Solvable, scores: list[float], values: list[float]) -> Pair:
    """For each first parameter the centre meets one quantile, and the first meets the other."""
    low, high = (float(family.link(value)) for value in values)
    sd = max((high - low) / (scores[1] - scores[0]), 1e-12)
    centre = low - scores[0] * sd

    def miss(log_first: float, centre: float, i: int) -> float:
        return ndtri(family.cdf(*_member(log_first, centre), values[i])) - scores[i]

    def second_miss(log_first: float) -> float:
        nonlocal centre
        centre = find_root_near(lambda at: -miss(log_first, at, 0), centre, sd / 16, sd * 1e-12)
        return miss(log_first, centre, 1)

    odds = _exp(centre) if family.top < math.inf else 0
    log_first = find_root_near(second_miss, math.log((1 + odds) / sd**2 + 0.5), 0.1, 1e-11)
    second_miss(log_first)
    return log_first, centre


def _least_squares(
    family: Solvable, scores: Floats, values: Floats, log_first: float, centre: float
) -> Pair:
    """Gauss-Newton steps, each halved until it helps."""

    def misses(point: Floats) -> Floats:
        return ndtri(family.cdf(*_member(*point), values).clip(1e-300, 1 - 1e-16)) - scores

    point = np.array([log_first, centre])
    nudges = np.diag([1e-5, 1e-5 * np.ptp(family.link(values))])
    for _ in range(_MOST_STEPS):
        now = misses(point)
        slopes = np.transpose([misses(point + each) - misses(point - each) for each in nudges]) / 2
        step = nudges @ np.linalg.lstsq(slopes, -now)[0]
        trials = (point + step / 2**halvings for halvings in range(12))
        better = (each for each in trials if (misses(each) ** 2).sum() < now @ now * (1 - 1e-9))
        if (found := next(better, None)) is None:
            break
        point = found
    return point[0], point[1]
