"""The observed rows, as something to average over."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.observations import representatives, strata_of
from tallies.answers.ordering import in_natural_order
from tallies.answers.presentation import names_in
from tallies.answers.quantity import Quantity
from tallies.arrays import Floats, Integers
from tallies.design import Design, Table
from tallies.errors import InputError, unknown
from tallies.tables.merging import distinct_rows

MAX_STRATA, MAX_BALANCED = 10_000, 1_000_000


@dataclass(frozen=True, eq=False)
class Population:
    """Rows to average over, sorted into strata that are averaged apart.

    Attributes:
        table: The rows' variables.
        weights: How many observations, or trials, each row stands for.
        merged: Each row's position among the design's merged rows.
        stratum: Each row's position in `strata`, ascending.
        strata: For each stratum, its values of the variables in `by`.
        by: The variables that define the strata.
    """

    table: Table
    weights: Floats
    merged: Integers
    stratum: Integers
    strata: Sequence[tuple[Any, ...]]
    by: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: slice | Integers) -> Population:
        return replace(
            self,
            table=self.table.take(rows),
            weights=self.weights[rows],
            merged=self.merged[rows],
            stratum=self.stratum[rows],
        )

    def spans(self) -> Iterator[tuple[int, slice]]:
        """Each stratum that is present, with its rows."""
        starts = np.flatnonzero(np.diff(self.stratum, prepend=-1))
        for start, stop in zip(starts, [*starts[1:], len(self)], strict=True):
            yield int(self.stratum[start]), slice(start, stop)


def population_of(
    design: Design, by: str | Sequence[str] | None, quantity: Quantity | None = None
) -> Population:
    """The design's rows, in a stratum for each combination of `by`.

    Each trial counts once, unless the quantity is of a row's whole outcome.
    """
    names = tuple(names_in(by))
    table = design.table.take(representatives(design))
    weights = design.rows.weights * (
        1 if quantity and quantity.needs_trials else design.rows.trials
    )
    columns = {name: coded(design, table, name) for name in names}
    stratum, strata = strata_of(columns, len(table), MAX_STRATA)
    population = Population(table, weights, np.arange(len(table)), stratum, strata, names)
    return population[np.argsort(stratum, kind="stable")] if names else population


def balanced(design: Design, rows: Population, fixed: Collection[str], own: bool) -> Population:
    """A row for each combination of the factors' levels, with numbers at their means.

    With `own`, those rows stand in each observed group; and always at each time and in each
    area. The `fixed` variables are set later.
    """
    free = {name: each for name, each in design.recipe.variables.items() if name not in fixed}
    factors = {name: each.levels for name, each in free.items() if each.kind == "categorical"}
    kept = ("time", "index", "group") if own else ("time", "index")
    groups = [rows.table.labels(name)[0] for name in free if free[name].kind in kept]
    flags = [
        name
        for name in free
        if free[name].two_valued and rows.table.columns[name].values.dtype == bool
    ]
    first = distinct_rows(groups, len(rows))[1] if groups else np.zeros(1, np.intp)
    shape = [len(first), *map(len, factors.values()), *[2] * len(flags)]
    if (size := math.prod(shape)) > MAX_BALANCED:
        raise InputError(
            f'over="balanced" would average {size:,} combinations of levels; the limit is '
            f'{MAX_BALANCED:,}. Fix some factors with at=, or use over="rows".'
        )
    row, *codes = np.indices(shape).reshape(len(shape), -1)
    table = rows.table.take(first[row])
    for (name, levels), places in zip(factors.items(), codes, strict=False):
        table = table.replace(name, pd.Series(pd.Categorical.from_codes(places, levels)))
    for name in (name for name in free if free[name].kind == "numeric"):
        table = table.replace(name, free[name].mean)
    for name, values in zip(flags, codes[len(factors) :], strict=True):
        table = table.replace(name, values)
    return Population(table, np.ones(size), first[row], np.zeros(size, np.intp), [()], ())


def is_declared(design: Design, name: str) -> bool:
    """Whether the user gave the levels an order or a reference, in the data or in the formula."""
    if name in design.recipe.calendars:
        return True
    contrasts = [
        factor.contrast
        for factor in design.recipe.model.factors
        if factor.contrast and factor.expression.names == [name]
    ]
    in_formula = any(each.reference is not None or each.levels for each in contrasts)
    in_formula |= any(x.levels and x.subject.names == [name] for x in design.recipe.terms)
    return in_formula or design.table.columns[name].kind == "ordered"


def levels_in_order(design: Design, name: str) -> Sequence[str]:
    """A factor's levels: as they were declared, or else as a calendar or a scale has them."""
    levels = design.recipe.settable[name].levels
    chosen = is_declared(design, name) or list(levels) != sorted(levels)
    return levels if chosen else in_natural_order(levels) or levels


def coded(design: Design, table: Table, name: str) -> tuple[Integers, Sequence[Any]]:
    """A variable's values in their order, and each row's position among them."""
    variables = design.recipe.settable
    if name not in variables:
        raise unknown("variable of the model", name, variables)
    if variables[name].kind == "numeric":
        values, ranks = np.unique(table.numbers(name), return_inverse=True)
        whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
        return ranks, (values.astype(int) if whole else values).tolist()
    if variables[name].kind == "time":
        return table.labels(name)
    levels = levels_in_order(design, name)
    place = {level: at for at, level in enumerate(levels)}
    calendar = design.recipe.calendars.get(name)
    codes, labels = calendar.column(table, {}).coded if calendar else table.labels(name)
    return np.array([place.get(label, -1) for label in labels])[codes], levels
