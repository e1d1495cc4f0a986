"""Finding the point around which the group effects' coordinates are built."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.inference import Whitening, difference_curvature, find_mode
from tallies.inference.density import VALUE, Need
from tallies.inference.mode import extended
from tallies.regression.density.posterior import Posterior
from tallies.regression.latent.order import Order
from tallies.regression.latent.posterior import GroupPosterior
from tallies.regression.priors.hyperprior import TermPrior

MAX_ROUNDS = 60
MAX_MOVE = 2.0  # of any value in one round; the expansion says little of what lies further
SETTLED = 0.3  # a move of the effects, after which the next is slight
SIGN_PAIRS = 2
FRACTIONS = np.array([[1], [0.5], [0.2], [0.05], [0]])


def approximate_groups(
    top: Posterior,
    covariances: Sequence[TermPrior],
    rows: Rows,
    hyper: Floats,
    free: Floats,
    is_known: Callable[[Floats], bool] | None = None,
) -> tuple[GroupPosterior, Whitening] | None:
    """The posterior in easy coordinates, and a normal approximation to it there.

    Each round expands the likelihood around the present values and takes a Newton step for them.
    Then it moves the covariances to the mode of their approximate marginal. The result is None
    if it comes to features that are known to lead to an earlier one.
    """
    effects = [np.zeros(each.shape) for each in covariances]
    for remaining in reversed(range(MAX_ROUNDS)):
        posterior = GroupPosterior(top, covariances, rows, hyper, free, effects)
        order = posterior.order
        values, gain = _newton_step(posterior, hyper, posterior.estimate)
        # The sds can be judged only once the expansion is near the right place.
        moved = np.abs((values - posterior.estimate) * order.scales).max()
        if moved < 0.7 or gain < 0.5 or not remaining:
            marginal, old = partial(_marginal, posterior, _probes(order)), hyper
            curvature = partial(difference_curvature, marginal)
            known = partial(_is_known_with, is_known, free) if is_known else None
            hyper, precision = find_mode(curvature, hyper, 1, known, density=marginal)
            change = abs((hyper - old) @ precision @ (hyper - old))
            if known and known(hyper):
                return None
            if change < 0.5 and gain < 0.3 + order.size / 1000:
                break
            values = _toward(posterior, hyper, values)[1][0]
        else:
            values = _slid(posterior, values)
        free, effects = values[order.top], [term[0] for term in order.effects(values[None])]
        if is_known and is_known(np.append(hyper, free)):
            return None
    return posterior, posterior.whitening(hyper, precision)


def _toward(posterior: GroupPosterior, hyper: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Trial values on the way to the expansion's mode: each held back alone, and all together."""
    move = posterior.values(posterior.at_zero(hyper[None]))[0] - values
    limits = MAX_MOVE / posterior.order.scales
    return values + move.clip(-limits, limits), values + FRACTIONS * move / max(
        np.abs(move / limits).max(), 1
    )


def _is_known_with(is_known: Callable[[Floats], bool], free: Floats, hyper: Floats) -> bool:
    return is_known(np.append(hyper, free))


def _newton_step(posterior: GroupPosterior, hyper: Floats, values: Floats) -> tuple[Floats, float]:
    """The best trial values under the covariances of the estimate, and what they gain."""
    order, tried = posterior.order, np.vstack(_toward(posterior, hyper, values))
    value = posterior.top.given(
        order.effects(tried), tried[:, order.top], VALUE, posterior.variance
    ).value
    value -= order.penalty(tried)
    best = np.nan_to_num(value, nan=-np.inf).argmax()
    return tried[best], value[best] - value[-1]


def _slid(posterior: GroupPosterior, values: Floats) -> Floats:
    """Once the effects have settled, a long step of the top level is `extended`."""
    order, step = posterior.order, values - posterior.estimate
    if np.abs(np.delete(step * order.scales, order.top)).max() > SETTLED:
        return values

    def density(free: Floats, need: Need) -> tuple[Any, Any]:
        effects = order.effects(np.tile(values, (len(free), 1)))
        return posterior.top.given(effects, free, need, posterior.variance)[:2]

    slid, start = values.copy(), posterior.estimate[order.top]
    slid[order.top] = start + extended(density, start, step[order.top])
    return slid


def _probes(order: Order) -> Floats:
    """The values of z over which `_marginal` averages.

    With one column of effects the coordinates follow the covariances exactly, and z = 0 gives
    the Laplace marginal. With more they do so only at the estimate, and z = 0 would run into the
    neck of a funnel. The mean over balanced signs is a lower bound that touches the marginal.
    """
    if len(order.random) <= 1:
        return np.zeros((1, order.coordinates))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (SIGN_PAIRS, order.coordinates))
    signs[:, : order.top.stop - order.top.start] = 0  # points have the top level first
    return np.vstack([signs, -signs])


def _marginal(
    posterior: GroupPosterior, probes: Floats, hyper: Floats, need: Need
) -> tuple[Any, Any]:
    points = np.hstack([hyper.repeat(len(probes), axis=0), np.tile(probes, (len(hyper), 1))])
    value, gradient = posterior.density(points, need)
    value = value.reshape(len(hyper), -1).mean(axis=1)
    if not need.gradient:
        return value, None
    return value, gradient[:, : posterior.hyper].reshape(len(hyper), len(probes), -1).mean(axis=1)
