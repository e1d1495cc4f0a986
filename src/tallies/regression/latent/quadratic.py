"""The likelihood and top-level prior, to second order in all values at once."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.regression.density.posterior import Posterior
from tallies.regression.latent.order import Order


@dataclass(frozen=True)
class Quadratic:
    """gradient · δ - δᵀ H δ / 2, for departures δ from `point`, in their `Order`.

    Attributes:
        core: The columns of H for the core, (value, core value).
        diagonals: H's diagonal block for each large column of effects.
        links: H's sparse block (later, earlier) for each pair of large columns.
    """

    point: Floats
    gradient: Floats
    core: Floats
    diagonals: list[Floats]
    links: dict[tuple[int, int], Any]


def expand_around(
    values: Floats, top: Posterior, rows: Rows, order: Order, variance: float
) -> Quadratic:
    """Assemble H from the by-row information, since a row touches one group of each term.

    What dispersion and zero inflation share with the mean is left out. The likelihood is not
    concave in both together, and Newton steps would run away.
    """
    expansion = top.expand(order.effects(values[None]), values[order.top], variance)
    spread = np.array(
        [name.predictor not in ("mean", "cutpoints") for name in top.layout.names], bool
    )[: top.coordinates.size]
    lift = expansion.lift * ~spread[:, None]
    by_row = np.concatenate(expansion.by_row, axis=1)
    weights = by_row[0]
    with_top = [
        column * shared
        for shared, matrix in zip(by_row, rows.matrices.values(), strict=False)
        for column in matrix
    ] + list(by_row[len(rows.matrices) :])
    columns = [
        (
            order.spans[term][column],
            rows.groups[term].index,
            order.bases[term][:, column] @ rows.groups[term].matrix,
        )
        for term, column in order.small + order.large
    ]
    small = len(order.small)

    core = np.zeros((order.size, order.top.stop))
    core[order.top, order.top] = expansion.top.precision * (spread == spread[:, None])
    diagonals: list[Any] = []
    for position, (span, index, column) in enumerate(columns):
        size = span.stop - span.start
        cross = np.array([np.bincount(index, column * each, size) for each in with_top]).reshape(
            -1, size
        )
        core[span, order.top] = (lift @ cross).T
        diagonal = np.bincount(index, weights * column**2, size)
        if position < small:
            core[order.top, span] = core[span, order.top].T
            core[span, span] = np.diag(diagonal)
        else:
            diagonals.append(diagonal)

    links = {}
    for (i, (earlier, first, a)), (j, (later, second, b)) in combinations(enumerate(columns), 2):
        shape = later.stop - later.start, earlier.stop - earlier.start
        if i >= small:
            from scipy.sparse import csr_array

            links[j - small, i - small] = csr_array((weights * a * b, (second, first)), shape)
            continue
        cells = np.bincount(second * np.intp(shape[1]) + first, weights * a * b, np.prod(shape))
        core[later, earlier] = cells.reshape(shape)
        if j < small:
            core[earlier, later] = core[later, earlier].T

    gradient = order.slopes(expansion.top.gradient[None], expansion.effect_slopes)[0]
    return Quadratic(values, gradient, core, diagonals, links)
