"""The fitted rows, sorted by each variable of the model in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallies.answers.observations import representatives
from tallies.answers.presentation import measurement, spoken_time
from tallies.arrays import Floats, Integers
from tallies.design import Design
from tallies.formula.dates import YEAR, measured
from tallies.formula.expressions import named
from tallies.tables.times import holds_numbers

BINS = 12


class Number(NamedTuple):
    """Each merged row's rank among a variable's distinct values, its bin, and the bins' means.

    Dates count in years since 1970. `is_whole` tells whether it could be the time of a series.
    """

    ranks: Integers
    bins: Integers
    centres: Floats
    is_date: bool
    is_whole: bool

    def spoken(self, at: int) -> str:
        """A bin's mean."""
        if not self.is_date:
            return measurement(self.centres[at])
        return spoken_time(np.datetime64(0, "s") + self.centres * YEAR, at)

    @property
    def repeats(self) -> bool:
        """Whether values recur as the times of several series do: twice each, on average."""
        return bool(len(self.ranks) >= 2 * (self.ranks.max() + 1))


class Labelled(NamedTuple):
    """Each merged row's level of a predictor, or its group."""

    name: str
    codes: Integers
    is_group: bool


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The variables that are not constant. A number with two values counts as a factor."""

    numbers: Mapping[str, Number]
    factors: Sequence[Labelled]

    @classmethod
    def of(cls, design: Design) -> Breakdown:
        recipe, rows = design.recipe, design.rows
        table = design.table.take(representatives(design))
        numbers = {}
        factors = {
            term.factor: Labelled(term.factor, group.index, True)
            for term, group in zip(recipe.groups, rows.groups, strict=True)
        }
        for name, variable in recipe.variables.items():
            if variable.kind == "group":
                continue
            numeric = variable.kind in ("numeric", "time")
            column = measured(named(name)).numbers(table, {}) if numeric else table.labels(name)[0]
            values, codes = np.unique(column, return_inverse=True)
            if numeric and len(values) > 2:
                bins, centres = binned(codes, values.astype(float), rows.weights)
                if len(centres) > 1:
                    is_date = not holds_numbers(table, name)
                    is_whole = is_date or not (values % 1).any()
                    numbers[name] = Number(codes, bins, centres, is_date, is_whole)
            elif len(values) > 1:
                factors.setdefault(name, Labelled(name, codes, variable.kind == "index"))
        return cls(numbers, [each for each in factors.values() if each.name not in numbers])


def binned(codes: Integers, values: Floats, weights: Floats) -> tuple[Integers, Floats]:
    """Each row's bin, among bins of about equal weight, and each bin's mean value."""
    if len(values) <= BINS:
        return codes, values
    sizes = np.bincount(codes, weights)
    middle = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    _, bins = np.unique((middle * BINS).astype(int), return_inverse=True)
    return bins[codes], np.bincount(bins, sizes * values) / np.bincount(bins, sizes)
