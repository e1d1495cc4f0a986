"""The map from standard coordinates to the top level and the group effects, and its pullback."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from tallies.arrays import Floats
from tallies.regression.latent.column import Conditional
from tallies.regression.latent.order import Order


class Stage(Protocol):
    """The values of one term, or of one factor's terms, given those before them."""

    def forward(self, values: Floats, z: Floats, factors: Sequence[Floats]) -> Any:
        """Write them into `values`, and return a tape."""

    def log_density(self, tape: Any) -> Floats:
        """Their prior, with the Jacobian."""

    def pullback(self, tape: Any, slopes: Floats, by_factors: list[Floats]) -> Floats:
        """The slopes in z. Those in its factors are set, and those in earlier values added."""


@dataclass(frozen=True)
class ColumnByColumn:
    """A `Stage` for one term.

    With L its Cholesky factor and n the innovations, column k has the prior mean Σ L_kl n_l over
    earlier l, and the sd L_kk. The factor of any term but a group term is one row, which starts
    with its settings.
    """

    term: int
    columns: Sequence[Conditional]

    def forward(self, values: Floats, z: Floats, factors: Sequence[Floats]) -> Any:
        factor, size = factors[self.term], z.shape[1] // len(self.columns)
        steps: list[tuple[Floats, Any]] = []
        for k, column in enumerate(self.columns):
            row, own = factor[:, k], z[:, k * size : (k + 1) * size]
            mean = sum(row[:, i, None] * steps[i][0] for i in range(k)) if k else None
            steps.append(column.forward(values, own, row[:, k : k + column.settings], mean))
        return factor, steps

    def log_density(self, tape: Any) -> Floats:
        pairs = zip(self.columns, tape[1], strict=True)
        return np.sum([column.log_density(own) for column, (_, own) in pairs], axis=0)

    def pullback(self, tape: Any, slopes: Floats, by_factors: list[Floats]) -> Floats:
        factor, steps = tape
        by_factor = by_factors[self.term] = np.zeros(factor.shape)
        by_z, by_innovation = [], dict[int, Floats]()
        for k, column in reversed(list(enumerate(self.columns))):
            own, by_sd, by_mean = column.pullback(steps[k][1], slopes, by_innovation.get(k), k > 0)
            by_z.append(own)
            by_factor[:, k, k : k + column.settings] = by_sd.reshape(len(own), -1)
            for i in range(k):
                by_factor[:, k, i] = np.vecdot(by_mean, steps[i][0])
                by_innovation[i] = by_innovation.get(i, 0) + factor[:, k, i, None] * by_mean
        return np.hstack(by_z[::-1]) if len(by_z) > 1 else by_z[0]


@dataclass(frozen=True)
class Conditionals:
    """Each part of the `Order`, given those before it.

    The top level is `top_mean - small effects @ shear` plus its coordinate, whose precision is
    `top_precision`.

    Attributes:
        small, large: The stages before the top level and after it, each with its place in z.
    """

    order: Order
    small: Sequence[tuple[Stage, slice]]
    large: Sequence[tuple[Stage, slice]]
    top_mean: Floats
    shear: Floats
    top_precision: Floats

    def forward(
        self, top: Floats, z: Floats, factors: Sequence[Floats]
    ) -> tuple[Floats, list[Any]]:
        """The values, and each stage's tape. `z` is in order, without the top."""
        at, values = self.order.top, np.empty((len(top), self.order.size))
        tapes = [stage.forward(values, z[:, own], factors) for stage, own in self.small]
        values[:, at] = top + self.top_mean - values[:, : at.start] @ self.shear
        tapes += [stage.forward(values, z[:, own], factors) for stage, own in self.large]
        return values, tapes

    def log_density(self, tapes: list[Any]) -> Floats:
        """The effects' prior, with the Jacobian."""
        pairs = zip((*self.small, *self.large), tapes, strict=True)
        return np.sum([stage.log_density(tape) for (stage, _), tape in pairs], axis=0)

    def pullback(
        self, slopes: Floats, factors: Sequence[Floats], tapes: list[Any]
    ) -> tuple[Floats, list[Floats], list[Floats]]:
        """From slopes in the values, to those of that plus `log_density` in `forward`'s inputs.

        Those in z come stage by stage. The tapes are used up.
        """
        at, by_factors = self.order.top, list(factors)
        by_z = [stage.pullback(tapes.pop(), slopes, by_factors) for stage, _ in self.large[::-1]]
        slopes[:, : at.start] -= slopes[:, at] @ self.shear.T
        by_z += [stage.pullback(tapes.pop(), slopes, by_factors) for stage, _ in self.small[::-1]]
        return slopes[:, at], by_z[::-1], by_factors
