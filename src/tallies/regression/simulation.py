"""Independent draws from the prior."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.inference.record import CHAINS, Draws, local_draws
from tallies.regression.groups.covariance import Covariance
from tallies.regression.layout import Layout
from tallies.regression.model import Model
from tallies.regression.packing import pack_local, pack_shared
from tallies.regression.priors import Prior, correlation_root

MAX_ROUNDS = 1000


def draw_prior(
    model: Model, priors: Sequence[Prior], count: int, rng: np.random.Generator
) -> Draws:
    """About `count` draws, thinned for the group effects as a posterior's are."""
    covariances = model.covariances
    shapes = [(each.width, len(each.term.labels)) for each in covariances]
    thinning = max(count // local_draws(sum(width * groups for width, groups in shapes)), 1)
    kept = count // thinning // CHAINS * CHAINS
    natural = _top_level(model.layout, priors, kept * thinning, rng)
    factors = [_factor(covariance, len(natural), rng) for covariance in covariances]
    effects = [
        covariance.from_frame @ factor[::thinning] @ rng.standard_normal((kept, *shape))
        for covariance, factor, shape in zip(covariances, factors, shapes, strict=True)
    ]
    shared = pack_shared(model.layout, natural, covariances, factors).T
    local = pack_local(effects, kept).astype(np.float32)
    return Draws(
        shared.reshape(len(shared), CHAINS, -1),
        local.reshape(CHAINS, kept // CHAINS, local.shape[1]),
        thinning,
        "independent",
    )


def _top_level(
    layout: Layout, priors: Sequence[Prior], count: int, rng: np.random.Generator
) -> Floats:
    rows = np.array([prior.row for prior in priors]) @ layout.own.T
    to_natural = np.linalg.inv(rows).T @ layout.own
    shifts = np.array([prior.shift for prior in priors])
    cutpoints = np.array([name.predictor == "cutpoints" for name in layout.names])
    alike = len({prior.text for prior, cut in zip(priors, cutpoints, strict=True) if cut}) == 1

    root, normal = (
        correlation_root(priors, layout),
        [i for i, p in enumerate(priors) if p.is_normal],
    )
    means, sds = np.array([priors[index].normal() for index in normal]).reshape(-1, 2).T

    found = np.empty((0, layout.own.shape[1]))
    for _ in range(MAX_ROUNDS):
        values = np.column_stack(
            [
                np.log(_positive(p.distribution, count, rng))
                if p.logged
                else p.distribution.rvs(count, rng=rng)
                for p in priors
            ]
        )
        if root is not None:
            values[:, normal] = means + sds * ((values[:, normal] - means) / sds @ root.T)
        if alike:  # sorting them is then the same as waiting for them to come out in order
            values[:, cutpoints] = np.sort(values[:, cutpoints])
        natural = (values - shifts) @ to_natural
        ordered = (np.diff(natural[:, layout.spans["cutpoints"]]) > 0).all(axis=1)
        found = np.vstack([found, natural[ordered]])
        if len(found) >= count:
            return found[:count]
    raise InputError(
        "The cutpoints' priors almost never put them in increasing order. Give all of them one "
        "prior under 'cutpoints', or priors whose centres increase."
    )


def _positive(distribution: Any, count: int, rng: np.random.Generator) -> Floats:
    """Draws of the part above zero."""
    above = distribution.isf((1 - rng.random(count)) * distribution.sf(0))
    return np.maximum(above, np.finfo(float).tiny)


def _factor(covariance: Covariance, count: int, rng: np.random.Generator) -> Floats:
    """LKJ by partial correlations (Lewandowski, Kurowicka and Joe, 2009), times the sds."""
    width = covariance.width
    factor = np.zeros((count, width, width))
    for row, prior in enumerate(covariance.sd_priors):
        left = _positive(prior, count, rng)
        for column in range(row):
            shape = covariance.lkj.eta + (width - 2 - column) / 2
            partial = 2 * rng.beta(shape, shape, count) - 1
            factor[:, row, column] = left * partial
            left = left * np.sqrt(1 - partial**2)
        factor[:, row, row] = left
    return factor
