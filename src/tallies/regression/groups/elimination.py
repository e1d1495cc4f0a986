"""Turning a quadratic approximation into a chain of conditionals.

Going backwards through the `Order`, each part is integrated out of those before it (a Schur
complement), at the present estimate of the group sds. Going forwards, each part then has its own
information, and a pull that depends on the earlier parts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallies.arrays import Floats
from tallies.inference.mode import covariance_factor
from tallies.regression.groups.column import Column, Coupling
from tallies.regression.groups.order import Order
from tallies.regression.groups.quadratic import Quadratic
from tallies.regression.groups.sparse import SparsePrecision


class Conditionals(NamedTuple):
    """The chain. The top level is Normal(top_mean - small effects @ shear, 1 / top_precision)."""

    columns: dict[tuple[int, int], Column]
    top_mean: Floats
    shear: Floats
    top_precision: Floats


def eliminate(quadratic: Quadratic, order: Order, sds: Sequence[Floats]) -> Conditionals:
    """`sds` holds, for each term, the sd of each of its columns."""
    top, small = order.top, slice(order.top.start)
    precision, slope = quadratic.core[: top.stop], quadratic.gradient[: top.stop]
    columns: dict[tuple[int, int], Column] = {}
    if order.large:
        columns, precision, slope = _eliminate_large(quadratic, order, sds)
    score = slope + precision @ quadratic.point[: top.stop]

    top_precision = precision[top, top]
    factor = covariance_factor(top_precision)
    covariance = factor @ factor.T
    top_mean = quadratic.point[top] + covariance @ (
        slope[top] + precision[top, small] @ quadratic.point[small]
    )
    shear = precision[small, top] @ covariance
    score = score[small] - shear @ score[top]
    precision = precision[small, small] - shear @ precision[top, small]

    for term, column in reversed(order.small):
        span = order.spans[term][column]
        earlier = slice(span.start)
        information, rotation = np.linalg.eigh(precision[span, span])
        information = information.clip(0)
        pull, link = score[span] @ rotation, rotation.T @ precision[span, earlier]
        couplings = [Coupling(earlier, link)] if span.start else []
        columns[term, column] = Column(span, information, pull, couplings, rotation)
        regression = link.T / (information + sds[term][column] ** -2)
        score, precision = (
            score[earlier] - regression @ pull,
            precision[earlier, earlier] - regression @ link,
        )
    return Conditionals(columns, top_mean, shear, top_precision)


def _eliminate_large(
    quadratic: Quadratic, order: Order, sds: Sequence[Floats]
) -> tuple[dict[tuple[int, int], Column], Floats, Floats]:
    """The large columns, and the core's precision and slope with them integrated out."""
    core = order.top.stop
    spans = [order.spans[term][column] for term, column in order.large]
    within = [slice(span.start - core, span.stop - core) for span in spans]
    priors = [float(sds[term][column]) ** -2 for term, column in order.large]
    matrix = SparsePrecision(within, quadratic.diagonals, quadratic.links, priors)

    cross, effects = quadratic.core[core:], quadratic.point[core:]
    shrinkage = np.repeat(priors, [len(diagonal) for diagonal in quadratic.diagonals])
    right = np.column_stack([cross, quadratic.gradient[core:] - shrinkage * effects])
    solution = matrix.solve(right)
    # In this form the solver's error enters only to second order.
    explained = right.T @ solution + solution.T @ (right - matrix.times(solution))
    precision = quadratic.core[:core] - explained[:-1, :-1]
    slope = quadratic.gradient[:core] - explained[:-1, -1]

    # Given the core, the effects' mean is the last column minus the others times the core.
    solution[:, -1] += effects + solution[:, :-1] @ quadratic.point[:core]
    pulls = matrix.pulls(solution)
    columns = {}
    for later, pair in enumerate(order.large):
        own = pulls[within[later]]
        couplings = [Coupling(slice(core), np.asfortranarray(own[:, :-1]))]
        couplings += [Coupling(spans[i], matrix.couplings[later, i]) for i in range(later)]
        columns[pair] = Column(
            spans[later], matrix.information[later], own[:, -1].copy(), couplings
        )
    return columns, precision, slope
