"""How a draw travels through the sampler: as one shared and one local vector.

The shared one holds what a summary shows, then the natural vector, then each term's factor. The
local one holds each term's effects.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats
from tallies.inference import Draws
from tallies.regression.layout import Layout
from tallies.regression.parameters import Parameters
from tallies.regression.priors.hyperprior import TermPrior


def pack_shared(
    layout: Layout,
    natural: Floats,
    covariances: Sequence[TermPrior] = (),
    factors: Sequence[Floats] = (),
) -> Floats:
    """`factors` are in each covariance's own frame."""
    pairs = list(zip(covariances, factors, strict=True))
    spreads = [
        covariance.shown(factor * layout.unit(natural, covariance.term.loadings))
        for covariance, factor in pairs
    ]
    roots = [covariance.kept(factor) for covariance, factor in pairs]
    return _joined([layout.shown(natural), *spreads, natural, *roots], len(natural))


def pack_local(effects: Sequence[Floats], count: int) -> Floats:
    return _joined(effects, count) if effects else np.empty((count, 0))


def unpack(draws: Draws, layout: Layout, covariances: Sequence[TermPrior]) -> Parameters:
    """The draws for which the local vector was kept. If that is empty, so are the effects."""
    natural, factors = unpack_shared(draws.shared[..., :: draws.thinning], layout, covariances)
    local = draws.local.reshape(len(natural), draws.local.shape[-1])
    shapes = [each.shape for each in covariances]
    effects = _split(local, shapes) if local.size else []
    for at, each in enumerate(covariances):
        if np.ndim(unit := layout.unit(natural, each.term.loadings)):
            factors[at] = factors[at] * unit
            effects[at : at + 1] = [own * unit for own in effects[at : at + 1]]
    return layout.parameters(layout.in_user_unit(natural), tuple(effects), tuple(factors))


def unpack_shared(
    shared: Floats, layout: Layout, covariances: Sequence[TermPrior]
) -> tuple[Floats, list[Floats]]:
    """The natural vectors, and the factors for the standardised columns, chain after chain."""
    kept = shared[len(layout.names) + sum(len(each.names) for each in covariances) :]
    natural, *factors = _split(
        np.ascontiguousarray(kept.reshape(len(kept), -1).T),
        [layout.own.shape[1:], *(each.kept_shape for each in covariances)],
    )
    return natural, factors


def _joined(arrays: Sequence[Floats], count: int) -> Floats:
    return np.hstack([each.reshape(count, each[0].size) for each in arrays])


def _split(joined: NDArray[Any], shapes: Sequence[tuple[int, ...]]) -> list[Floats]:
    parts = np.hsplit(joined, np.cumsum([np.prod(shape) for shape in shapes], dtype=int))
    return [part.reshape(len(joined), *shape) for part, shape in zip(parts, shapes, strict=False)]
