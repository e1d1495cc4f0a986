"""A cheap stand-in for costly, smooth functions of two numbers: polynomials on square tiles."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from tallies.arrays import Floats, spans

TERMS = 12  # of the Chebyshev series along each side
TOLERANCE = 1e-10  # for its last two terms, relative to a function's size if that is above 1
HALVINGS = 3  # of a tile's side, before the functions themselves are used
MOST_TILES = 48  # of one size in one call; making a tile does not pay for stray points
CELLS = 8192
NODES = chebpts1(TERMS)
TO_SERIES = np.linalg.inv(chebvander(NODES, TERMS - 1))


class Tiled:
    """Stands in for `exact(x, y)`, which gives (function, point). Tiles are made on first use."""

    def __init__(self, exact: Callable[[Floats, Floats], Floats], functions: int) -> None:
        self._exact, self._functions = exact, functions
        self._series = lru_cache(maxsize=4096)(self._fitted)

    def __call__(self, x: Floats, y: Floats) -> Floats:
        """For flat arrays of numbers within ±1,000."""
        result = np.empty((self._functions, len(x)))
        left = np.arange(len(x))
        for halvings in range(HALVINGS + 1):
            if len(left):
                left = self._fill(result, left, x[left], y[left], 2**halvings)
        if len(left):
            result[:, left] = self._exact(x[left], y[left])
        return result

    def _fill(
        self, result: Floats, places: np.ndarray, x: Floats, y: Floats, density: int
    ) -> np.ndarray:
        """Use the tiles of the side 1 / density, and return the places that they do not serve."""
        columns, rows = np.floor(x * density), np.floor(y * density)
        keys = (columns - columns.min()) * (np.ptp(rows) + 1) + rows - rows.min()
        order = keys.astype(np.min_scalar_type(int(keys.max()))).argsort(kind="stable")
        tiles = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        tiles.sort(key=len, reverse=True)
        left = [order[:0], *tiles[MOST_TILES:]]
        for members in tiles[:MOST_TILES]:
            column, row = columns[members[0]], rows[members[0]]
            if (series := self._series(column, row, density)) is None:
                left.append(members)
                continue
            for span in spans(len(members), CELLS):
                at = members[span]
                within = np.array([x[at] * density - column, y[at] * density - row])
                across, up = _polynomials(2 * within - 1).swapaxes(0, 1)
                partial = (series @ across).reshape(self._functions, TERMS, -1)
                result[:, places[at]] = np.einsum("fjp,jp->fp", partial, up)
        return places[np.concatenate(left)]

    def _fitted(self, column: float, row: float, density: int) -> Floats | None:
        """(function × term in y, term in x), or None if the series has not died away."""
        x, y = np.meshgrid(*((each + (NODES + 1) / 2) / density for each in (column, row)))
        values = self._exact(x.ravel(), y.ravel()).reshape(-1, TERMS, TERMS)
        series = TO_SERIES @ values @ TO_SERIES.T
        sizes = np.abs(series)
        last = np.maximum(sizes[:, -2:].max(axis=(1, 2)), sizes[:, :, -2:].max(axis=(1, 2)))
        is_close = (last < TOLERANCE * np.maximum(sizes[:, 0, 0], 1)).all()
        return series.reshape(-1, TERMS) if is_close else None


def _polynomials(x: Floats) -> Floats:
    """Chebyshev's, on a new first axis."""
    terms, twice = np.empty((TERMS, *x.shape)), 2 * x
    terms[0], terms[1] = 1, x
    for degree in range(2, TERMS):
        np.multiply(twice, terms[degree - 1], out=terms[degree])
        terms[degree] -= terms[degree - 2]
    return terms
