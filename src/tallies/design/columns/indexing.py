"""Standardised columns as sums of features of which each row has only a few.

A factor's column is a constant plus a few levels' departures from it. Multiplied out, a product of
such columns and of numbers is a sum of features: the numbers' product in one cell of some factors.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from tallies.arrays import Floats, Integers
from tallies.design.columns.products import Piece, Product


class Slot(NamedTuple):
    """Features of which each row has one: a product of `numbers`, in each cell of `factors`."""

    factors: tuple[str, ...]
    numbers: Product


def slots_of(columns: Iterable[Product], sizes: Mapping[str, int]) -> dict[Slot, int]:
    """Each slot's first feature. `sizes` has the number of levels of each factor to be indexed."""
    slots = {Slot((), ()): 0}
    for factors, numbers in dict.fromkeys(_slot(pieces, sizes) for pieces in columns):
        for choice in product(*([(), (factor,)] for factor in factors)):
            slots[Slot(sum(choice, ()), numbers)] = 0
    first = 0
    for slot in slots:
        slots[slot], first = first, first + prod(sizes[name] for name in slot.factors)
    return slots


def lift_of(
    columns: Iterable[Product],
    means: Iterable[float],
    slots: Mapping[Slot, int],
    sizes: Mapping[str, int],
    by_level: Callable[[Piece], Floats],
) -> Any:
    """The sparse (column, feature) matrix that gives each column less its mean."""
    features, shares, counts = list[Any](), list[Any](), [0]
    for pieces, mean in zip(columns, means, strict=True):
        terms: list[tuple[tuple[str, ...], Integers, Floats]] = [((), np.zeros(1, int), np.ones(1))]
        for piece in (piece for piece in pieces if piece.variable in sizes):
            values = by_level(piece)
            usual = np.sort(values[:3])[1]  # if any value is nearly everywhere
            levels = np.flatnonzero(values != usual)
            terms = [(factors, cells, share * usual) for factors, cells, share in terms] + [
                (
                    (*factors, piece.variable),
                    (cells[:, None] * len(values) + levels).ravel(),
                    (share[:, None] * (values[levels] - usual)).ravel(),
                )
                for factors, cells, share in terms
            ]
        numbers = _slot(pieces, sizes).numbers
        features += [[0], *(slots[Slot(factors, numbers)] + cells for factors, cells, _ in terms)]
        shares += [[-mean], *(share for *_, share in terms)]
        counts.append(1 + sum(len(cells) for _, cells, _ in terms))
    width = sum(prod(sizes[name] for name in slot.factors) for slot in slots)
    entries = np.concatenate(shares), np.concatenate(features), np.cumsum(counts)
    lift = csr_array(entries, (len(counts) - 1, width))
    lift.sum_duplicates()
    return lift


def _slot(pieces: Product, sizes: Mapping[str, int]) -> Slot:
    factors = tuple(piece.variable for piece in pieces if piece.variable in sizes)
    return Slot(factors, tuple(piece for piece in pieces if piece.variable not in sizes))
