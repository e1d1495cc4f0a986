"""How each structure of prior takes part in the chain of conditionals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.regression.latent.column import Conditional, Coupling, GroupColumn
from tallies.regression.latent.dilution import Dilution


class Part:
    """One column of values at the estimate. Here they are independent and standard, a priori.

    Attributes:
        run: How many neighbouring values tend to move together.
        cells: Those of a dense matrix that every batch of points is multiplied by.
        dilution: How an extra spread changes its information, if it is not independent.
    """

    run = 1
    cells = 0
    dilution: Dilution | None = None
    is_independent = True

    def degrees(self, entries: int) -> Floats:
        """The power of the values' unit in each entry of a row of its term's factor."""
        return np.ones(entries)

    def nearest(self, values: Floats) -> Floats:
        """The nearest values that the prior allows."""
        return values

    def resist(self, vectors: Floats) -> Floats:
        """The prior's precision times (value, vector)."""
        return vectors

    def inform(self, information: Floats) -> None:
        """Take on the likelihood's precision for each value."""
        self.information = information

    def solve(self, vectors: Floats) -> Floats:
        """The covariance under prior and likelihood, times (value, vector)."""
        return vectors / (self.information[:, None] + 1)

    def conditional(
        self, span: slice, score: Floats, couplings: Sequence[Coupling], slack: Any
    ) -> Conditional:
        return GroupColumn(span, self.information, score, couplings, None, slack)


class Determined(Part):
    """Values that follow from their hyperparameters. All else is conditioned on them."""

    is_independent = False

    def __init__(self, settings: Floats) -> None:
        self._settings = settings

    def nearest(self, values: Floats) -> Floats:
        return self._settings

    def resist(self, vectors: Floats) -> Floats:
        return np.zeros_like(vectors)


@dataclass(frozen=True)
class Copied:
    """The `Conditional` of determined values. It has no coordinates."""

    span: slice

    @property
    def settings(self) -> int:
        return self.span.stop - self.span.start

    def forward(self, values: Floats, z: Floats, settings: Floats, mean: Any) -> tuple[Floats, Any]:
        values[:, self.span] = settings
        return settings, z

    def log_density(self, tape: Floats) -> Floats:
        return np.zeros(len(tape))

    def pullback(
        self, tape: Floats, slopes: Floats, by_innovation: Any, with_mean: bool
    ) -> tuple[Floats, Floats, Any]:
        return tape, slopes[:, self.span], None
