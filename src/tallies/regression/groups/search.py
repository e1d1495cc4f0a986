"""Finding the point around which the group effects' coordinates are built."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.inference import Whitening, difference_curvature, find_mode
from tallies.inference.target import Need
from tallies.regression.groups.covariance import Covariance
from tallies.regression.groups.elimination import eliminate
from tallies.regression.groups.order import Order
from tallies.regression.groups.posterior import GroupPosterior
from tallies.regression.groups.quadratic import expand_around
from tallies.regression.posterior import Posterior

MAX_ROUNDS = 40
MAX_MOVE = 2.0  # of any value in one round; the expansion says little of what lies further
SETTLED_MOVE = 0.25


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
    reach, last_move = MAX_MOVE, np.zeros(order.size)
    for _ in range(MAX_ROUNDS):
        expansion = top.expand(order.effects(values[None]), values[order.top])
        conditionals = eliminate(expand_around(values, expansion, rows, order), order, sds)
        posterior = GroupPosterior(top, covariances, order, conditionals)
        move = _centre(posterior, hyper) - values
        if np.abs(move).max() < 1:  # until then the expansion is too poor to judge the sds by
            before = hyper
            marginal = partial(difference_curvature, partial(_marginal, posterior))
            hyper, precision = find_mode(marginal, hyper, tolerance=1)
            sds = [np.linalg.norm(factor[0], axis=1) for factor in posterior.factors(hyper[None])]
            move, change = _centre(posterior, hyper) - values, hyper - before
            if np.abs(move).max() < SETTLED_MOVE and abs(change @ precision @ change) < 0.5:
                break
        if move @ last_move < -0.5 * last_move @ last_move:
            reach = np.abs(last_move).max() / 2  # it is swinging back and forth
        last_move = move * min(1, reach / np.abs(move).max())
        values = values + last_move
    else:
        precision = difference_curvature(partial(_marginal, posterior), hyper).precision

    size = len(hyper) + len(start)
    joint = np.zeros((size, size))
    joint[: len(hyper), : len(hyper)] = precision
    joint[len(hyper) :, len(hyper) :] = conditionals.top_precision
    return posterior, Whitening.from_precision(_padded(posterior, hyper[None])[0], joint)


def _padded(posterior: GroupPosterior, hyper: Floats) -> Floats:
    return np.hstack([hyper, np.zeros((len(hyper), posterior.order.size))])


def _centre(posterior: GroupPosterior, hyper: Floats) -> Floats:
    points = _padded(posterior, hyper[None])
    return posterior.forward(points, posterior.factors(points))[0][0]


def _marginal(posterior: GroupPosterior, hyper: Floats, need: Need) -> tuple[Any, Any]:
    value, gradient = posterior.density(_padded(posterior, hyper), need)
    return value, gradient[:, : posterior.hyper]
