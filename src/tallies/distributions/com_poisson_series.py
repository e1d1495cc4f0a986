"""The series behind the Conway-Maxwell-Poisson distribution with a given mean μ and decay ν.

log P(y) = ν g(y) + tilt (y - μ) - norm, where g is the log mass of a Poisson of the mean μ. In this
form nothing large cancels, and `tilt` and `norm` are small and smooth: both are 0 where ν = 1.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from tallies.arrays import BLOCK_CELLS, Floats, spans
from tallies.special.patching import patched
from tallies.special.saddle import log_poisson_term
from tallies.special.sums import gauss_rule, log_sum
from tallies.special.tiles import Tiled

DROP = 38.0  # terms that are this far below the largest, in logs, add nothing
PLAIN = 200.0  # above this count, a log gamma would lose digits that the tiles need
PANEL = 16  # nodes for a stretch of counts
SETTLED = 1e-7  # Newton's steps are this short, in sds, one step before the end
MOST_STEPS = 80
FEWEST_TILED = 32


def log_poisson(y: Floats, mean: Floats, log_mean: Floats) -> Floats:
    """g, for counts that need not be whole."""
    plain = y * log_mean - mean - gammaln(y + 1)
    return patched(plain, y > PLAIN, lambda y, mean: log_poisson_term(y, mean, y - mean), y, mean)


class Solution(NamedTuple):
    """What the mean and the decay imply.

    Attributes:
        log_ratio: The log of the variance over the mean.
        level: The expectation of g(Y).
        lean: The slope of its regression on Y.
    """

    tilt: Floats
    norm: Floats
    log_ratio: Floats
    level: Floats
    lean: Floats


def solve(log_mean: Floats, log_decay: Floats) -> Solution:
    """For arrays that broadcast. Many at once come from tiles, which are good to about 1e-10."""
    shape = np.broadcast(log_mean, log_decay).shape
    x, y = (np.broadcast_to(each, shape).ravel() for each in (log_mean, log_decay))
    with np.errstate(all="ignore"):
        scaled = _TILED(x, y) if len(x) >= FEWEST_TILED else _scaled(x, y)
        return Solution(*(scaled / _units(x)).reshape(len(scaled), *shape))


def log_partial(
    order: int, lower: Any, upper: Any, mean: Floats, decay: Floats, tilt: Floats
) -> Floats:
    """log Σ k (k - 1)...(k - order + 1) exp(ν g(k) + tilt (k - μ)) from `lower` to `upper`."""
    arrays = np.broadcast_arrays(np.maximum(lower, order), upper, mean, decay, tilt)
    result, some = np.full(arrays[0].shape, -np.inf), arrays[0] <= arrays[1]
    lower, upper, mean, decay, tilt = (each[some].astype(float) for each in arrays)
    found = np.empty(len(mean))
    for at, counts, weights, _, logs in _Series(mean, np.log(mean), decay, tilt).over(lower, upper):
        logs += np.log(weights) + sum(np.log(counts - step) for step in range(order))
        found[at] = log_sum(logs)
    result[some] = found
    return result


class _Series(NamedTuple):
    """The log terms ν g(k) + tilt (k - μ), which are concave in k."""

    mean: Floats
    log_mean: Floats
    decay: Floats
    tilt: Floats

    def at(self, places: Any) -> _Series:
        return _Series(*(each[places] for each in self))

    def terms(self, counts: Floats) -> tuple[Floats, Floats]:
        """g, and the log term."""
        g = log_poisson(counts, self.mean, self.log_mean)
        return g, self.decay * g + self.tilt * (counts - self.mean)

    def over(self, lower: Any, upper: Any) -> Iterator[tuple[Any, Floats, Floats, Floats, Floats]]:
        """For some series at a time: which, the nodes and weights of their sums, and `terms`."""
        peak = np.clip(np.floor(np.exp(self.log_mean + self.tilt / self.decay)), lower, upper)
        first, last = (
            peak + side * self._reach(peak, side, room)
            for side, room in ((-1, peak - lower), (1, upper - peak))
        )
        rounded = np.ceil(2 ** (np.ceil(2 * np.log2(last - first + 1)) / 2))  # so that few differ
        lengths = np.minimum(rounded, upper - lower + 1)
        first = np.minimum(first, upper - lengths + 1)
        for length in np.unique(lengths):
            offsets, weights = _rule(length)
            members = np.flatnonzero(lengths == length)
            for span in spans(len(members), BLOCK_CELLS // len(offsets)):
                at = members[span]
                counts = first[at, None] + offsets
                yield at, counts, weights, *self.at(at[:, None]).terms(counts)

    def _reach(self, peak: Floats, side: int, room: Floats) -> Floats:
        """How far the terms matter on one side. Two beyond the peak always do, for the variance."""
        slope = self.decay * (self.log_mean - np.log(peak + (side > 0))) + self.tilt
        guess = np.fmin(DROP / np.abs(slope), np.sqrt(2 * DROP * (peak + 1) / self.decay))
        reach, floor = np.minimum(np.ceil(guess) + 2, room), self.terms(peak)[1] - DROP
        for _ in range(MOST_STEPS):
            short = (reach < room) & (self.terms(peak + side * reach)[1] > floor)
            if not short.any():
                break
            reach = np.where(short, np.minimum(np.ceil(1.5 * reach), room), reach)
        return reach


@lru_cache(maxsize=1024)
def _rule(length: float) -> tuple[Floats, Floats]:
    """Nodes and weights for a sum over 0, 1, ..., length - 1.

    Each stretch has a Gauss rule for sums. Stretches start short, since log y! bends most near 0.
    """
    start = min(length, 2.0 * PANEL)
    nodes: list[Floats] = [np.arange(start)]
    weights: list[Floats] = [np.ones(int(start))]
    while start < length:
        size = min(start, length - start, max(np.ceil(length / 6), PANEL))
        places, shares = gauss_rule(PANEL, size)
        nodes.append(start - 0.5 + size * places)
        weights.append(size * shares)
        start += size
    return np.concatenate(nodes), np.concatenate(weights)


def _moments(series: _Series) -> Floats:
    """E(Y - μ), and then all of `Solution` but the tilt."""
    result = np.empty((5, len(series.mean)))
    for at, counts, weights, g, logs in series.over(0, np.inf):
        rows, top = np.arange(len(at)), logs.argmax(axis=1)
        terms = np.exp(logs - logs[rows, top, None]) * weights
        terms[rows, top] = 0  # the others' sum keeps its digits however small it is
        others = terms.sum(axis=1) + (weights[top] - 1)
        terms[rows, top] = weights[top]
        terms /= 1 + others[:, None]
        gaps = counts - series.mean[at, None]
        miss, level = np.vecdot(terms, gaps), np.vecdot(terms, g)
        gaps -= miss[:, None]
        terms *= gaps
        variance = np.maximum(np.vecdot(terms, gaps), np.finfo(float).tiny)
        log_ratio = np.log(variance) - series.log_mean[at]
        lean = np.vecdot(terms, g - level[:, None]) / variance
        result[:, at] = miss, logs[rows, top] + np.log1p(others), log_ratio, level, lean
    return result


def _exact(log_mean: Floats, log_decay: Floats) -> Floats:
    """Newton's method on the log of the mean, within bounds on the tilt.

    Those follow by Jensen's inequality from E Y^ν = λ and E Y = λ E (Y + 1)^(1 - ν).
    """
    mean, decay = np.exp(log_mean), np.exp(log_decay)
    bound = (decay - 1) * np.log1p(1 / mean)
    low, high = np.minimum(bound, 0), np.maximum(bound, 0)
    tilt = bound * (1 + 1 / (1 + decay * mean)) / 2
    series, result = _Series(mean, log_mean, decay, tilt), np.empty((5, len(mean)))
    left, was_close = np.arange(len(mean)), np.zeros(len(mean), bool)
    for _ in range(MOST_STEPS):
        if not len(left):
            break
        result[:, left] = found = _moments(series.at(left))
        result[0, left] = now = tilt[left]
        excess, ratio = found[0] / mean[left], np.exp(found[2])
        step = np.log1p(excess) * (1 + excess) / ratio
        low[left], high[left] = np.where(excess < 0, (now, high[left]), (low[left], now))
        close = np.abs(step) * np.sqrt(1 + ratio * mean[left]) < SETTLED
        within = close | ((now - step >= low[left]) & (now - step <= high[left]))
        tilt[left] = np.where(within, now - step, (low[left] + high[left]) / 2)
        left, was_close = left[~was_close], close[~was_close]
    return result


def _units(log_mean: Floats) -> Floats:
    """Factors that give each part of a `Solution` the size at which its error matters."""
    mean = np.exp(log_mean)
    spread, rarity = np.sqrt(1 + mean), 1 + 1 / mean
    return np.array([spread, rarity, np.ones_like(mean), rarity, spread])


def _scaled(log_mean: Floats, log_decay: Floats) -> Floats:
    return _exact(log_mean, log_decay) * _units(log_mean)


_TILED = Tiled(_scaled, len(Solution._fields))
