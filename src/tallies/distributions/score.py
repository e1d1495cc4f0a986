"""The average score of categories whose shares are Dirichlet, such as mean stars or NPS.

Σ scoreᵢ shareᵢ exceeds x when Σ (scoreᵢ - x) Gᵢ is positive, for independent gammas Gᵢ. That sum's
moment generating function is inverted along a contour through its saddle point.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit

from tallies.arrays import Floats
from tallies.distributions import display
from tallies.distributions.base import quietly
from tallies.distributions.continuous import Continuous
from tallies.errors import InputError
from tallies.special.hermite import RisingSpline
from tallies.special.roots import first_float
from tallies.special.sums import log_complement

_STEP, _BLOCK, _MOST_BLOCKS = 1 / 7, 28, 80  # of the trapezoid rule along the contour
_BENDS = np.array([-0.5, 0, 0.5])[:, None, None]  # the contours tried; the least wavy is kept
_REACH = np.array([0.31, 0.93, 2.1, 4.3, 7.9, 13, 21, 33, 60, 110, 200])  # in sds, and in logits
_LIGHTEST, _HEAVIEST = 0.1, 1e10  # beyond, floats cannot resolve the distribution
_TOLERANCE = 2e-8  # of a probability


class Score(Continuous):
    """The distribution of Σ scoresᵢ × shareᵢ. `Dirichlet.score` makes it."""

    _alpha: Floats
    _scores: Floats

    def __init__(self, alpha: Floats, scores: Floats) -> None:
        if not _LIGHTEST <= (total := alpha.sum()) <= _HEAVIEST:
            raise InputError(
                f"alpha sums to {total:g}; a score needs from {_LIGHTEST:g} to {_HEAVIEST:g}."
            )
        distinct, position = np.unique(scores, return_inverse=True)
        self._set(_parameters={}, _alpha=np.bincount(position, alpha), _scores=distinct)

    def support(self) -> tuple[float, float]:
        return float(self._scores[0]), float(self._scores[-1])

    def mean(self) -> Floats:
        return self._alpha @ self._scores / self._alpha.sum()

    def var(self) -> Floats:
        total = self._alpha.sum()
        return self._alpha @ (self._scores - self.mean()) ** 2 / (total * (total + 1))

    def _call(self, show: Callable[[Floats], str]) -> str:
        return f"average score from {display.span(*self.support())}"

    def _position(self, x: Floats) -> Floats:
        lowest, highest = self.support()
        return (np.log(x - lowest) - np.log(highest - x)).clip(-700, 700)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        log_odds, _ = self._log_odds(self._position(x))
        return log_expit(-log_odds if upper else log_odds)

    def _log_density(self, x: Floats) -> Floats:
        position = self._position(x)
        log_odds, slope = self._log_odds(position)
        stretch = np.log(np.ptp(self._scores)) + _log_spread(position)
        return np.log(slope) + _log_spread(log_odds) - stretch

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        position = self._log_odds.inverse(-logit(tail) if upper else logit(tail))
        (lowest, highest), distance = self.support(), np.ptp(self._scores) * expit(-abs(position))
        return np.where(position < 0, lowest + distance, highest - distance)

    def _landmarks(self) -> Floats:
        """The density has a kink or a pole at a score where the other categories are light."""
        rough = self._scores[1:-1][self._alpha.sum() - self._alpha[1:-1] < 6]
        near = self.std() * np.outer([-1, 1], 3.0 ** -np.arange(18)).ravel()
        around = (rough[:, None] + np.append(near, 0)).clip(*self.support())
        return np.append(super()._landmarks(), around)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return rng.dirichlet(self._alpha, size) @ self._scores

    @cached_property
    def _log_odds(self) -> RisingSpline:
        """logit P(X ≤ x) against x's own log odds in the support. It is straight at both ends."""
        width = np.ptp(self._scores)
        unit, centre = (self._scores - self._scores[0]) / width, self._position(self.mean())
        sd = min(float(self.std() / width / np.exp(_log_spread(centre))), 1)
        reach = np.union1d(_REACH * sd, _REACH[sd * _REACH[-1] < _REACH])
        with quietly():
            return RisingSpline.through(
                lambda position: _exact_log_odds(self._alpha, unit, position),
                centre + np.r_[-1.01 * reach[::-1], reach],
                lambda odds: np.minimum(_TOLERANCE * np.cosh(odds / 2), 1e-6 * (1 + odds**2)),
            )


