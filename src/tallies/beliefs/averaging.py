"""The average of a function over a continuous distribution, by quadrature between knots."""

from collections.abc import Callable

import numpy as np

from tallies.arrays import Floats, spans
from tallies.distributions import Continuous
from tallies.special.sums import gauss_rule, log_complement, log_sum

_NODES = 8
_EDGES_AT_ONCE = 4096


def gauss_nodes(edges: Floats) -> tuple[Floats, Floats]:
    """Points and weights (..., cell, node) that integrate over the cells between rising edges."""
    nodes, weights = gauss_rule(_NODES)
    widths = np.diff(edges)[..., None]
    return edges[..., :-1, None] + widths * nodes, widths * weights


def weighted_nodes(distribution: Continuous, edges: Floats) -> tuple[Floats, Floats]:
    """Points and log probabilities (..., cell, node) that stand in for a distribution.

    Each cell gets its exact probability, so no mass is lost at a pole.
    """
    points, weights = gauss_nodes(edges)
    shares = np.log(weights) + distribution.logpdf(points)
    shares -= log_sum(shares)[..., None]
    shares[np.isnan(shares).any(axis=-1)] = -np.log(_NODES)
    return points, shares + _log_cell_masses(distribution, edges)[..., None]


def log_average(
    distribution: Continuous,
    log_function: Callable[[Floats, Floats], Floats],
    knots_of: Callable[[Floats], Floats],
    arguments: Floats,
    stride: int = 1,
) -> Floats:
    """log E f(X, argument) for each argument.

    Args:
        distribution: That of X.
        log_function: log f(x, argument), elementwise.
        knots_of: For a column of arguments, rows of the x between which f is smooth and simple.
        arguments: An array of any shape.
        stride: Above 1, a quick and rough answer from only every so many knots.
    """
    own, flat = distribution.knots, np.ravel(arguments)
    result = np.empty(flat.size)
    for span in spans(flat.size, stride * _EDGES_AT_ONCE // own.size):
        column = flat[span, None]
        extra = np.nan_to_num(knots_of(column)).clip(own[0], own[-1])
        edges = np.sort(np.hstack([extra, np.tile(own, (column.size, 1))]))
        edges = np.hstack([edges[:, :-1:stride], edges[:, -1:]])
        points, log_masses = weighted_nodes(distribution, edges)
        terms = log_masses + log_function(points, column[..., None])
        terms = np.where(terms < np.inf, terms, -np.inf)  # a node that rounds onto a pole
        result[span] = log_sum(terms.reshape(column.size, -1))
    return result.reshape(np.shape(arguments))


def _log_cell_masses(distribution: Continuous, edges: Floats) -> Floats:
    below, above = (distribution._log_probability(edges, upper) for upper in (False, True))
    from_below = below[..., 1:] < above[..., :-1]
    larger = np.where(from_below, below[..., 1:], above[..., :-1])
    smaller = np.where(from_below, below[..., :-1], above[..., 1:])
    return np.where(smaller < larger, larger + log_complement(smaller - larger), -np.inf)
