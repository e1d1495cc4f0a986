"""Each group's likelihood with its one or two effects summed out, by adaptive Gauss-Hermite rules.

Effects are u = F n, with n standard normal. Near an anchor û a group's log likelihood is about
pull · u - uᵀ I u / 2, so n is about normal with the precision P = 1 + Fᵀ I F and the mean
P⁻¹ Fᵀ pull. The nodes follow that normal as the parameters move, and the slopes are the posterior
means of those given the effects (Fisher's identity).
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import roots_hermitenorm

from tallies.arrays import Floats, over_rows, spans
from tallies.design.matrices import in_single
from tallies.families import Linear
from tallies.inference.density import Need
from tallies.regression.density.blocks import joined
from tallies.regression.integrated.bundles import Bundle
from tallies.regression.parameters import Parameters, linear_predictors, loaded

BATCH_CELLS = 60_000
DIFFERENCE = 1e-5
MAX_STEPS, MAX_MOVE, SETTLED = 40, 1.5, 0.02  # the last two on the link's scale
NARROW, MISS = 10.0, 0.2  # an information, and twice a miss in sds, that more nodes cannot absorb
# Under a large sd, a group at one extreme has a cliff that only close nodes resolve. Most of a long
# rule's nodes have no weight and are dropped, so its cost grows as the root of its count.
LONG_COUNTS = (300, 600, 1200, 2500, 5000, 10_000, 20_000)

Normal = tuple[list[Floats], list[dict[int, Floats]]]
"""The mean of n, and the rows of an upper triangular root of P⁻¹; entries are (draw, group)."""


class HermiteRule(NamedTuple):
    """Nodes (column, node) and log weights for an integral over all values, divided by √(2π)."""

    nodes: Floats
    log_weights: Floats


@cache
def hermite_rule(count: int, columns: int) -> HermiteRule:
    """The product rule, without the nodes that have no weight to speak of."""
    nodes, weights = roots_hermitenorm(count)
    at = np.array(list(product(np.flatnonzero(weights > 1e-100), repeat=columns))).T
    log_weights = np.log(weights[at] / weights.sum()).sum(axis=0)
    kept = log_weights > (-90 if columns == 1 else -20)
    return HermiteRule(nodes[at][:, kept], (log_weights + (nodes[at] ** 2).sum(axis=0) / 2)[kept])


class Anchor(NamedTuple):
    """Each group's û, (column, group), and I, (column, column, group)."""

    effects: Floats
    information: Floats


class Nodes(NamedTuple):
    """Each group's log likelihood (draw, group), and its posterior on the nodes.

    Attributes:
        innovations: n for each column, (draw, node, group).
        shares: The posterior weight of each node, (draw, node, group).
    """

    value: Floats
    innovations: list[Floats]
    shares: Floats
    linear: Linear
    terms: Any


def anchored(bundle: Bundle, point: Parameters, root: Floats, start: Anchor | None) -> Anchor:
    """Newton's method for every group's mode, at one point."""
    zeros = np.zeros((len(bundle.columns), len(bundle.counts)))
    effects = (zeros if start is None else start.effects)[:, None]
    effects, information, _ = _newton(bundle, linear_predictors(point, bundle.rows), root, effects)
    return Anchor(effects[:, 0], information[:, :, 0])


def _newton(
    bundle: Bundle, linear: Linear, root: Floats, effects: Floats
) -> tuple[Floats, Floats, Normal]:
    """The modes (column, draw, group), I (column, column, draw, group), and the normal there."""
    width = len(effects)
    nudges, diagonal = DIFFERENCE * np.eye(width, 1 + width, 1), np.arange(width)
    for _ in range(MAX_STEPS):
        scores = _scores(bundle, linear, list(effects[:, :, None] + nudges[:, None, :, None]))
        scores = scores.reshape(width, len(root), 1 + width, -1).swapaxes(1, 2)
        information = (scores[:, :1] - scores[:, 1:]) / DIFFERENCE
        # Where a likelihood is not concave, the prior alone sets the scale.
        own = information[diagonal, diagonal].clip(0)
        limit = np.sqrt(own * own[:, None])
        information = ((information + information.swapaxes(0, 1)) / 2).clip(-limit, limit)
        information = np.nan_to_num(information)
        normal = _normal(information, effects, np.nan_to_num(scores[:, 0]), root)
        move = np.einsum("dij,jdg->idg", root, normal[0]) - effects
        effects = effects + move / np.maximum(np.abs(move).max(axis=0) / MAX_MOVE, 1)
        if not np.abs(move).max() > SETTLED:
            break
    return effects, information, normal