def _log_spread(log_odds: Floats) -> Floats:
    """log p(1 - p)."""
    return log_expit(log_odds) + log_expit(-log_odds)


def _exact_log_odds(alpha: Floats, unit: Floats, position: Floats) -> tuple[Floats, Floats]:
    """logit P(X ≤ x) and its slope in `position`, for scores that run from 0 to 1."""
    gaps = np.outer(expit(-position), unit) - np.outer(expit(position), 1 - unit)
    side = np.where(gaps @ alpha > 0, -1, 1)  # the smaller tail is the one computed
    log_tail, hazard = _positive_sum(alpha, gaps * side[:, None])
    log_rest = log_complement(log_tail)
    return side * (log_rest - log_tail), hazard * np.exp(_log_spread(position) - log_rest)


def _positive_sum(alpha: Floats, c: Floats) -> tuple[Floats, Floats]:
    """log P(Σ cᵢ Gᵢ > 0) for each row of c, and its slope as all of the row rises together.

    The probability is ∫ Π (1 - cᵢ t)^(-alphaᵢ) dt / (2πi t), upwards through the saddle point.
    """
    top = c.max(axis=1, keepdims=True)
    c = c / top

    def past_saddle(odds: Floats) -> np.ndarray:
        return (c * odds[:, None] / (1 + (1 - c) * odds[:, None])) @ alpha >= 1

    odds = first_float(past_saddle, np.full(len(c), 1e-200), np.full(len(c), 1e200))[:, None]
    base = (1 + (1 - c) * odds) / (1 + odds)  # 1 - c t, at t = odds / (1 + odds)
    pulls = c * odds / (1 + odds) / base
    width = 1 / np.sqrt(1 + pulls**2 @ alpha)
    width = np.minimum(width, 1 / abs(pulls).max(axis=1))[:, None]
    sums, active = np.zeros((3, len(_BENDS), len(c))), np.arange(len(c))
    for block in range(_MOST_BLOCKS):
        u = (block * _BLOCK + np.arange(_BLOCK) + 0.5) * _STEP
        shift = width[active] * (1j * np.sinh(u) + _BENDS * (np.cosh(u) - 1))
        stretch = width[active] * (1j * np.cosh(u) + _BENDS * np.sinh(u)) * _STEP / np.pi
        moves = -shift[..., None] * pulls[active, None]
        height = np.exp(-_log1p(moves) @ alpha) * stretch
        tail = height / (1 + shift)
        slope = height * ((1 / (base[active, None] * (1 + moves))) @ alpha)
        sums[:, :, active] += np.array([tail.imag, slope.imag, abs(tail)]).sum(axis=-1)
        best = np.nan_to_num(sums[2], nan=np.inf).argmin(axis=0)
        last = best[active], np.arange(active.size), -1
        remaining = abs(np.array([tail[last], slope[last]]) / sums[:2, best[active], active])
        if not (active := active[(remaining > 1e-12).any(axis=0)]).size:
            break
    total, rise, _ = sums[:, best, np.arange(len(c))]
    return np.log(total) - np.log(base) @ alpha, rise / total * (odds / (1 + odds) / top)[:, 0]


def _log1p(z: np.ndarray) -> np.ndarray:
    """NumPy's own loses the digits of a small complex argument."""
    return np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.arctan2(z.imag, 1 + z.real)
