"""Independent draws from the prior."""

from typing import Any

import numpy as np

from tallies.arrays import BLOCK_CELLS, Floats, spans
from tallies.errors import InputError
from tallies.inference.density import Need
from tallies.inference.kernel import state_at, transition
from tallies.inference.record import CHAINS, Draws, local_draws
from tallies.regression.density.packing import pack_local, pack_shared
from tallies.regression.model import Model
from tallies.regression.priors.covariance import added_variance
from tallies.regression.priors.joint import Statement
from tallies.terms.parameters import positive_draws

MAX_ROUNDS = 1000
TRANSITIONS = 20


def draw_prior(model: Model, count: int, rng: np.random.Generator, with_effects: bool) -> Draws:
    """About `count` draws, thinned for the group effects as a posterior's are."""
    covariances = model.covariances
    shapes = [each.shape for each in covariances]
    thinning = max(count // local_draws(sum(width * groups for width, groups in shapes)), 1)
    kept = count // thinning // CHAINS * CHAINS
    natural = _top_level(model, kept * thinning, rng)
    factors = [covariance.draw_factor(len(natural), rng) for covariance in covariances]
    if model.shares:
        natural = model.shares.drawn(natural, added_variance(covariances, factors), rng)
    effects = [
        covariance.draw_effects(factor[::thinning], rng)
        for covariance, factor in zip(covariances, factors, strict=True)
        if with_effects
    ]
    shared = pack_shared(model.layout, natural, covariances, factors).T
    local = pack_local(effects, kept).astype(np.float32)
    return Draws(
        shared.reshape(len(shared), CHAINS, -1),
        local.reshape(CHAINS, kept // CHAINS, local.shape[1]),
        thinning,
        "independent",
    )


def _top_level(model: Model, count: int, rng: np.random.Generator) -> Floats:
    """Draws under the statements. Cutpoints that they say nothing of are left at zero."""
    layout, statements = model.layout, model.prior.statements
    if not statements:
        return np.zeros((count, layout.own.shape[1]))
    rows = np.vstack([each.rows for each in statements])
    sizes = np.linalg.norm(rows, axis=1, keepdims=True)  # given priors are in the user's units
    to_natural = np.linalg.pinv(rows / sizes @ layout.own.T).T / sizes @ layout.embedding
    shifts = np.concatenate([each.shifts for each in statements])
    span = layout.spans["cutpoints"]
    of_cutpoints = rows[:, span].any(axis=1)
    alike = len({each.distribution.text for each in statements if each.rows[:, span].any()}) == 1

    is_free = bool(model.shares) or not layout.is_ordered
    found = np.empty((0, layout.own.shape[1]))
    for _ in range(MAX_ROUNDS):
        values = np.hstack([_values(each, count, rng) for each in statements])
        if alike and layout.is_ordered:  # the same as waiting for them to come out in order
            values[:, of_cutpoints] = np.sort(values[:, of_cutpoints])
        natural = (values - shifts) @ to_natural
        ordered = (np.diff(natural[:, span]) > 0).all(axis=1) | is_free
        found = np.vstack([found, natural[ordered]])
        if len(found) >= count:
            return found[:count]
    raise InputError(
        "The cutpoints' priors almost never put them in increasing order. Give all of them one "
        "prior under 'cutpoints', or priors whose centres increase."
    )


def _values(statement: Statement, count: int, rng: np.random.Generator) -> Floats:
    """Draws of the quantities that a statement speaks of, (draw, row)."""
    distribution, rows = statement.distribution, statement.rows
    if statement.logged:
        return np.log(positive_draws(distribution, count, rng))[:, None]
    values = distribution.rvs((count, len(rows)), rng=rng)
    rows = rows[:, rows.any(axis=0)]
    if len(rows) <= rows.shape[1]:
        return values
    # Distances from a mean add up to zero. Each draw starts as the nearest values that do, and
    # is then a short chain of its own, which is a standard normal in the few other directions.
    outside = np.linalg.qr(rows, "complete").Q[:, rows.shape[1] :].copy()

    def inside(points: Floats) -> Floats:
        return points - (points @ outside).dot(outside.T)

    def density(points: Floats, need: Need) -> tuple[Any, Any]:
        off = points @ outside
        value, slopes = distribution.log_kernel(points - off.dot(outside.T))
        slopes -= (slopes @ outside + off).dot(outside.T)
        return value.sum(axis=1) - np.vecdot(off, off) / 2, slopes

    for span in spans(count, BLOCK_CELLS // 4 // len(rows)):
        start = inside(values[span])
        start += rng.standard_normal((len(start), outside.shape[1])) @ outside.T
        state = state_at(density, start)
        for _ in range(TRANSITIONS):
            state = transition(density, state, 1.5, 3, rng)[0]
        values[span] = inside(state.position)
    return values
