"""Finding the point around which the group effects' coordinates are built."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.inference import Whitening, difference_curvature, find_mode
from tallies.inference.target import VALUE, Need
from tallies.regression.groups.covariance import Covariance
from tallies.regression.groups.elimination import eliminate
from tallies.regression.groups.order import Order
from tallies.regression.groups.posterior import GroupPosterior
from tallies.regression.groups.quadratic import expand_around
from tallies.regression.posterior import Posterior

MAX_ROUNDS = 60
MAX_MOVE = 2.0  # of any value in one round; the expansion says little of what lies further
FRACTIONS = np.array([[1], [0.5], [0.2], [0.05], [0]])


def approximate_groups(
    top: Posterior, covariances: Sequence[Covariance], rows: Rows, start: Floats
) -> tuple[GroupPosterior, Whitening]:
    """The posterior in easy coordinates, and a normal approximation to it there.

    Each round expands the likelihood around the present values, and then moves the covariances
    to the mode of their Laplace marginal, which is the density with every z at zero. The values
    that z = 0 stands for are a Newton step for everything else.
    """
    order = Order([each.term for each in covariances], len(start))
    values = np.zeros(order.size)
    values[order.top] = start
    hyper = np.zeros(sum(len(each.names) for each in covariances))
    sds = [np.ones(each.width) for each in covariances]
    for remaining in reversed(range(MAX_ROUNDS)):
        quadratic = expand_around(values, top, rows, order)
        posterior = GroupPosterior(top, covariances, rows, order, eliminate(quadratic, order, sds))
        before, (values, gain) = values, _newton_step(posterior, values, sds)
        # The sds can be judged only once the expansion is near the right place.
        if np.abs(values - before).max() < 0.7 or gain < 0.5 or not remaining:
            marginal = partial(difference_curvature, partial(_marginal, posterior))
            old, (hyper, precision) = hyper, find_mode(marginal, hyper, tolerance=1)
            sds = [np.linalg.norm(factor[0], axis=1) for factor in posterior.factors(hyper[None])]
            if (
                gain < 0.3 + order.size / 1000
                and abs((hyper - old) @ precision @ (hyper - old)) < 0.5
            ):
                break
            values = _newton_step(posterior, values, sds)[0]
    return posterior, posterior.whitening(hyper, precision)


def _newton_step(
    posterior: GroupPosterior, values: Floats, sds: Sequence[Floats]
) -> tuple[Floats, float]:
    """The best values on the way to the expansion's mode, for independent effects; and the gain."""
    order = posterior.order
    origin = np.zeros((1, posterior.hyper + order.size))
    move = posterior.forward(origin, [np.diag(each)[None] for each in sds])[0][0] - values
    scaled = move * min(1, MAX_MOVE / np.abs(move).max())
    tried = values + np.vstack([move.clip(-MAX_MOVE, MAX_MOVE), FRACTIONS * scaled])
    effects = order.effects(tried)
    value = posterior.top.given(effects, tried[:, order.top], VALUE)[0]
    for term, sd in zip(effects, sds, strict=True):
        value -= np.square(term / sd[:, None]).sum(axis=(1, 2)) / 2
    best = np.nan_to_num(value, nan=-np.inf).argmax()
    return tried[best], value[best] - value[-1]


def _marginal(posterior: GroupPosterior, hyper: Floats, need: Need) -> tuple[Any, Any]:
    points = np.hstack([hyper, np.zeros((len(hyper), posterior.order.size))])
    value, gradient = posterior.density(points, need)
    return value, gradient[:, : posterior.hyper]