def on_nodes(
    bundle: Bundle,
    anchor: Anchor,
    rule: HermiteRule,
    top: Parameters,
    root: Floats,
    afresh: bool = False,
    rough: bool = False,
) -> Nodes:
    """`root` is F, (draw, column, column). Draws far from the anchor need their modes `afresh`."""
    if rough and bundle.family.allows_single:
        bundle, top, root = bundle.single, top.in_single(), in_single(root)
        anchor, rule = Anchor(*map(in_single, anchor)), HermiteRule(*map(in_single, rule))
    linear, draws = linear_predictors(top, bundle.rows), len(root)
    centre, upper = (
        _newton(bundle, linear, root, anchor.effects[:, None].repeat(draws, axis=1))[2]
        if afresh
        else _followed(bundle, anchor, linear, root)
    )
    innovations = [
        centre[i][:, None] + sum(each[:, None] * rule.nodes[j, :, None] for j, each in row.items())
        for i, row in enumerate(upper)
    ]
    effects = [
        sum((root[:, i, j, None, None] * innovations[j] for j in range(i)), own * innovations[i])
        for i, own in enumerate(root.diagonal(0, 1, 2).T[..., None, None])
    ]
    linear = bundle.with_effects(linear, effects)
    terms = bundle.kernel(linear)
    log = bundle.by_group(terms.value()).reshape(draws, len(rule.log_weights), -1)
    log += rule.log_weights[:, None]
    for each in innovations:
        log -= each * each / 2
    peak = np.fmax.reduce(log, axis=1, keepdims=True)
    log -= peak
    shares = np.exp(np.fmax(log, -700, out=log), out=log)
    total = shares.sum(axis=1)
    shares /= total[:, None]
    for i, row in enumerate(upper):
        total *= row[i]
    return Nodes(peak[:, 0] + np.log(total), innovations, shares, linear, terms)


