"""Use a cheap formula where it is accurate, and a careful one elsewhere."""

from collections.abc import Callable

import numpy as np

from tallies.arrays import Booleans, Floats, spans

BLOCK = 8192  # the temporary arrays of this many elements stay in the processor's cache


def patched(
    values: Floats, unsafe: Booleans, careful: Callable[..., Floats], *arguments: Floats
) -> Floats:
    """`values`, with `careful(*arguments)` in the places that are `unsafe`."""
    if not unsafe.any():
        return values
    values, unsafe, *full = np.broadcast_arrays(values, unsafe, *arguments)
    values = values.copy()
    values[unsafe] = blockwise(careful, *(argument[unsafe] for argument in full))
    return values


def blockwise(function: Callable[..., Floats], *arguments: Floats) -> Floats:
    """Apply an elementwise function to flat blocks of the broadcast arguments."""
    full = np.broadcast_arrays(*arguments)
    flat = [argument.reshape(-1) for argument in full]
    result = np.empty(full[0].size)
    for span in spans(result.size, BLOCK):
        result[span] = function(*(argument[span] for argument in flat))
    return result.reshape(full[0].shape)
