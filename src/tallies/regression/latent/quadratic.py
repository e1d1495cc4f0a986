"""The likelihood and top-level prior, to second order in all values at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from tallies.arrays import Floats, Integers
from tallies.design import Rows
from tallies.regression.density.posterior import Posterior
from tallies.regression.latent.order import Order
from tallies.regression.parameters import loaded
from tallies.terms.matrices import TermRows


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

    What the predictors of different blocks share is left out. The likelihood is not concave in
    both together, and Newton steps would run away.
    """
    expansion = top.expand(order.effects(values[None]), values[order.top], variance)
    blocks = top.blocks_of_predictors
    by_row = {name: np.hstack([part[name] for part in expansion.by_row]) for name in rows.compact}
    terms = (*rows.groups, *rows.terms)
    shared = [loaded(by_row, group.loadings) for group in terms]
    term_blocks = [top.layout.block(group.loadings) for group in terms]

    @cache
    def weights(first: int, second: int) -> Floats:
        """The information that two terms share in each row."""
        by_nudge = dict(zip(rows.compact, shared[first], strict=False))
        if term_blocks[first] != term_blocks[second]:
            return np.zeros(len(rows))
        found = loaded(by_nudge, terms[second].loadings)
        if terms[first].loadings != terms[second].loadings or found.min() >= 0:
            return found
        return _positive(found, terms[first].index if first < len(rows.groups) else None)

    def with_top(term: int) -> Iterator[Floats]:
        nudges = shared[term].copy()
        if len(loadings := terms[term].loadings) == 1:
            ((name, weight),) = loadings.items()
            nudges[list(rows.compact).index(name)] = weights(term, term) / weight
        for by_nudge, matrix in zip(nudges, map(rows.matrix, rows.compact), strict=False):
            yield from (column * by_nudge for column in matrix)
        yield from nudges[len(rows.compact) :]

    def placed(term: int, column: int) -> TermRows:
        """The matrix of one column of values. Only a group term has several."""
        basis, matrix = order.bases[term][:, column], terms[term].matrix
        is_group = term < len(rows.groups)
        return TermRows(terms[term].index, basis[None] @ matrix if is_group else basis * matrix, {})

    columns = [(at, order.spans[at][k], placed(at, k)) for at, k in order.small + order.large]
    small = len(order.small)

    core = np.zeros((order.size, order.top.stop))
    core[order.top, order.top] = expansion.top.precision * (blocks == blocks[:, None])
    diagonals: list[Any] = []
    for position, (term, span, own) in enumerate(columns):
        size = span.stop - span.start
        cross = np.array([own.total(each[None], size) for each in with_top(term)])
        lift = expansion.lift * (blocks == term_blocks[term])[:, None]
        core[span, order.top] = (lift @ cross.reshape(-1, size)).T
        if position < small:
            core[order.top, span] = core[span, order.top].T
            core[span, span] = own.cross(own, weights(term, term), (size, size))
        else:
            diagonals.append(own.total(weights(term, term) * own.matrix, size)[0])

    links = {}
    for i, j in combinations(range(len(columns)), 2):
        (one, earlier, first), (other, later, second) = columns[i], columns[j]
        shape = later.stop - later.start, earlier.stop - earlier.start
        if i >= small:
            products = weights(one, other) * first.matrix[0] * second.matrix[0]
            links[j - small, i - small] = csr_array((products, (second.index, first.index)), shape)
            continue
        core[later, earlier] = second.cross(first, weights(one, other), shape)
        if j < small:
            core[earlier, later] = core[later, earlier].T

    gradient = order.slopes(expansion.top.gradient[None], expansion.effect_slopes)[0]
    return Quadratic(values, gradient, core, diagonals, links)


def _positive(weights: Floats, groups: Integers | None) -> Floats:
    """A negative weight would leave a group with no usable scale.

    Each group keeps its total, or its effect would seem better known than the intercept beside it.
    """
    positive = np.maximum(weights, 0)
    if groups is None:
        return positive
    kept = np.bincount(groups, weights).clip(0) / np.bincount(groups, positive).clip(1e-300)
    return positive * kept[groups]
