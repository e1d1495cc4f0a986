"""Tables of outcomes simulated from a fit, at a cost that does not grow with the weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tallies.answers.observations import pool
from tallies.arrays import Floats, Integers, spans
from tallies.design import Rows
from tallies.errors import InputError
from tallies.families import Linear
from tallies.regression.parameters import Parameters, linear_predictors
from tallies.regression.record import Fitted

BLOCK_CELLS, BLOCK_ROWS = 2**15, 2**13
# Simulating one outcome is this many times cheaper than a probability and a multinomial count.
LISTING_COST = 4
MAX_ADDED_ENTRIES = 10**8


class Batch(NamedTuple):
    """Part of a table for each of some draws: how often which outcome occurs in which row.

    `outcome` and `times` broadcast to (draw, row).
    """

    draws: slice
    rows: Rows
    linear: Linear
    outcome: Floats
    times: Floats


def observed_batches(fit: Fitted, parameters: Parameters) -> Iterator[tuple[slice, Batch]]:
    """The observed table, beside each draw's linear predictors, and which rows each batch has."""
    for span in spans(len(fit.design.rows), BLOCK_ROWS):
        rows = fit.design.rows[span]
        for draws, linear in _linear_batches(parameters, rows):
            yield span, Batch(draws, rows, linear, rows.outcome[None], rows.weights[None])


def as_observed(fit: Fitted, parameters: Parameters) -> Iterator[Batch]:
    return (batch for _, batch in observed_batches(fit, parameters))


@dataclass(frozen=True, eq=False)
class Replication:
    """A plan for simulating the table again.

    Rows with the same predictors are pooled. A pooled row of small weight is simulated as that
    many rows. One of large weight has its possible outcomes listed, and multinomial counts of them.

    Attributes:
        rows: The pooled rows.
        entries: How many entries of a simulated table each takes.
        listed: Whether those are its possible outcomes.
    """

    fit: Fitted
    rows: Rows
    entries: Integers
    listed: np.ndarray

    @classmethod
    def of(cls, fit: Fitted) -> Replication:
        rows, _ = pool(fit.design.rows)
        possible = np.full(len(rows), np.inf)
        heavy = np.flatnonzero(rows.weights > 2 * LISTING_COST)
        for span in spans(len(heavy), BLOCK_ROWS):
            possible[heavy[span]] = _possible_outcomes(fit, rows[heavy[span]])
        listed = LISTING_COST * possible < rows.weights
        entries = np.where(listed, possible, np.ceil(rows.weights))
        if entries.sum() > len(fit.design.position) + MAX_ADDED_ENTRIES:
            raise InputError(
                f"With weights and outcomes both this large, one simulated table would have "
                f"{entries.sum():,.0f} entries; the limit is {MAX_ADDED_ENTRIES:,}. Check a fit "
                "to a sample of the observations."
            )
        return cls(fit, rows, entries.astype(np.intp), listed)

    @property
    def cost(self) -> int:
        """The work of one table, in simulated outcomes."""
        return int(self.entries.sum() + (LISTING_COST - 1) * self.entries[self.listed].sum())

    def batches(self, parameters: Parameters, rng: np.random.Generator) -> Iterator[Batch]:
        """One simulated table for each draw."""
        family = self.fit.family
        ends = np.cumsum(np.where(self.listed, 0, self.entries))
        for span in spans(ends[-1], BLOCK_ROWS):
            rows = self.rows[np.searchsorted(ends, np.arange(span.start, span.stop), "right")]
            for draws, linear in _linear_batches(parameters, rows):
                outcome = family.simulate(linear, rows.trials, rng)
                yield Batch(draws, rows, linear, outcome, np.ones((1, len(rows))))

        for width in np.unique(self.entries[self.listed]):
            members = np.flatnonzero(self.listed & (self.entries == width))
            for span in spans(len(members), BLOCK_ROWS // width):
                rows = self.rows[members[span].repeat(width)]
                outcome = np.arange(len(rows), dtype=float) % width
                totals = np.ceil(rows.weights[::width]).astype(np.int64)
                for draws, linear in _linear_batches(parameters, rows):
                    mass = np.exp(family.log_mass(linear, outcome, rows.trials))
                    mass = mass.reshape(len(mass), -1, width)
                    counts = rng.multinomial(totals, mass / mass.sum(axis=-1, keepdims=True))
                    times = counts.reshape(len(mass), -1).astype(float)
                    yield Batch(draws, rows, linear, outcome[None], times)


def _linear_batches(parameters: Parameters, rows: Rows) -> Iterator[tuple[slice, Linear]]:
    for draws in spans(len(parameters), BLOCK_CELLS // len(rows)):
        yield draws, linear_predictors(parameters[draws], rows)


def _possible_outcomes(fit: Fitted, rows: Rows) -> Floats | float:
    def distribution() -> Any:
        linear = linear_predictors(fit.parameters[:: len(fit.parameters) // 20], rows)
        return fit.family.uninflated.distribution(linear, rows.trials)  # zeros reach nowhere

    return fit.design.recipe.support.possible(rows.trials, distribution)
