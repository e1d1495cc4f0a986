"""Spline bases. formulaic evaluates them; their knots are placed here, with weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from formulaic.transforms import basis_spline, natural_cubic_spline

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.formula import limits
from tallies.formula.transforms import State, Summarise, is_number, require
from tallies.tables.summaries import Histogram, weighted_sum


@dataclass(frozen=True)
class BSpline:
    """B-splines with knots at quantiles. Past the ends, the outer pieces carry on."""

    df: int | None = None
    knots: Sequence[float] | None = None
    degree: int = 3
    include_intercept: bool = False
    lower_bound: float | None = None
    upper_bound: float | None = None
    extrapolation: str = "extend"

    def __post_init__(self) -> None:
        require(self.degree in range(11) and isinstance(self.degree, int), "degree must be 0 to 10")
        require(isinstance(self.include_intercept, bool), "include_intercept is True or False")
        _check(self, self.degree + self.include_intercept)

    @property
    def fields(self) -> Sequence[int]:
        size = self.df or len(self.knots or ()) + self.degree + self.include_intercept
        return range(size) if self.include_intercept else range(1, size + 1)

    def learn(self, summarise: Summarise) -> State:
        inner = len(self.fields) - self.degree - self.include_intercept
        return {"knots": _place_knots(self, Histogram.combine(summarise(Histogram.of)), inner)}

    def apply(self, x: Floats, state: State) -> Floats:
        knots = state["knots"]
        basis = basis_spline(
            _bounded(x, knots, self.extrapolation),
            degree=self.degree,
            include_intercept=self.include_intercept,
            extrapolation="extend",
            **_placed(knots),
        )
        return np.array([basis[field] for field in self.fields])


@dataclass(frozen=True)
class NaturalSpline:
    """Natural cubic splines with knots at quantiles of the distinct values."""

    df: int | None = None
    knots: Sequence[float] | None = None
    lower_bound: float | None = None
    upper_bound: float | None = None
    constraints: str | None = None
    extrapolation: str = "extend"

    def __post_init__(self) -> None:
        require(self.constraints in (None, "center"), "constraints can only be 'center'")
        require(self.df or self.knots, "it needs df or knots")
        _check(self, 3 - bool(self.constraints))  # two knots would give a straight line

    @property
    def fields(self) -> Sequence[int]:
        return range(1, (self.df or len(self.knots or ()) + 2 - bool(self.constraints)) + 1)

    def learn(self, summarise: Summarise) -> State:
        values = Histogram.combine(summarise(Histogram.of)).values
        inner = len(self.fields) - 2 + bool(self.constraints)
        knots = _place_knots(self, Histogram(values, np.ones(len(values))), inner)
        if any(left == right for left, right in pairwise(knots)):
            raise InputError("its knots must all differ, and lie inside the range of the data")
        if not self.constraints:
            return {"knots": knots}

        def sums(x: Floats, weights: Floats) -> list[float]:
            return [weighted_sum(column, weights) for column in self.apply(x, {"knots": knots})]

        totals = np.sum(summarise(sums), axis=0)
        return {"knots": knots, "means": (totals / totals.sum()).tolist()}

    def apply(self, x: Floats, state: State) -> Floats:
        knots = state["knots"]
        basis = natural_cubic_spline(
            _bounded(x, knots, self.extrapolation),
            constraints=np.array([state["means"]]) if "means" in state else None,
            extrapolation="extend",
            **_placed(knots),
        )
        return np.array(list(basis.values()))


def _check(spline: BSpline | NaturalSpline, fewest: int) -> None:
    bounds = [bound for bound in (spline.lower_bound, spline.upper_bound) if bound is not None]
    require(spline.df is None or spline.knots is None, "give df or knots, not both")
    require(isinstance(spline.knots, list | tuple | None), "knots must be a list")
    require(all(map(is_number, [*bounds, *(spline.knots or ())])), "knots and bounds are numbers")
    require(spline.extrapolation in ("extend", "clip"), "extrapolation is 'extend' or 'clip'")
    require(
        spline.df != 0 and max(fewest, 1) <= len(spline.fields) <= limits.SPLINE_COLUMNS,
        f"df must be from {max(fewest, 1)} to {limits.SPLINE_COLUMNS}",
    )


def _place_knots(spline: BSpline | NaturalSpline, data: Histogram, inner: int) -> list[float]:
    """The lower bound, the inner knots and the upper bound."""
    low = data.values[0] if spline.lower_bound is None else spline.lower_bound
    high = data.values[-1] if spline.upper_bound is None else spline.upper_bound
    inside = (low <= data.values) & (data.values <= high)
    if low >= high or not inside.any():
        raise InputError(f"it needs a range of values, but spans {low:g} to {high:g}")
    if spline.knots is None:
        shares = np.linspace(0, 1, inner + 2)[1:-1]
        knots = Histogram(data.values[inside], data.weights[inside]).quantiles(shares).tolist()
    else:
        knots = sorted(spline.knots)
    if not all(low <= knot <= high for knot in knots):
        raise InputError(f"its knots must lie from {low:g} to {high:g}")
    return [float(knot) for knot in (low, *knots, high)]


def _placed(knots: list[float]) -> dict[str, Any]:
    """formulaic's arguments for these knots, which leave it nothing to learn from the rows."""
    return {"lower_bound": knots[0], "knots": knots[1:-1], "upper_bound": knots[-1]}


def _bounded(x: Floats, knots: list[float], extrapolation: str) -> Floats:
    return x.clip(knots[0], knots[-1]) if extrapolation == "clip" else x
