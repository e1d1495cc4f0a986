"""The rows that a fit was made from, seen the ways that answers need."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.design import Design, Rows
from tallies.design.matrices import contents
from tallies.errors import InputError
from tallies.regression.record import Fitted
from tallies.tables.merging import distinct_rows, worth_merging


def require_posterior(fit: Fitted, task: str) -> None:
    if fit.prior_only:
        raise InputError(
            f"{task} needs a posterior, but these draws are from simulate_prior. Use tl.fit; or, "
            'to see what the prior expects, predict(kind="outcome").'
        )


def require_all_rows(fit: Fitted, task: str) -> None:
    if fit.design.table.is_sample:
        raise InputError(
            f"{task} needs every row, but this fit left them in the partitions of a Dask frame. "
            "Fit data.compute() if it fits in memory, or else a sample of it."
        )


def require_kept_groups(fit: Fitted, rows: Rows) -> None:
    """A fit that keeps a sample of its groups cannot tell the others from new ones."""
    for term, group in zip(fit.design.recipe.groups, rows.groups, strict=True):
        if fit.design.table.is_sample and group.index.max(initial=0) >= len(term.labels):
            raise InputError(
                f"This fit left its groups in the partitions of a Dask frame, and has effects for "
                f"only {len(term.labels):,} of {term.factor!r}. Some of these rows are in others. "
                'Give groups="population" or "typical", or fit data.compute() if it fits in memory.'
            )


def used(design: Design) -> Integers:
    """The positions of the input rows that were not left out."""
    return np.flatnonzero(design.position >= 0)


def used_weights(design: Design) -> Floats:
    """The frequency weight of each input row that was used."""
    return design.recipe.weights_of(design.table.take(used(design)))


def representatives(design: Design) -> Integers:
    """For each merged row, the position of the first input row in it."""
    inputs = used(design)[::-1]
    first = np.empty(len(design.rows), np.intp)
    first[design.position[inputs]] = inputs
    return first


def strata_of(
    columns: Mapping[str, tuple[Integers, Sequence[Any]]], length: int, most: int
) -> tuple[Integers, list[tuple[Any, ...]]]:
    """Each row's stratum, and the strata's values in order, from columns' codes and values."""
    stratum: Integers = np.zeros(length, np.intp)
    strata: list[tuple[Any, ...]] = [()]
    for codes, values in columns.values():
        present, stratum = np.unique(stratum * len(values) + codes, return_inverse=True)
        if len(present) > most:
            raise InputError(
                f"by={list(columns)} splits the rows into {len(present):,} parts; the limit is "
                f"{most:,}. Use a variable with fewer distinct values."
            )
        strata = [(*strata[at // len(values)], values[at % len(values)]) for at in present.tolist()]
    return stratum, strata


def pool(rows: Rows, *also: Floats) -> tuple[Rows, Integers]:
    """Rows that agree in `also` and in all but their outcome, as one; and where each row went."""
    columns = (column for matrix in rows.compact.values() for column in contents(matrix))
    keys = [*also, rows.trials, *columns, *rows.known()]
    if not len(rows) or not worth_merging(keys, len(rows)):
        return rows, np.arange(len(rows))
    position, first = distinct_rows([key for key in keys if (key != key[0]).any()], len(rows))
    return replace(rows[first], weights=np.bincount(position, rows.weights).astype(float)), position


def pool_for_sums(rows: Rows) -> Rows:
    """The pooled rows, in an order in which the effects of very many groups are read in turn."""
    rows, _ = pool(rows)
    if not rows.groups or not len(rows):
        return rows
    return rows[np.argsort(max((each.index for each in rows.groups), key=np.max), kind="stable")]
