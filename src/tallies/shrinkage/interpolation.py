"""A costly smooth function of two variables at very many points, from its values at a few."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from tallies.arrays import Floats, spans

DEGREES = (16, 28, 48)
PROBES = 200
BLOCK = 4096

type Surface = Callable[[Floats, Floats], Floats]


def interpolated(
    function: Surface, u: Floats, v: Floats, tolerance: Callable[[Floats], Floats]
) -> Floats:
    """`function(u, v)`, an array (output, point), by Chebyshev interpolation where that pays.

    Args:
        function: Smooth on the rectangle that holds the points.
        u: The points' first coordinates.
        v: Their second coordinates.
        tolerance: The error allowed at each point, given the true outputs. An interpolant is
            used only if it meets this at a sample of the points that includes the extreme ones.
    """
    degrees = [degree for degree in DEGREES if 2 * (degree**2 + PROBES) < len(u)]
    if not degrees:
        return function(u, v)
    extremes = [end(axis) for axis in (u, v, u + v, u - v) for end in (np.argmin, np.argmax)]
    probes = np.r_[extremes, np.linspace(0, len(u) - 1, PROBES).astype(int)]
    truth = function(u[probes], v[probes])
    allowed = tolerance(truth)
    (s, place_u), (t, place_v) = _standardise(u), _standardise(v)
    for degree in degrees:
        nodes = chebpts1(degree + 1)
        grid = np.meshgrid(place_u(nodes), place_v(nodes), indexing="ij")
        values = function(grid[0].ravel(), grid[1].ravel()).reshape(-1, degree + 1, degree + 1)
        if not np.isfinite(values).all():
            break
        inverse = np.linalg.inv(chebvander(nodes, degree))
        coefficients = inverse @ values @ inverse.T
        for terms in range(5, degree + 2, 2):  # the fewest that will do
            kept = coefficients[:, :terms, :terms]
            if (np.abs(_evaluate(kept, s[probes], t[probes]) - truth) <= allowed).all():
                return np.hstack([_evaluate(kept, s[at], t[at]) for at in spans(len(u), BLOCK)])
    return function(u, v)


def _standardise(x: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The values mapped onto [-1, 1], and the way back."""
    middle, half = (x.max() + x.min()) / 2, (x.max() - x.min()) / 2
    return (x - middle) / (half or 1), lambda nodes: middle + half * nodes


def _evaluate(coefficients: Floats, s: Floats, t: Floats) -> Floats:
    degree = coefficients.shape[-1] - 1
    partial = coefficients @ chebvander(t, degree).T
    return np.einsum("oip,ip->op", partial, chebvander(s, degree).T)