def batches(bundle: Bundle, rule: HermiteRule, draws: int) -> Iterator[slice]:
    return spans(draws, BATCH_CELLS // (bundle.weights.size * len(rule.log_weights)))


def log_likelihood(
    bundle: Bundle, anchor: Anchor, rule: HermiteRule, top: Parameters, root: Floats, need: Need
) -> tuple[Any, ...]:
    """The value, the slopes in the natural vector, and those in F."""

    def of(span: slice) -> tuple[Any, ...]:
        nodes = on_nodes(bundle, anchor, rule, top[span], root[span], rough=need.rough)
        slopes = slopes_on(bundle, nodes, root[span])(None) if need.gradient else (None, None)
        return nodes.value @ bundle.counts, *slopes

    return joined(list(map(of, batches(bundle, rule, len(root)))))


def slopes_on(
    bundle: Bundle, nodes: Nodes, root: Floats
) -> Callable[[Floats | None], tuple[Floats, Floats]]:
    """The slopes in the natural vector and in F, under any further weights (draw, group)."""
    shares, slopes, draws = nodes.shares, nodes.terms.slopes(), len(root)
    shape = *shares.shape[:2], *bundle.weights.shape
    by_row = [np.einsum("dqpg,dqg->dpg", slopes[x].reshape(shape), shares) for x in bundle.weighted]
    weighted = [shares * each for each in nodes.innovations]
    squares = np.array(
        [[np.einsum("dqg,dqg->dg", a, b) for a in weighted] for b in nodes.innovations]
    )
    squares -= np.eye(len(weighted))[..., None, None]
    linear = nodes.linear if "cutpoints" in nodes.linear else None

    def total(weights: Floats | None) -> tuple[Floats, Floats]:
        def weigh(by_group: Floats) -> Floats:
            return by_group if weights is None else by_group * weights[:, None]

        pairs = zip(by_row, bundle.weighted.values(), strict=True)
        found = [over_rows(weigh(each).reshape(draws, -1), columns) for each, columns in pairs]
        if linear:
            found.append(_cutpoint_slopes(bundle, linear, weigh(shares)))
        in_all = np.vecdot(squares, bundle.counts * (1 if weights is None else weights))
        return np.hstack(found), inverse_root(root).mT @ in_all.T

    return total


def _cutpoint_slopes(bundle: Bundle, linear: Linear, shares: Floats) -> Floats:
    """A kernel sums these under fixed weights, so each draw's nodes become rows of a new one."""
    draws, nodes, _ = shares.shape
    outcome, trials, _, _, extras = bundle.observed
    tiled = bundle.observed._replace(
        outcome=np.tile(outcome, nodes),
        trials=np.tile(trials, nodes),
        extras={name: np.tile(each, nodes) for name, each in extras.items()},
    )
    found = []
    for draw in range(draws):
        own = {name: each[draw * nodes : (draw + 1) * nodes] for name, each in linear.items()}
        flat = {
            name: each[:1] if name == "cutpoints" or each.shape[1] == 1 else each.reshape(1, -1)
            for name, each in own.items()
        }
        weights = shares[draw][:, None] * bundle.in_all.reshape(bundle.weights.shape)
        kernel = bundle.family.kernel(tiled._replace(weights=weights.ravel()))
        found.append(kernel(Linear(**flat)).slopes().cutpoints[0])
    return np.array(found)


def _scores(bundle: Bundle, linear: Linear, effects: list[Floats]) -> Floats:
    """The slopes in the effects, (column, draw × node, group)."""
    slopes = bundle.kernel(bundle.with_effects(linear, effects)).slopes()
    return np.array([bundle.by_group(loaded(slopes, each), z) for each, z in bundle.columns])


def _followed(bundle: Bundle, anchor: Anchor, linear: Linear, root: Floats) -> Normal:
    """One Newton step from the anchor; and more for a narrow group that it would miss.

    A step of length m is off by about m² / 2, as likelihoods bend on the scale of the link.
    """
    effects, total = anchor.effects[:, None], np.trace(anchor.information)
    narrowness = np.sqrt(total) * (total > NARROW)
    for _ in range(MAX_STEPS):
        normal = _normal(
            anchor.information[:, :, None],
            effects,
            _scores(bundle, linear, list(effects[:, :, None])),
            root,
        )
        if not narrowness.any():
            break
        move = np.einsum("dij,jdg->idg", root, normal[0]) - effects
        length = np.abs(move).max(axis=0)
        if not (missed := length**2 * narrowness > MISS).any():
            break
        effects = effects + np.where(missed, move / np.maximum(length / MAX_MOVE * 2, 1), 0)
    return normal


def _normal(information: Floats, effects: Floats, scores: Floats, root: Floats) -> Normal:
    """From the slopes at some effects, both (column, draw, group)."""
    pull = scores + (information * effects).sum(axis=1)
    if len(pull) == 1:
        sd = root[:, 0]
        variance = 1 / (1 + sd * sd * information[0, 0])
        return [variance * sd * pull[0]], [{0: np.sqrt(variance)}]
    (a, b), (_, c) = np.einsum("dki,kldg,dlj->ijdg", root, information, root)
    first, second = np.einsum("dki,kdg->idg", root, pull)
    one, slope = 1 / (1 + a), b / (1 + a)
    other = 1 / (1 + np.maximum(c - slope * b, 0))
    later = other * (second - slope * first)
    rows = [{0: np.sqrt(one), 1: -slope * np.sqrt(other)}, {1: np.sqrt(other)}]
    return [one * first - slope * later, later], rows


def inverse_root(root: Floats) -> Floats:
    """Of lower triangular matrices of up to two columns. A singular one gives no error."""
    diagonal = root.diagonal(0, 1, 2)
    return (2 * np.eye(root.shape[1]) - root / diagonal[..., None]) / diagonal[:, None]
