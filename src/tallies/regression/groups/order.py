"""The order in which parameters are conditioned on each other."""

from collections.abc import Sequence

from tallies.arrays import Floats
from tallies.design import GroupTerm

FEW_GROUPS = 64
SEVERAL_GROUPS = 256
DENSE_CELLS = 2_000_000


class Order:
    """Places in one vector of values: small terms, the top level, then large terms by size.

    The small terms and the top level are the *core*, whose information is held as a dense matrix.

    Attributes:
        terms: The terms' numbers, in this order.
        spans: For each term, the place of each of its columns.
        small, large: (term, column) pairs, in this order.
    """

    def __init__(self, terms: Sequence[GroupTerm], top_size: int) -> None:
        groups = [len(term.labels) for term in terms]
        widths = [len(term.columns.names) for term in terms]
        effects = sum(count * width for count, width in zip(groups, widths, strict=True))
        # A term beside a larger one gains from being dense, while that costs little.
        limit = max(FEW_GROUPS, min(SEVERAL_GROUPS, max(groups) - 1, DENSE_CELLS // effects))
        self.terms = sorted(range(len(terms)), key=groups.__getitem__)
        pairs = [(term, column) for term in self.terms for column in range(widths[term])]
        self.small = [pair for pair in pairs if groups[pair[0]] <= limit]
        self.large = pairs[len(self.small) :]

        start = sum(groups[term] for term, _ in self.small)
        self.top = slice(start, start + top_size)
        self.size = effects + top_size
        self.spans: list[list[slice]] = [[] for _ in terms]
        for start, part in [(0, self.small), (self.top.stop, self.large)]:
            for term, _ in part:
                self.spans[term].append(slice(start, start := start + groups[term]))

    def effects(self, values: Floats) -> tuple[Floats, ...]:
        """Views (draw, column, group) of each term's effects."""
        return tuple(
            values[:, spans[0].start : spans[-1].stop].reshape(len(values), len(spans), -1)
            for spans in self.spans
        )

    def fill(self, values: Floats, top: Floats, by_column: Sequence[Floats]) -> Floats:
        """Write the top level, and the columns in the formula's order, into `values`."""
        values[..., self.top] = top
        spans = (span for term in self.spans for span in term)
        for span, column in zip(spans, by_column, strict=True):
            values[..., span] = column
        return values
