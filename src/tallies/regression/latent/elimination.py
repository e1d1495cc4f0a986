"""Turning a quadratic approximation into a chain of conditionals.

Going backwards through the `Order`, each part is integrated out of those before it (a Schur
complement), at the present estimate of the group sds. Going forwards, each part then has its own
information, and a pull that depends on the earlier parts.
"""

from itertools import groupby
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.inference.mode import covariance_factor
from tallies.regression.latent.column import Conditional, Coupling, GroupColumn
from tallies.regression.latent.conditionals import ColumnByColumn, Conditionals, Stage
from tallies.regression.latent.joint import JointColumns
from tallies.regression.latent.order import Order, Pair
from tallies.regression.latent.parts import Copied
from tallies.regression.latent.quadratic import Quadratic
from tallies.regression.latent.sparse import SparsePrecision


def eliminate(quadratic: Quadratic, order: Order) -> Conditionals:
    """At the estimate, every small effect's value has a prior precision of 1."""
    top, small = order.top, slice(order.top.start)
    precision, slope = quadratic.core[: top.stop], quadratic.gradient[: top.stop]
    columns: dict[Pair, Conditional] = {}
    if order.large:
        columns, precision, slope = _eliminate_large(quadratic, order)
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
        if (term, column) not in order.random:
            columns[term, column] = Copied(span)
            continue
        earlier = slice(span.start)
        information, rotation = np.linalg.eigh(precision[span, span])
        information = information.clip(0)
        pull, link = score[span] @ rotation, rotation.T @ precision[span, earlier]
        couplings = [Coupling(earlier, link)] if span.start else []
        columns[term, column] = GroupColumn(span, information, pull, couplings, rotation)
        regression = link.T / (information + 1)
        score, precision = (
            score[earlier] - regression @ pull,
            precision[earlier, earlier] - regression @ link,
        )
    stages = _stages(order, order.small, columns), _stages(order, order.large, columns)
    return Conditionals(order, *stages, top_mean, shear, top_precision)


def _stages(order: Order, pairs: list[Pair], columns: dict[Pair, Any]) -> list[tuple[Stage, slice]]:
    """Large columns of one factor go together, and the others term by term."""
    stages: list[tuple[Stage, slice]] = []
    for _, run in groupby(pairs, lambda pair: order.factors.get(pair, pair[0])):
        own = list(run)
        parts, terms = [columns[pair] for pair in own], [term for term, _ in own]
        stage: Stage = ColumnByColumn(terms[0], parts)
        if len(own) > 1 and own[0] in order.factors:
            places = [slice(terms.index(x), terms.index(x) + terms.count(x)) for x in terms]
            stage = JointColumns.of(parts, dict(zip(terms, places, strict=True)))
        z = order.without_top
        stages.append((stage, slice(z[own[0]].start, z[own[-1]].stop)))
    return stages


def _eliminate_large(
    quadratic: Quadratic, order: Order
) -> tuple[dict[Pair, Conditional], Floats, Floats]:
    """The large columns, and the core's precision and slope with them integrated out."""
    core = order.top.stop
    spans = [order.spans[term][column] for term, column in order.large]
    within = [slice(span.start - core, span.stop - core) for span in spans]
    parts = [order.parts[pair] for pair in order.large]
    matrix = SparsePrecision(within, parts, quadratic.diagonals, quadratic.links)

    cross, effects = quadratic.core[core:], quadratic.point[core:]
    right = np.column_stack(
        [cross, quadratic.gradient[core:, None] - matrix.resist(effects[:, None])]
    )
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
        score, slack = own[:, -1].copy(), matrix.slack(later)
        columns[pair] = parts[later].conditional(spans[later], score, couplings, slack)
    return columns, precision, slope
