"""R-hat and effective sample sizes, for many quantities at once.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). All
functions take (quantity, chain, draw).
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtri, ndtri

from tallies.arrays import Floats, Singles, spans

MAX_RHAT = 1.01
TAIL = 0.05
LARGEST = 1e300
BATCH_CELLS = 200_000


class Diagnostics(NamedTuple):
    """Bulk ESS, tail ESS and rank-normalised R-hat of each quantity."""

    bulk: Floats
    tail: Floats
    rhat: Floats

    def shortfall(self, ess: float) -> Floats:
        """How many times the present draws each quantity needs; at most 1 when it has enough."""
        needs = np.maximum(ess / np.minimum(self.bulk, self.tail), (self.rhat - 1) / (MAX_RHAT - 1))
        return np.where(np.isnan(needs), np.inf, needs)


def diagnose(draws: Floats) -> Diagnostics:
    """The diagnostics of each quantity. They are NaN for one that never moves."""
    draws = draws[..., : draws.shape[-1] // 2 * 2]  # each chain is split in two
    size = draws[0].size
    lower = ndtri((np.arange(2, size + 2) / 2 - 3 / 8) / (size + 1 / 4))
    scores = np.concatenate([lower, -lower[-2::-1]], dtype=np.float32)  # by half rank
    with np.errstate(invalid="ignore", divide="ignore"):
        parts = [_diagnose(draws[span], scores) for span in spans(len(draws), BATCH_CELLS // size)]
    return Diagnostics(*np.concatenate(parts, axis=1))


def _diagnose(draws: Floats, scores: Singles) -> Floats:
    count, chains, _ = draws.shape
    flat = draws.reshape(count, -1)
    ordered, bulk = _normal_scores(flat, scores)
    lower, median, upper = sorted_quantiles(ordered, (TAIL, 0.5, 1 - TAIL))[..., None]
    _, folded = _normal_scores(np.abs(flat - median), scores)
    series = np.array([flat <= lower, flat <= upper, bulk, folded]).reshape(
        4, count, 2 * chains, -1
    )
    sizes = _effective_size(series[:3])
    return np.array([sizes[2], sizes[:2].min(axis=0), _rhat(series[2:]).max(axis=0)])


def sorted_quantiles(ordered: Floats, probabilities: tuple[float, ...]) -> Floats:
    """Linearly interpolated quantiles along a sorted last axis, as (probability, ...)."""
    last = ordered.shape[-1] - 1
    quantiles = []
    for probability in probabilities:
        below, part = divmod(probability * last, 1)
        low, high = ordered[..., int(below)], ordered[..., min(int(below) + 1, last)]
        quantiles.append(np.where(low == high, low, (1 - part) * low + part * high))
    return np.array(quantiles)


def _normal_scores(flat: Floats, scores: Singles) -> tuple[Floats, Singles]:
    """Each row sorted, and each draw's normal score, with ties at their mean rank.

    Each draw's place rides in its last bits, since sorting is several times as quick as `argsort`.
    """
    count, size = flat.shape
    mask = (1 << size.bit_length()) - 1
    keys = np.fmin(flat, LARGEST).clip(-LARGEST).view(np.int64) & ~mask | np.arange(size)
    keys.view(float).sort(axis=1)
    order, cut = (keys & mask) + size * np.arange(count)[:, None], (keys & ~mask).ravel()
    changes = np.ones(count * size + 1, dtype=bool)
    np.not_equal(cut[1:], cut[:-1], out=changes[1:-1])
    changes[::size] = True
    result = np.empty(count * size, np.float32)
    if changes.all():
        result[order] = scores[::2]
    else:
        edges = np.flatnonzero(changes)
        by_run = np.resize(np.append(scores[:1], scores), 2 * size * count)[edges[1:] + edges[:-1]]
        result[order.ravel()] = by_run.repeat(edges[1:] - edges[:-1])
    return flat.take(order), result.reshape(count, size)


def _rhat(halves: Floats) -> Floats:
    length = halves.shape[-1]
    centred = halves - (means := halves.mean(axis=-1))[..., None]
    within = np.vecdot(centred, centred).mean(axis=-1) / (length - 1)
    return np.sqrt(means.var(axis=-1, ddof=1) / within + (length - 1) / length)


def _effective_size(halves: Floats) -> Floats:
    """Geyer's initial monotone sequence, over autocorrelations pooled across chains."""
    *leading, chains, length = halves.shape
    halves = halves.reshape(-1, chains, length)
    means = halves.mean(axis=-1, keepdims=True)
    centred = halves - means
    between = means.var(axis=-2, ddof=1)
    all_lags = 2 * ((length - 1) // 2)
    correlation = np.zeros((len(halves), 0))
    open_: Any = np.ones(len(halves), bool)  # whose correlations have not yet died out
    # Well-mixed chains need only the first lags, which are cheaper one by one than by FFT.
    for lags in (min(8, all_lags), min(24, all_lags), all_lags):
        covariance = _autocovariance(centred if open_.all() else centred[open_], lags)
        within = covariance[:, :1] * length / (length - 1)
        earlier, correlation = correlation, np.zeros((len(halves), lags))
        correlation[:, : earlier.shape[1]] = earlier
        correlation[open_] = 1 - (within - covariance) / (covariance[:, :1] + between[open_])
        correlation[:, 0] = 1
        pairs = correlation[:, ::2] + correlation[:, 1::2]
        if not (open_ := (pairs > 0).all(axis=-1)).any():
            break
    positive = np.logical_and.accumulate(pairs > 0, axis=-1)
    positive[..., -1] = False
    after = np.take_along_axis(correlation, 2 * positive.sum(axis=-1, keepdims=True), axis=-1)
    monotone = np.minimum.accumulate(pairs, axis=-1)
    time = 2 * (monotone * positive).sum(axis=-1) - 1 + np.maximum(after[..., 0], 0)
    return (chains * length / np.maximum(time, 1 / np.log10(chains * length))).reshape(leading)


def _autocovariance(centred: Floats, lags: int) -> Floats:
    *leading, chains, length = centred.shape
    if lags > 24:
        padded = 1 << (2 * length - 1).bit_length()
        spectrum = np.fft.rfft(centred, padded)
        power = (spectrum.real**2 + spectrum.imag**2).mean(axis=-2)
        return np.fft.irfft(power, padded)[..., :lags] / length
    spaced = np.zeros((*leading, chains, length + lags), centred.dtype)  # zeros part the chains
    spaced[..., :length] = centred
    joined = spaced.reshape(*leading, -1)
    shifted = np.lib.stride_tricks.sliding_window_view(joined, joined.shape[-1] - lags + 1, axis=-1)
    return np.vecdot(shifted, shifted[..., :1, :]) / (chains * length)


def local_shortfall(draws: Singles, ess: float) -> float:
    """`Diagnostics.shortfall` for the worst of very many quantities, as (chain, draw, quantity).

    Split R-hat alone is used. Its threshold is what quantities with an effective size of `ess`
    would, all together, pass 99 times in 100.
    """
    chains, length, count = draws.shape
    halves = draws[:, : length - length % 2].reshape(2 * chains, -1, count)
    worst = np.max(
        [
            _rhat(part[np.ptp(part, axis=(1, 2)) != 0]).max(initial=1)  # constants agree
            for span in spans(count, 10 * BATCH_CELLS // (chains * length))
            for part in [halves[..., span].transpose(2, 0, 1)]
        ]
    )
    freedom = 2 * chains - 1
    allowed = chdtri(freedom, 0.01 / count) / freedom * 2 * chains / ess
    return float((worst**2 - 1) / allowed) if np.isfinite(worst) else np.inf
