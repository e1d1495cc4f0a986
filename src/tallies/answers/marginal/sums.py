"""A quantity's weighted sum over rows, from a few nodes where it is costly to take in each row.

Where rows differ only in η, each draw's quantity is a smooth function f of it. With f = Σ c_j T_j
in Chebyshev polynomials, Σ w f(η) = Σ c_j Σ w T_j(η), and the inner sums do not involve f.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from tallies.answers.quantity import Quantity
from tallies.arrays import Floats
from tallies.design import Rows
from tallies.families import Linear, Noise

NODES = (16, 32, 64)
FEWEST_ROWS = 4 * NODES[-1]
TOLERANCE = 1e-7  # of the sum, for the last coefficients


@dataclass(frozen=True, eq=False)
class Summed:
    """Stands in for the quantity, and gives its sums over `rows` as (draw, level)."""

    quantity: Quantity
    rows: Rows

    def mean(self, linear: Linear) -> Floats:
        return self._sums(lambda quantity, at, _: quantity.mean(at), linear, Noise([]))

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return self._sums(lambda quantity, *given: quantity.marginal_mean(*given), linear, noise)

    def _sums(
        self, take: Callable[[Quantity, Linear, Noise], Floats], linear: Linear, noise: Noise
    ) -> Floats:
        rows, quantity = self.rows, self.quantity
        if self._suits_nodes(linear, noise):
            first = quantity.on(rows[:1])

            def at(eta: Floats) -> Floats:
                same = np.zeros(eta.shape[1], np.intp)
                spread = Noise([(each, variance[:, same]) for each, variance in noise.terms])
                return np.atleast_3d(take(first, linear.at(same)._replace(mean=eta), spread))

            if (found := through_nodes(at, linear.mean, rows.weights)) is not None:
                return found
        return rows.weights @ np.atleast_3d(take(quantity.on(rows), linear, noise))

    def _suits_nodes(self, linear: Linear, noise: Noise) -> bool:
        rows, costly = self.rows, self.quantity.is_costly
        others = [each for name, each in linear.items() if name not in ("mean", "cutpoints")]
        others += [rows.trials[None], *(variance for _, variance in noise.terms)]
        return costly and len(rows) >= FEWEST_ROWS and all((x == x[:, :1]).all() for x in others)


def through_nodes(at: Callable[[Floats], Floats], eta: Floats, weights: Floats) -> Floats | None:
    """Σ weights × at(eta) over the rows of (draw, row); None if `at` is not smooth enough."""
    reach = np.ptp(eta, axis=1, keepdims=True) / 2
    middle = eta.min(axis=1, keepdims=True) + reach
    if not (np.isfinite(reach) & (reach > 0)).all():
        return None
    doubled = (eta - middle) * (2 / reach)
    before, latest, spare = doubled / 2, np.ones_like(eta), np.empty_like(eta)  # T_-1 is T_1
    moments: list[Floats] = []
    for count in NODES:
        while len(moments) < count:
            moments.append(latest @ weights)
            np.subtract(np.multiply(doubled, latest, out=spare), before, out=before)
            before, latest = latest, before
        nodes = chebpts1(count)
        series = np.linalg.inv(chebvander(nodes, count - 1)) @ at(middle + reach * nodes)
        sums = np.einsum("jd,djl->dl", moments, series)
        if (np.abs(series[:, -2:]).sum(axis=1) * weights.sum() <= TOLERANCE * np.abs(sums)).all():
            return sums
    return None
