"""The observed rows, as something to average over."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallies.answers.observations import representatives
from tallies.arrays import Floats, Integers
from tallies.design import Design, Table
from tallies.errors import InputError, unknown

MAX_STRATA = 10_000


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

    def __getitem__(self, rows: slice | Integers) -> "Population":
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


def population_of(design: Design, by: str | Sequence[str] | None) -> Population:
    """The design's rows, each trial counting once, in a stratum for each combination of `by`."""
    listed = by if isinstance(by, Iterable) and not isinstance(by, str) else [by]
    names = () if by is None else tuple(dict.fromkeys(map(str, listed)))
    table = design.table.take(representatives(design))
    weights = design.rows.weights * design.rows.trials
    stratum: Integers = np.zeros(len(table), np.intp)
    strata: list[tuple[Any, ...]] = [()]
    for name in names:
        codes, labels = coded(design, table, name)
        present, stratum = np.unique(stratum * len(labels) + codes, return_inverse=True)
        if len(present) > MAX_STRATA:
            raise InputError(
                f"by={by!r} splits the rows into {len(present):,} parts; the limit is "
                f"{MAX_STRATA:,}. Use a variable with fewer distinct values."
            )
        strata = [(*strata[at // len(labels)], labels[at % len(labels)]) for at in present]
    population = Population(table, weights, np.arange(len(table)), stratum, strata, names)
    return population[np.argsort(stratum, kind="stable")] if names else population


def coded(design: Design, table: Table, name: str) -> tuple[Integers, Sequence[Any]]:
    """A variable's values in their order, and each row's position among them."""
    variables = design.recipe.variables
    if name not in variables:
        raise unknown("variable of the model", name, variables)
    if variables[name].kind == "numeric":
        values, ranks = np.unique(table.numbers(name), return_inverse=True)
        whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
        return ranks, (values.astype(int) if whole else values).tolist()
    levels = variables[name].levels
    place = {level: at for at, level in enumerate(levels)}
    codes, labels = table.labels(name)
    return np.array([place.get(label, -1) for label in labels])[codes], levels
