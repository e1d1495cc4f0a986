"""The counts that one arm may have at one look, and a few of them that stand for all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.sparse import csr_array

from tallies.arrays import Floats, Integers
from tallies.beliefs.observations import Tally
from tallies.special.operators import sparse_rows

EVERY_COUNT = 200  # up to this many counts, each is a node and the recursion is exact
NODES_PER_SD = 2.0  # beyond, nodes lie this close, in sds of what one look adds
STENCIL = 8  # the nodes through which the polynomial between two of them passes
_REACH = 6.5  # sds beyond which a count's probability is neglected


def likely_counts(kind: type[Tally], size: float, rates: tuple[float, float]) -> tuple[int, int]:
    """Counts outside these have a chance below 1e-9 at any of the rates (Bernstein's bound)."""
    mean = size * np.array(rates)
    slack = _REACH**2 / 6
    reach = slack + np.sqrt(slack**2 + _REACH**2 * mean * (1 - np.array(rates) / kind.support[1]))
    return int(max(mean[0] - reach[0], 0)), int(min(mean[1] + reach[1] + 1, size * kind.support[1]))


@dataclass(frozen=True, eq=False)
class Lattice:
    """Nodes among the counts from `first` to `last`, after `size` trials of which `added` are new.

    Whatever the recursion sums is smooth on the scale of what one look adds, so a sum over all
    counts is a weighted sum over the nodes.
    """

    kind: type[Tally]
    size: float
    added: float
    first: int
    last: int

    @cached_property
    def nodes(self) -> Integers:
        if self.last - self.first < EVERY_COUNT:
            return np.arange(self.first, self.last + 1)
        counts = np.arange(self.first, self.last + 1)
        strides = np.maximum(self._sd(counts) / NODES_PER_SD, 1).astype(int)
        chosen, at = [], 0
        while at < counts.size:
            chosen.append(at)
            at += strides.item(at)
        return counts[chosen]

    @cached_property
    def weights(self) -> Floats:
        """How many counts each node stands for."""
        return self._interpolation.sum(axis=0)

    def from_earlier(self, earlier: Lattice) -> csr_array:
        """P(the count at the earlier look | the count now), (node, earlier node), at any rate."""
        expected = self.nodes * (earlier.size / self.size)
        reach = _REACH * self._sd(self.nodes) + _REACH
        start, end = np.searchsorted(earlier.nodes, [expected - reach, expected + reach])
        width = min(int((end - start).max()) + 1, earlier.nodes.size)
        columns = start.clip(max=earlier.nodes.size - width)[:, None] + np.arange(width)
        rate = (self.first + self.last + 1) / (2 * self.size + 2 / self.kind.support[1])
        gains = self.nodes[:, None] - earlier.nodes[columns]
        logs = self.kind.sampling(earlier.size, rate).logpmf(earlier.nodes)[columns]
        logs += self.kind.sampling(self.size - earlier.size, rate).logpmf(gains)
        chances = np.exp(logs - logs.max(axis=1, keepdims=True).clip(-1e300))
        chances *= earlier.weights[columns]
        totals = chances.sum(axis=1, keepdims=True)
        return sparse_rows(chances / np.where(totals, totals, 1), columns, earlier.nodes.size)

    def share_below(self, other: Lattice, limits: Integers) -> Floats:
        """The share of each pair of nodes' weight in which the other arm is below its limit.

        `limits` has one for each of this arm's counts.
        """
        rows = limits.clip(other.first, other._end + 1)[: self._end - self.first + 1] - other.first
        shares, columns = other._running_shares
        shares, columns = shares[rows], columns[rows]
        own, count = self._interpolation.T.tocsr(), other.nodes.size
        partly = (own @ sparse_rows(shares, columns, count)).toarray()
        stencils = (own @ sparse_rows(np.ones((rows.size, 1)), columns[:, :1], count)).toarray()
        partly += self.weights[:, None] - stencils.cumsum(axis=1)  # the nodes before the stencil
        return partly / self.weights[:, None]

    @property
    def _end(self) -> int:
        return int(self.nodes[-1])

    def _sd(self, counts: Integers) -> Floats:
        rate = counts / self.size
        return np.sqrt(self.added * rate * (1 - rate / self.kind.support[1]))

    @cached_property
    def _stencils(self) -> tuple[Floats, Integers]:
        """Lagrange's weights for each count, and the nodes that they belong to."""
        nodes, counts = self.nodes, np.arange(self.first, self._end + 1)
        if nodes.size == counts.size:
            return np.ones((counts.size, 1)), np.arange(counts.size)[:, None]
        gaps = np.arange(nodes.size)
        half = np.minimum(np.minimum(gaps + 1, nodes.size - 1 - gaps), STENCIL // 2).clip(1)
        around = (gaps - STENCIL // 2 + 1).clip(0, nodes.size - STENCIL) + np.arange(STENCIL)[
            :, None
        ]
        # Near the ends the stencil narrows to stay centred, which keeps every weight positive.
        used = (around > gaps - half) & (around <= gaps + half)
        lengths = np.diff(nodes, append=nodes[-1] + 1)
        pairs = used & used[:, None] & ~np.eye(STENCIL, dtype=bool)[..., None]
        scales = used / np.where(pairs, nodes[around][:, None] - nodes[around], 1.0).prod(axis=1)
        offsets = counts - np.repeat(nodes[around].astype(float), lengths, axis=1)
        offsets[offsets == 0] = 1e-30
        offsets[~np.repeat(used, lengths, axis=1)] = 1
        weights = np.repeat(scales, lengths, axis=1) * offsets.prod(axis=0) / offsets
        return weights.T, np.repeat(around.T, lengths, axis=0)

    @cached_property
    def _interpolation(self) -> csr_array:
        return sparse_rows(*self._stencils, self.nodes.size)

    @cached_property
    def _running_shares(self) -> tuple[Floats, Integers]:
        """For each count and one more, the share of its stencil's weights at smaller counts."""
        by_node = self._interpolation.tocsc()
        before = by_node.data.cumsum() - by_node.data
        lengths = np.diff(by_node.indptr)
        before -= np.repeat(before[by_node.indptr[:-1]], lengths)
        by_node.data = before / np.repeat(self.weights, lengths)
        _, columns = self._stencils
        shares = by_node.tocsr().data.reshape(columns.shape)
        return np.vstack([shares, np.ones(columns.shape[1])]), np.vstack([columns, columns[-1]])
