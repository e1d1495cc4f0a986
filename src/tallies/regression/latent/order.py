"""The order in which parameters are conditioned on each other."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats, times
from tallies.design import GroupTerm

FEW_GROUPS = 64
SEVERAL_GROUPS = 256
DENSE_CELLS = 2_000_000

Pair = tuple[int, int]  # a term, and one of its columns


class Order:
    """Places in one vector of values: small terms, the top level, then large terms by size.

    The small terms and the top level are the *core*, whose information is held as a dense matrix.

    A term's effects are its basis times its values. The basis is a root of the estimated
    covariance, so that, near the estimate, the values are a priori standard and independent.

    Attributes:
        small, large: The columns, in this order.
        spans: For each term, the place of each of its columns.
        without_top: The same places in a vector that leaves out the top level.
        scales: About how much each value moves a linear predictor.
    """

    def __init__(self, terms: Sequence[GroupTerm], bases: Sequence[Floats], top_size: int) -> None:
        self.bases = bases
        groups = [len(term.labels) for term in terms]
        widths = [len(term.columns.names) for term in terms]
        effects = sum(count * width for count, width in zip(groups, widths, strict=True))
        # A term beside a larger one gains from being dense, while that costs little.
        limit = max(FEW_GROUPS, min(SEVERAL_GROUPS, max(groups) - 1, DENSE_CELLS // effects))
        by_size = sorted(range(len(terms)), key=groups.__getitem__)
        pairs = [(term, column) for term in by_size for column in range(widths[term])]
        self.small = [pair for pair in pairs if groups[pair[0]] <= limit]
        self.large = pairs[len(self.small) :]

        start = sum(groups[term] for term, _ in self.small)
        self.top = slice(start, start + top_size)
        self.size = effects + top_size
        self.spans: list[list[slice]] = [[] for _ in terms]
        self.without_top: dict[Pair, slice] = {}
        self.scales = np.ones(self.size)
        start = 0
        for position, (term, column) in enumerate(pairs):
            skip = top_size if position >= len(self.small) else 0
            self.without_top[term, column] = slice(start, start + groups[term])
            self.spans[term].append(slice(start + skip, start + skip + groups[term]))
            self.scales[self.spans[term][column]] = np.linalg.norm(bases[term][:, column])
            start += groups[term]
        self._terms = [slice(spans[0].start, spans[-1].stop) for spans in self.spans]

    def effects(self, values: Floats) -> tuple[Floats, ...]:
        """Each term's effects, (draw, column, group)."""
        return tuple(
            times(basis, values[:, span].reshape(len(values), len(basis), -1))
            for basis, span in zip(self.bases, self._terms, strict=True)
        )

    def values(self, top: Floats, effects: Sequence[Floats]) -> Floats:
        """The inverse of `effects`, for one draw."""
        values = np.empty(self.size)
        values[self.top] = top
        for basis, span, term in zip(self.bases, self._terms, effects, strict=True):
            values[span] = np.linalg.solve(basis, term).ravel()
        return values

    def slopes(self, by_top: Floats, by_column: Sequence[Floats]) -> Floats:
        """Slopes in the values, from those in each column of effects, in the formula's order."""
        slopes, columns = np.empty((len(by_top), self.size)), iter(by_column)
        slopes[:, self.top] = by_top
        for basis, span in zip(self.bases, self._terms, strict=True):
            own = [next(columns) for _ in basis]
            by_effect = np.stack(own, axis=1) if len(own) > 1 else own[0]
            slopes[:, span] = times(basis.T, by_effect).reshape(len(slopes), -1)
        return slopes
