"""Chances, rates and differences as people say them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tallies.beliefs.versus import HEAVY_PRIOR, prior_share
from tallies.distributions import Continuous, display

Row = Mapping[str, float]


def amount(value: float, digits: int = 3, signed: bool = False) -> str:
    """A number to so many significant digits, with no exponent unless it is tiny or huge."""
    size, sign = abs(value), "+" if signed and value > 0 else ""
    if not 1e-6 <= size < 1e15:
        return sign + display.number(value, digits)
    decimals = digits - 1 - math.floor(math.log10(float(f"{size:.{digits}g}")))
    return f"{sign}{value:,.{max(decimals, 0)}f}"


def likelihood(chance: float) -> str:
    """A probability in percent, which never rounds to certainty."""
    if not 0.0001 <= chance <= 0.9999:
        return "> 99.99%" if chance > 0.5 else "< 0.01%"
    return f"{chance:.{1 if 0.03 <= chance <= 0.97 else 2}%}"


def count(size: float) -> str:
    return f"{size:,.10g}" if size < 1e9 else f"{size:,.0f}"


class Scale(NamedTuple):
    """How a measure is shown: in percent or not, and against a control by lift or difference."""

    in_percent: bool = False
    has_lift: bool = True

    @property
    def contrast(self) -> str:
        return "lift" if self.has_lift else "difference"

    def levels(self, row: Row, like: Row | None = None) -> tuple[str, str]:
        """The mean and its interval, to the decimals that the row `like` needs."""
        factor, unit = (100, "%") if self.in_percent else (1, "")
        own, other = (
            [factor * x[key] for key in ("mean", "lower", "upper")] for x in (row, like or row)
        )
        mean, lower, upper = _together(own, other)
        return mean + unit, f"{lower}{unit} to {upper}{unit}"

    def change(self, row: Row) -> str:
        """The lift or the difference."""
        return self._changes(row)[0]

    def range(self, row: Row) -> str:
        """Its interval."""
        return " to ".join(self._changes(row)[1:])

    def gap(self, value: float, digits: int = 3, signed: bool = False) -> str:
        """A difference, which between percentages is in points."""
        if self.in_percent and 0 <= value < 1e-8 and not signed:
            return "under 0.000001 points"
        if self.in_percent:
            return f"{amount(100 * value, digits, signed)} points"
        return amount(value, digits, signed)

    def _changes(self, row: Row) -> list[str]:
        factor, unit = (100, "%") if self.has_lift else (1, "")
        values = [factor * row[self.contrast + end] for end in ("", "_lower", "_upper")]
        return [each + unit for each in _together(values, values, "+")]


def heavy_prior_notes(
    arms: Sequence[Any],
    posteriors: Sequence[Continuous],
    unaided: Sequence[Continuous],
    scale: Scale,
) -> list[str]:
    """If a prior weighs much, what it has done to a difference from the first arm."""
    shares = list(map(prior_share, posteriors, unaided, strict=False))
    heaviest = shares.index(max(shares))
    if shares[heaviest] <= HEAVY_PRIOR:
        return []
    gaps = [[float(arm.mean() - each[0].mean()) for arm in each] for each in (posteriors, unaided)]
    at = max(range(1, len(arms)), key=lambda at: abs(gaps[0][at] - gaps[1][at]))
    return [
        f"The prior {'outweighs' if shares[heaviest] > 0.5 else 'rivals'} the test: it has "
        f"{min(shares[heaviest], 0.99):.0%} of the weight in {str(arms[heaviest])!r}. With it, "
        f"{arms[at]} - {arms[0]} is {scale.gap(gaps[0][at], 2, signed=True)}, and with a vague "
        f"one {scale.gap(gaps[1][at], 2, signed=True)}. Old totals say that the rate never moves; "
        "historical_prior (tallies history) learns how much it does."
    ]


def _together(values: list[float], like: list[float], sign: str = "") -> list[str]:
    """A centre and two ends, with decimals for two or three digits of the width of `like`."""
    width, size = like[2] - like[1], abs(like[0]) or math.inf
    if not 1e-7 < width < 1e7:
        return [display.number(each, display.digits_between(*values[1:])) for each in values]
    finest = width / 2 if sign else min(width / 2, size)
    decimals = min(max(1 - math.floor(math.log10(finest)), 1 if width < 200 else 0), 9)
    return [f"{each:{sign}z,.{decimals}f}" for each in values]
