"""Weighted summaries that can be taken on parts of a table and then combined."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats
from tallies.tables.column import NUMBER, Column, Kind, common_kind, in_order

FEW_LEVELS = 12
EXACT_VALUES = 100_000
SKETCH_VALUES = 10_000


def weighted_sum(values: Floats, weights: Floats) -> float:
    """Summed without BLAS, whose rounding depends on its threads."""
    return float(np.einsum("i,i", values, weights))


@dataclass(frozen=True)
class Moments:
    """The total weight, mean, sum of squared deviations and range of some numbers.

    Attributes:
        bulk: The same without a few far values, if there are any.
    """

    weight: float
    mean: float
    squares: float
    low: float
    high: float
    bulk: Moments | None = None

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Moments:
        weight, low, high = float(weights.sum()), float(values.min()), float(values.max())
        mean = min(max(weighted_sum(values, weights) / weight, low), high)
        deviations = values - mean
        deviations *= deviations
        return cls(weight, mean, weighted_sum(deviations, weights), low, high)

    @classmethod
    def combine(cls, parts: Sequence[Moments]) -> Moments:
        weight = sum(part.weight for part in parts)
        start = parts[0].mean
        mean = start + sum(part.weight * (part.mean - start) for part in parts) / weight
        squares = sum(part.squares + part.weight * (part.mean - mean) ** 2 for part in parts)
        low, high = min(part.low for part in parts), max(part.high for part in parts)
        return cls(weight, mean, squares, low, high)

    def sd(self, ddof: float = 1) -> float:
        return math.sqrt(self.squares / (self.weight - ddof)) if self.weight > ddof else 0.0

    @property
    def two_valued(self) -> bool:
        """The variance reaches (high - mean)(mean - low) only with all values at the ends."""
        bound = (self.high - self.mean) * (self.mean - self.low)
        return bound > 0 and self.squares / self.weight >= bound * (1 - 1e-9)

    @property
    def unit(self) -> float:
        """The sd; the range of a two-valued variable; the size of a constant."""
        spread = self.high - self.low
        return spread if self.two_valued else self.sd() or spread or abs(self.mean) or 1.0


@dataclass(frozen=True)
class Levels:
    """The labels that a column takes, in order, and the total weight of each."""

    labels: tuple[str, ...]
    weights: tuple[float, ...]
    kind: Kind

    @classmethod
    def of(cls, column: Column, weights: Floats) -> Levels:
        codes, labels = column.coded
        totals = np.bincount(codes, weights, len(labels))
        return cls(labels, tuple(totals.tolist()), column.kind)

    @classmethod
    def combine(cls, parts: Sequence[Levels]) -> Levels:
        if len(parts) == 1:
            return parts[0]
        totals: Counter[str] = Counter()
        for part in parts:
            totals.update(dict(zip(part.labels, part.weights, strict=True)))
        kind = common_kind(parts[0].kind, [part.labels for part in parts])
        labels = in_order(totals, kind)
        return cls(labels, tuple(totals[label] for label in labels), kind)

    def observed(self) -> Levels:
        """Without the labels that no row has."""
        if all(self.weights):
            return self
        labels = tuple(label for label, w in zip(self.labels, self.weights, strict=True) if w)
        return Levels(labels, tuple(filter(None, self.weights)), self.kind)

    def has_stray_words(self) -> bool:
        """Whether this is text that is numbers but for a few slips, unlike "1", "2", "3+"."""
        words = {
            label: weight
            for label, weight in zip(self.labels, self.weights, strict=True)
            if not NUMBER.fullmatch(label)
        }
        numbers = len(self.labels) - len(words)
        if self.kind != "text" or not words or numbers < 2:
            return False
        if numbers > max(FEW_LEVELS, len(words)):
            return True
        rare = sum(words.values()) <= max(sum(self.weights) / 10, 1)
        return rare and not all(word.removesuffix("+").isdecimal() for word in words)


@dataclass(frozen=True, eq=False)
class Histogram:
    """The distinct values of some numbers, in order, and the total weight of each.

    Of very many values only evenly spaced ones are kept, with the weight of those between.
    """

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Histogram:
        distinct, position = np.unique(values, return_inverse=True)
        totals = np.bincount(position, weights).astype(float)
        if len(distinct) <= EXACT_VALUES:
            return cls(distinct, totals)
        kept = np.linspace(0, len(distinct) - 1, EXACT_VALUES // 2).astype(int)
        return cls(distinct[kept], np.add.reduceat(totals, kept))

    @classmethod
    def combine(cls, parts: Sequence[Histogram]) -> Histogram:
        if len(parts) == 1:
            return parts[0]
        values = np.concatenate([part.values for part in parts])
        return cls.of(values, np.concatenate([part.weights for part in parts]))

    @classmethod
    def sketch(cls, values: Floats, weights: Floats) -> Histogram:
        """That of evenly spaced rows, if there are very many."""
        step = -(-len(values) // SKETCH_VALUES)
        return cls.of(values[::step], weights[::step] * step)

    def bulk(self) -> Moments | None:
        """Those of the values that lie no further beyond the middle 90% than it is wide.

        None if that is all of them, or if the middle has one value.
        """
        ends = np.cumsum(self.weights)
        tail = math.ceil((ends[-1] - 1) / 20)
        low = self.values[np.searchsorted(ends[:-1], tail, side="right")]
        high = self.values[np.searchsorted(ends, ends[-1] - tail)]
        inside = np.abs(self.values - (low + high) / 2) <= 1.5 * (high - low)
        if high <= low or inside.all():
            return None
        return Moments.of(self.values[inside], self.weights[inside])

    def quantiles(self, shares: Floats) -> Floats:
        """What `np.quantile` gives on the values, each repeated by its weight."""
        ends = np.cumsum(self.weights)
        rank = shares * (ends[-1] - 1)
        below = self.values[np.searchsorted(ends, np.floor(rank), side="right")]
        above = self.values[np.searchsorted(ends, np.ceil(rank), side="right")]
        return below + (rank - np.floor(rank)) * (above - below)
