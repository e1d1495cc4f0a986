"""Tails of the beta-binomial, which have no closed form.

Masses are summed from the tail's own end, so that nothing is ever subtracted. With few trials,
one table of running sums serves every count. With many, the mass is a smooth function of the
count, and a few Gauss nodes sum a whole block of counts: the work grows as log(trials).
"""

import numpy as np

from tallies.arrays import Floats, Integers, spans
from tallies.special.masses import saddle_beta_binomial
from tallies.special.sums import gauss_rule, log_running_share

_MOST_TABULATED = 30_000
_TABLE_CELLS = 1 << 15
_NODES = 16
_COUNTS_AT_ONCE = 2048


def log_beta_binomial_tail(k: Floats, n: Floats, a: Floats, b: Floats) -> Floats:
    """log P(K ≤ k), for whole k in 0..n. The upper tail is that of n - K, with a and b swapped."""
    n, a, b = np.broadcast_arrays(n, a, b)
    order = np.argsort(n, axis=None)  # so that the rows of a table have about the same length
    k, row = np.broadcast_arrays(k, np.argsort(order).reshape(n.shape))
    result = np.empty(k.shape)
    n, a, b = (parameter.reshape(-1)[order] for parameter in (n, a, b))
    counts, row = k.reshape(-1).astype(np.int64), row.reshape(-1)
    by_row = np.argsort(row, kind="stable")
    starts = np.searchsorted(row[by_row], np.arange(n.size + 1))
    first = 0
    while first < n.size:
        last = first + 1
        if n[first] <= _MOST_TABULATED:
            similar = np.searchsorted(n, min(2 * n[first] + 16, _MOST_TABULATED), side="right")
            last = min(int(similar), first + _TABLE_CELLS // int(n[first] + 16))
            table = _table(n[first:last, None], a[first:last, None], b[first:last, None])
            asked = by_row[starts[first] : starts[last]]
            result.flat[asked] = table[row[asked] - first, counts[asked]]
        else:
            asked = by_row[starts[first] : starts[last]]
            asked = asked[np.argsort(counts[asked])]
            for span in spans(asked.size, _COUNTS_AT_ONCE):
                some = asked[span]
                result.flat[some] = _blocked(counts[some], int(n[first]), a[first], b[first])
        first = last
    return result


def _table(n: Floats, a: Floats, b: Floats) -> Floats:
    """Log tails at 0, 1, 2, ... in rows, from the ratio of each mass to the one before."""
    k = np.arange(n.max())
    left = np.maximum(n - k, 0)
    ratios = left / (k + 1) * (a + k) / (b + np.maximum(left - 1, 0))
    masses = np.zeros((n.size, k.size + 1))
    np.cumsum(np.log(ratios), axis=1, out=masses[:, 1:])
    return log_running_share(masses)


def _blocked(counts: Integers, n: int, a: Floats, b: Floats) -> Floats:
    """Log tails from blocks that double in length away from the ends, the peak and the counts."""
    peak = n * (a - 1) / (a + b - 2) if min(a, b) > 1 else 0
    edges = _dyadic_edges(np.append(counts + 1, [0, int(peak), n + 1]), int(counts.max()) + 1)
    lengths = np.diff(edges)
    block, offset, weight = [], [], []
    for length in np.unique(lengths).tolist():
        nodes, weights = gauss_rule(_NODES, length)
        which = np.flatnonzero(lengths == length)
        block.append(np.repeat(which, nodes.size))
        offset.append(
            np.tile(np.arange(length) if length <= _NODES else length * nodes - 0.5, which.size)
        )
        weight.append(np.tile(length * weights, which.size))
    blocks, offsets = np.concatenate(block), np.concatenate(offset)
    start = edges[blocks]
    terms = saddle_beta_binomial(start + offsets, n - start - offsets, a, b)
    order = np.argsort(blocks, kind="stable")
    running = np.logaddexp.accumulate((terms + np.log(np.concatenate(weight)))[order])
    return np.minimum(running[np.searchsorted(start[order], counts, side="right") - 1], 0)


def _dyadic_edges(anchors: Integers, end: int) -> Integers:
    """Cut 0..end into powers of two, each block no longer than its distance from any anchor."""
    levels = np.arange(end.bit_length())[:, None, None]
    edges = ((anchors[:, None] >> levels) + np.arange(-1, 3)) << levels
    return np.unique(edges.clip(0, end))
