"""Use a cheap formula where it is accurate, and a careful one elsewhere."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tallies.arrays import Booleans, Floats, spans

BLOCK = 8192  # the temporary arrays of this many elements stay in the processor's cache


def anywhere(condition: Booleans) -> bool:
    """`condition.any()`, at a tenth of the cost for a single value."""
    return bool(condition.any() if condition.ndim else condition)


def everywhere(condition: Booleans) -> bool:
    """`condition.all()`, likewise."""
    return bool(condition.all() if condition.ndim else condition)


def patched(
    values: Floats, unsafe: Booleans, careful: Callable[..., Floats], *arguments: Floats
) -> Floats:
    """`values`, with `careful(*arguments)` in the places that are `unsafe`."""
    if not anywhere(unsafe):
        return values
    full: Sequence[Any] = np.broadcast_arrays(values, unsafe, *arguments)
    values, unsafe = full[0].copy(), full[1]
    values[unsafe] = blockwise(careful, *(argument[unsafe] for argument in full[2:]))
    return values


def blockwise(function: Callable[..., Floats], *arguments: Floats) -> Floats:
    """Apply an elementwise function to flat blocks of the broadcast arguments."""
    full = np.broadcast_arrays(*arguments)
    if not full[0].size:
        return np.empty(full[0].shape)
    return by_rows(function, *(each.reshape(-1) for each in full)).reshape(full[0].shape)


def by_rows(function: Callable[..., Floats], *arguments: Floats) -> Floats:
    """Apply an elementwise function to a few rows at a time, leaving the broadcasting to it."""
    whole = np.broadcast(*arguments)
    if whole.size <= BLOCK:
        return function(*arguments)
    result, rows = np.empty(whole.shape), whole.shape[0]
    sliced = [each.ndim == whole.ndim and len(each) == rows for each in arguments]
    for span in spans(rows, BLOCK * rows // whole.size):
        parts = (each[span] if cut else each for each, cut in zip(arguments, sliced, strict=True))
        result[span] = function(*parts)
    return result
