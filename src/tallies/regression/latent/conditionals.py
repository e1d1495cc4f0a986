"""The map from standard coordinates to the top level and the group effects, and its pullback."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.regression.latent.column import Conditional
from tallies.regression.latent.order import Order, Pair

Steps = dict[Pair, tuple[Floats, Any]]


@dataclass(frozen=True)
class Conditionals:
    """Each part of the `Order`, given those before it.

    The top level is `top_mean - small effects @ shear` plus its coordinate, whose precision is
    `top_precision`. Correlated effects are built column by column: with L a term's Cholesky
    factor and n the innovations, column k has the prior mean Σ L_kl n_l over earlier l, and the
    sd L_kk. The factor of any other term is one row, which starts with its settings.
    """

    order: Order
    columns: Mapping[Pair, Conditional]
    top_mean: Floats
    shear: Floats
    top_precision: Floats

    def forward(self, top: Floats, z: Floats, factors: Sequence[Floats]) -> tuple[Floats, Steps]:
        """The values, and each column's innovations and tape. `z` is in order, without the top."""
        order = self.order
        values = np.empty((len(top), order.size))
        steps: Steps = {}

        def build(pairs: Sequence[Pair]) -> None:
            for term, k in pairs:
                row, own = factors[term][:, k], z[:, order.without_top[term, k]]
                mean = sum(row[:, i, None] * steps[term, i][0] for i in range(k)) if k else None
                column = self.columns[term, k]
                steps[term, k] = column.forward(values, own, row[:, k : k + column.settings], mean)

        build(order.small)
        values[:, order.top] = top + self.top_mean - values[:, : order.top.start] @ self.shear
        build(order.large)
        return values, steps

    def log_density(self, steps: Steps) -> Floats:
        """The effects' prior, with the Jacobian."""
        return np.sum([self.columns[at].log_density(tape) for at, (_, tape) in steps.items()], 0)

    def pullback(
        self, slopes: Floats, factors: Sequence[Floats], steps: Steps
    ) -> tuple[Floats, Floats, list[Floats]]:
        """From slopes in the values, to those of that plus `log_density` in `forward`'s inputs."""
        order = self.order
        by_z = np.empty((len(slopes), order.coordinates - len(self.top_mean)))
        by_factor: list[Floats] = [np.zeros(factor.shape) for factor in factors]
        by_innovation: dict[Pair, Floats] = {}

        def unbuild(pairs: Sequence[Pair]) -> None:
            for term, k in reversed(pairs):
                column, tape = self.columns[term, k], steps[term, k][1]
                own, by_sd, by_mean = column.pullback(
                    tape, slopes, by_innovation.get((term, k)), k > 0
                )
                by_z[:, order.without_top[term, k]] = own
                by_factor[term][:, k, k : k + column.settings] = by_sd.reshape(len(own), -1)
                for i in range(k):
                    by_factor[term][:, k, i] = np.vecdot(by_mean, steps[term, i][0])
                    through_mean = factors[term][:, k, i, None] * by_mean
                    by_innovation[term, i] = by_innovation.get((term, i), 0) + through_mean

        unbuild(order.large)
        slopes[:, : order.top.start] -= slopes[:, order.top] @ self.shear.T
        unbuild(order.small)
        return slopes[:, order.top], by_z, by_factor
