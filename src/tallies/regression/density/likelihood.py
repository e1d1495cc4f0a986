"""Sums over one block of rows: the log likelihood, its derivatives, and the data's totals."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallies.arrays import Floats, over_rows, spans
from tallies.design.matrices import Indexed, combined, crossed, scaled
from tallies.families import Linear
from tallies.inference.density import Need
from tallies.regression.density.blocks import Block, joined
from tallies.regression.parameters import Parameters, add_loaded, linear_predictors, loaded

DIFFERENCE = 1e-6
FAR = 5.0  # standardised
LOOSE_SD, LOOSE_ROWS = 0.3, 8
BATCH_CELLS = 70_000  # draws × rows at a time, so that temporaries stay in the cache
CALL_CELLS = 5_000  # with fewer, a second call of the kernel costs more than values of no use
MIN_BATCH = 16  # draws that share one pass over the columns


def totals(block: Block) -> tuple[Any, ...]:
    """The fields of `Totals`."""
    outcome, trials, weights, levels, _ = block.observed
    offset = np.zeros(len(weights)) if block.rows.offset is None else block.rows.offset
    by_level: Any
    if outcome.ndim > 1:  # a count for each level
        by_level, outcome = weights @ outcome, trials
    else:
        by_level = np.bincount(outcome.astype(int), weights, levels) if levels else np.zeros(0)
    sums = (weights @ each for each in (outcome, trials, np.exp(offset), offset))
    further = (weights @ each for each in (outcome == 0, outcome == 1, outcome**2))
    return weights.sum(), *sums, by_level, *further


def gram(block: Block, name: str) -> tuple[Floats, Floats]:
    """The weighted cross products of a predictor's columns, and their weighted sums."""
    weighted, ones = block.weighted[name], np.ones((1, len(block.weights)))
    return crossed(block.rows.compact[name], weighted), crossed(ones, weighted)[0]


def spreads(block: Block) -> tuple[Floats, ...]:
    """As `gram`, for the mean and for each group term, but with no say for far values.

    The mean's first column, which is the intercept, has no spread.
    """
    matrices = [block.rows.matrix(), *(group.matrix for group in block.rows.groups)]
    clipped = [matrix.clip(-FAR, FAR) for matrix in matrices]
    clipped[0][0] = 0
    return tuple(matrix * block.weights @ matrix.T for matrix in clipped)


def loose_rows(block: Block, name: str, root: Floats) -> tuple[list[Floats]]:
    """`root @ columns` for the few rows where that is longest, if it is not short."""
    matrix = block.rows.narrow[name]
    if not isinstance(matrix, Indexed):  # in a large table, the columns' ranges mostly settle it
        reach = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
        if np.linalg.norm(root, axis=0) @ reach < LOOSE_SD:
            return ([],)
    loadings = combined(root, matrix)
    variances = np.einsum("ij,ij->j", loadings, loadings)
    loose = np.flatnonzero(variances > LOOSE_SD**2)
    return (list(loadings.T[loose[np.argsort(variances[loose])[-LOOSE_ROWS:]]]),)


