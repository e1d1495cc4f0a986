"""Sums over the rows under very many scenarios, where those only shift the linear predictor.

Setting a variable that is in no interaction, or a group whose intercept alone varies, adds the same
to every row. Each draw's sum is then a smooth function of that shift, which a few values pin down,
however many levels the variable has.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from tallies.answers.linear import in_own_groups
from tallies.arrays import BLOCK_CELLS, Floats, spans
from tallies.design import Rows
from tallies.design.matrices import combined
from tallies.regression.parameters import Parameters

MANY = 24  # scenarios; fewer are summed one by one
# The relative error that a polynomial may have at fresh nodes. Those then double its degree.
TOLERANCE = 1e-4

Total = Callable[[Parameters, Rows], Floats]


def totals(
    total: Total, parameters: Parameters, encode: Callable[[int], Rows], count: int
) -> Floats:
    """`total(parameters, encode(scenario))` for each of `count`, as (draw, scenario, ...)."""
    found: dict[int, Floats] = {}
    if count >= MANY and "mean" in parameters.coefficients:
        found = _interpolated(total, parameters, encode(0), map(encode, range(count)))
    each = (found[at] if at in found else total(parameters, encode(at)) for at in range(count))
    return np.stack(list(each), axis=1)


def _interpolated(
    total: Total, parameters: Parameters, base: Rows, scenarios: Iterable[Rows]
) -> dict[int, Floats]:
    """The totals of those scenarios that are shifts of the base, if that saves work."""
    coefficients, likeness = parameters.coefficients["mean"], _likeness(base, parameters)
    if (lever := _lever(base)) is None:
        return {}
    same = partial(np.allclose, rtol=0, atol=1e-9)
    columns = {
        at: in_own_groups(parameters, rows[:1], 0).mean
        for at, rows in enumerate(scenarios)
        if all(map(same, _likeness(rows, parameters), likeness, strict=True))
    }
    shifts = np.hstack(list(columns.values())) - columns[0]
    if not shifts.any():
        return dict.fromkeys(columns, total(parameters, base))
    low, width = shifts.min(axis=1, keepdims=True), np.ptp(shifts, axis=1, keepdims=True)

    def at(node: float) -> Floats:
        moved = coefficients + (low + width * (node + 1) / 2) * lever
        return total(
            replace(parameters, coefficients={**parameters.coefficients, "mean": moved}), base
        )

    with np.errstate(all="ignore"):
        values = _through_nodes(at, 2 * (shifts - low) / width - 1, len(columns) // 2)
    return {} if values is None else dict(zip(columns, values.swapaxes(0, 1), strict=True))


def _likeness(rows: Rows, parameters: Parameters) -> list[Floats]:
    """All that the rows hold, but for a shift of the mean. Random weights stand for columns."""
    groups = tuple(
        replace(group, index=np.full_like(group.index, -1))
        if group.loadings.keys() == {"mean"}
        and group.index.min() == group.index.max() < effects.shape[-1]
        and not np.ptp(group.matrix, axis=1).any()
        else group
        for group, effects in zip(rows.groups, parameters.effects, strict=True)
    )
    rng, arrays = np.random.default_rng(0), [rows.trials, *replace(rows, groups=groups).known()]
    for name, matrix in rows.compact.items():
        probed = combined(rng.uniform(1, 2, (1, len(matrix))), matrix)
        arrays.append(probed - probed[0, 0] * (name == "mean"))
    return arrays


def _lever(rows: Rows) -> Floats | None:
    """Coefficients that add 1 to every row: those of a column that is constant."""
    first = rows[:1].matrix()[:, 0]
    for column in np.flatnonzero(first).tolist():
        lever = np.eye(1, len(first), column) / first[column]
        if np.allclose(combined(lever, rows.compact["mean"]), 1, 0, 1e-12):
            return lever
    return None


def _through_nodes(at: Callable[[float], Floats], wanted: Floats, most: int) -> Floats | None:
    """A function's values (draw, ...) at `wanted` (draw, point) in [-1, 1], from Chebyshev nodes.

    What is positive is taken as its log, which under a log link is a straight line.
    """
    nodes = np.array([-1.0, 1.0])
    values = np.array([at(node) for node in nodes])
    while 2 * len(nodes) - 1 <= most and np.isfinite(values).all() and np.isfinite(wanted).all():
        known = len(nodes)
        fresh = np.cos(np.pi * (np.arange(known - 1) + 0.5) / (known - 1))
        fresh += 0.09 * (known == 2)  # in the very middle, an odd function would pass for a line
        nodes, values = np.append(nodes, fresh), np.concatenate([values, [at(x) for x in fresh]])
        logged = (values > 0).all()
        flat = (np.log(values) if logged else values).reshape(len(nodes), len(wanted), -1)
        guess = chebvander(fresh, known - 1) @ np.linalg.inv(chebvander(nodes[:known], known - 1))
        errors = np.abs(np.tensordot(guess, flat[:known], 1) - flat[known:])
        if (errors <= TOLERANCE * (1 if logged else np.ptp(flat, axis=0))).all():
            series = np.linalg.inv(chebvander(nodes, len(nodes) - 1)) @ flat.swapaxes(0, 1)
            parts = spans(len(wanted), BLOCK_CELLS // wanted.shape[1])
            found = np.vstack([chebvander(wanted[s], len(nodes) - 1) @ series[s] for s in parts])
            return (np.exp(found) if logged else found).reshape(*wanted.shape, *values.shape[2:])
    return None
