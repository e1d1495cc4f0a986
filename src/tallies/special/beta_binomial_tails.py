"""Tails of the beta-binomial, which have no closed form.

Masses are summed from the tail's own end, so that nothing is ever subtracted. With few trials,
one table of running sums serves every count. With many, the mass is a smooth function of the
count, and a few Gauss nodes sum a whole block of counts: the work grows as log(trials).
"""

from collections.abc import Iterator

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
    if n.ndim == a.ndim == b.ndim == 0:
        counts = k.astype(np.int64).reshape(-1)
        return _tails(counts, 0 * counts, n[None], a[None], b[None]).reshape(k.shape)
    n, a, b = np.broadcast_arrays(n, a, b)
    order = np.argsort(n, axis=None)  # so that the rows of a table have about the same length
    k, row = np.broadcast_arrays(k, np.argsort(order).reshape(n.shape))
    n, a, b = (parameter.reshape(-1)[order] for parameter in (n, a, b))
    counts, row = k.reshape(-1).astype(np.int64), row.reshape(-1)
    by_row = np.argsort(row, kind="stable")
    starts = np.searchsorted(row[by_row], np.arange(n.size + 1))
    result = np.empty(counts.size)
    for rows in _similar_rows(n):
        asked = by_row[starts[rows.start] : starts[rows.stop]]
        result[asked] = _tails(counts[asked], row[asked] - rows.start, n[rows], a[rows], b[rows])
    return result.reshape(k.shape)


def _similar_rows(n: Floats) -> Iterator[slice]:
    """Runs of the sorted trials that fit in one table, or single rows that are too long for any."""
    first = 0
    while first < n.size:
        similar = int(np.searchsorted(n, min(2 * n[first] + 16, _MOST_TABULATED), side="right"))
        last = max(first + 1, min(similar, first + _TABLE_CELLS // int(n[first] + 16)))
        yield slice(first, last)
        first = last


def _tails(counts: Integers, row: Integers, n: Floats, a: Floats, b: Floats) -> Floats:
    """The log tail at each count, for the parameters in its row."""
    if n[-1] > _MOST_TABULATED:
        distinct, place = np.unique(counts, return_inverse=True)
        tails = np.empty(distinct.size)
        for span in spans(distinct.size, _COUNTS_AT_ONCE):
            tails[span] = _blocked(distinct[span], int(n[0]), a[0], b[0])
        return tails[place]
    ratios = _ratios(n[:1] if n[0] == n[-1] else n, a, b)
    masses = ratios.cumprod(axis=1)
    totals = masses.sum(axis=1)
    if not (totals < np.inf).all():
        return log_running_share(np.log(ratios).cumsum(axis=1))[row, counts]
    if counts.size > n.size:
        below = masses.cumsum(axis=1)[row, counts]
    else:  # one plain sum for each row is quicker than running sums
        starts = row * masses.shape[1]
        below = np.add.reduceat(masses.ravel(), np.ravel([starts, starts + counts + 1], "F"))[::2]
    return np.minimum(np.log(below / totals[row]), 0)


def _ratios(n: Floats, a: Floats, b: Floats) -> Floats:
    """Each mass divided by the one before, for the counts 0, 1, 2, ... in rows."""
    k = np.arange(n[-1] + 2)
    failures = n[:, None] - k
    ratios = (a[:, None] + (k - 1)) / (b[:, None] + np.maximum(failures, 0))
    ratios *= np.maximum(failures + 1, 0) / k
    ratios[:, 0] = 1
    return ratios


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