def log_likelihood(block: Block, parameters: Parameters, need: Need) -> tuple[Any, ...]:
    """The value, the slopes in coefficients and cutpoints, and those in each term's values."""
    if need.rough and block.family.allows_single:
        return log_likelihood(block.single, parameters.in_single(), need._replace(rough=False))
    crowding = max(len(block.weighted) // 3, 1)  # many predictors fill the cache sooner
    batch = max(max(BATCH_CELLS // len(block.weights), MIN_BATCH) // crowding, 1)
    batch *= 8 // block.weights.itemsize
    if len(parameters) <= batch:
        value, slopes = block.kernel(_predictors(block, parameters))
        found = value() if need.value else None, slopes() if need.gradient else None
        return _summed(block, parameters, *found)
    parts = [
        log_likelihood(block, parameters[span], need) for span in spans(len(parameters), batch)
    ]
    return joined(parts)


def _predictors(block: Block, parameters: Parameters) -> Linear:
    if not parameters.effects:
        return linear_predictors(parameters, block.rows)
    linear = linear_predictors(replace(parameters, effects=()), block.rows)
    for matrix in block.effects:
        add_loaded(linear, matrix.loadings, matrix.times(parameters.effects))
    return linear


def _summed(block: Block, at: Parameters, value: Any, slopes: Linear | None) -> tuple[Any, ...]:
    total = None if value is None else over_rows(value.astype(float, copy=False), block.weights)
    if slopes is None:
        return total, None
    top = [crossed(slopes[name], columns) for name, columns in block.weighted.items()]
    if "cutpoints" in slopes:
        top.append(slopes.cutpoints)
    groups = block.effects if at.effects else ()
    return (
        total,
        np.concatenate(top, axis=1) if len(top) > 1 else top[0],
        *(own for each in groups for own in each.totals(loaded(slopes, each.loadings))),
        *(each.total(loaded(slopes, loadings)) for each, loadings in block.terms),
    )


def information(block: Block, point: Parameters, directions: Floats) -> tuple[Any, ...]:
    """The negated Hessian at one point, a list of by-row weights, then as `log_likelihood`.

    A row depends on a few linear predictors only, so nudging each of them once gives every second
    derivative, and no family has to supply them. The Hessian is over the coefficients and then
    `directions`, in which the cutpoints are nudged. Group effects need the by-row weights: the
    information shared by each predictor and each thing that was nudged, (nudge, row).
    """
    linear = linear_predictors(point, block.rows)
    matrices = block.rows.compact
    count = len(matrices)
    nudges = DIFFERENCE * np.eye(1 + count + len(directions))[:, 1:]  # the first is none
    nudged = {name: linear[name] + nudges[:, [i]] for i, name in enumerate(matrices)}
    if len(directions):
        nudged["cutpoints"] = linear.cutpoints + nudges[:, count:] @ directions
    value, slopes, after = _before_and_after(block, nudged)
    change = {name: (slopes[name] - after[name]) / DIFFERENCE for name in nudged}
    by_row = {name: change[name] * block.weights for name in matrices}

    edges = np.cumsum([0, *map(len, matrices.values()), len(directions)])
    hessian = np.zeros((edges[-1], edges[-1]))
    for i, (name, matrix) in enumerate(matrices.items()):
        here, later = slice(edges[i], edges[i + 1]), slice(edges[i + 1], None)
        for j, other in enumerate(matrices.values()):
            if j >= i:
                weighted = scaled(matrix, by_row[name][j])
                hessian[here, edges[j] : edges[j + 1]] = crossed(weighted, other)
        if len(directions):
            hessian[here, edges[count] :] = crossed(matrix, by_row[name][count:])
        hessian[later, here] = hessian[here, later].T
    if len(directions):
        own = change["cutpoints"][count:] @ directions.T
        hessian[edges[count] :, edges[count] :] = np.triu(own) + np.triu(own, 1).T
    weights = [by_row] if point.effects or point.terms else []
    return hessian, weights, *_summed(block, point, value, slopes)


def _before_and_after(block: Block, nudged: dict[str, Floats]) -> tuple[Floats, Linear, Linear]:
    """The value and the slopes of the first point, and the slopes of the others."""

    def part(arrays: dict[str, Floats], points: slice) -> Linear:
        return Linear(**{name: each[points] for name, each in arrays.items()})

    first, others = slice(1), slice(1, None)
    if nudged["mean"].size > CALL_CELLS:
        terms = block.kernel(part(nudged, first))
        return terms.value(), terms.slopes(), block.kernel(part(nudged, others)).slopes()
    terms = block.kernel(Linear(**nudged))
    value, slopes = terms.value(), terms.slopes()
    return value[first], part(slopes, first), part(slopes, others)
