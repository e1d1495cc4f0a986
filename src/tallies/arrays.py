"""Array types, and the helpers that every layer needs for them."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.errors import InputError

type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Integers = NDArray[np.integer[Any]]
type Booleans = NDArray[np.bool_]
type Seed = int | np.random.Generator | np.random.SeedSequence | None

BLOCK_CELLS = 2**17  # draws × rows at a time, so that a few temporaries stay in the cache
UNLOCKED, LONG_SLICE = 500, 50_000  # numbers; see `over_rows`

# The relative error that a count may have from arithmetic, in single precision too; and the most
# that is forgiven in all, so that a fraction of a large count is still seen.
ROUNDING, MOST_ROUNDING = 1e-7, 1e-3


def generator(rng: Seed) -> np.random.Generator:
    """The random generator for an `rng=` argument."""
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(
            f"rng is {rng!r}; give a whole number that is 0 or more, or a NumPy Generator."
        ) from None


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view."""
    view = array.view()
    view.flags.writeable = False
    return view


def quantile_levels(mass: float) -> tuple[float, float, float]:
    """Those of the median, and of the ends of the equal-tailed interval that holds `mass`."""
    return 0.5, (1 - mass) / 2, (1 + mass) / 2


def without_rounding_error(values: Floats) -> Floats:
    """The values, with any that only just miss a whole number, as 0.07 * 100 does, set to it."""
    whole = np.rint(values)
    if (whole == values).all():
        return values
    with np.errstate(invalid="ignore"):
        near = abs(values - whole) <= (ROUNDING * abs(whole)).clip(ROUNDING, MOST_ROUNDING)
    return np.where(near, whole + 0.0, values)[()]  # no negative zero


def spans(length: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` (at least one) that cover `length` items."""
    size = max(size, 1)
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def consecutive(sizes: Iterable[int]) -> list[slice]:
    """Slices of these sizes, end to end."""
    return [slice(*edges) for edges in pairwise(accumulate(sizes, initial=0))]


def over_rows(left: Floats, right: Floats) -> Floats:
    """`left @ right` for a long inner axis, in a way that lets other threads run.

    `@` keeps Python's lock if the result has at most 500 numbers, however long it takes. `dot`
    never does, but it copies a slice of a wider matrix first. So long slices are cut into enough
    pieces for `@` to give more numbers, which are then added.
    """
    size = len(left) * right[0].size
    if size > UNLOCKED:
        return left @ right
    if right.size < LONG_SLICE or right.ndim == 1 or right.flags.forc:
        return left.dot(right)
    pieces = UNLOCKED // max(size, 1) + 1
    length = len(right) // pieces
    end = pieces * length
    stacked = left[:, :end].reshape(len(left), pieces, length).transpose(1, 0, 2)
    parts = stacked @ right[:end].reshape(pieces, length, right.shape[1])
    return parts.sum(axis=0) + left[:, end:] @ right[end:]


def times(matrix: Floats, stack: Floats) -> Floats:
    """`matrix @ stack`, which NumPy is slow at for the usual matrix of one entry."""
    return matrix[0, 0] * stack if len(matrix) == 1 else matrix @ stack
