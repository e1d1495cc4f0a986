"""Drawing from a posterior that has several modes.

The posterior is split into one piece for each mode, by smooth weights that add up to 1 at every
point. Each piece is sampled as a posterior of its own, its mass is measured by bridge sampling
(Meng and Wong, 1996), and the draws are mixed in those proportions. The split is exact however
the modes overlap.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.special import expit, gammaln

from tallies.arrays import Floats, spans
from tallies.errors import ConvergenceError
from tallies.inference.convergence import judge
from tallies.inference.density import VALUE, Need
from tallies.inference.record import CHAINS, Draws
from tallies.inference.sampler import sample
from tallies.inference.target import Progress, Suspects, Target
from tallies.inference.weighing import Weigher
from tallies.inference.whitening import Whitening
from tallies.special.sums import log_sum

DF = 8  # of the Student t around each mode, whose tails keep the walls between pieces soft
FEWEST_DRAWS = 200
BATCH_CELLS = 400_000
MAX_SHARE_ERROR = 0.03

Factor = Callable[[Floats], tuple[Floats, Floats]]
"""The log of a function of (point, feature), and its gradient."""


class Splittable(Target, Protocol):
    """A target with a few *features* that mean the same in the coordinates of every mode."""

    def times(self, factor: Factor) -> Target:
        """The density multiplied by a function of the features."""


@dataclass(frozen=True, eq=False)
class Peak:
    """One mode: the posterior in coordinates that suit it, and a normal approximation there.

    Attributes:
        centre, factor: The features' mean, and a square root of their covariance.
        blur: How many of those sds the centre may be off, if it comes from a sample of the data.
    """

    target: Splittable
    whitening: Whitening
    centre: Floats
    factor: Floats
    suspects: Suspects | None = None
    blur: float = 1.0

    @cached_property
    def inverse(self) -> Floats:
        """A search that ran away leaves a singular factor, which sampling then refuses."""
        return np.linalg.pinv(np.nan_to_num(self.factor, posinf=0, neginf=0))

    @cached_property
    def log_mass(self) -> float:
        """Laplace's estimate, up to a constant that all modes share."""
        value = self.target.density(self.whitening.centre[None], VALUE)[0][0]
        log_mass = value + np.linalg.slogdet(self.whitening.factor)[1]
        return float(np.nan_to_num(log_mass, nan=-np.inf))

    def distance(self, features: Floats) -> float:
        """In sds."""
        return float(np.linalg.norm(self.inverse @ (features - self.centre))) / self.blur


def sample_modes(
    peaks: Sequence[Peak], ess: int, rng: np.random.Generator, progress: Progress
) -> tuple[Draws, Floats]:
    """Draws as from `sample`, and each mode's share of them."""
    first = peaks[0]
    if len(peaks) == 1:
        return sample(first.target, first.whitening, ess, rng, progress, first.suspects), np.ones(1)
    shares = _normalised(np.array([peak.log_mass for peak in peaks]))
    pieces = [_Piece(peaks, index, ess) for index in range(len(peaks))]
    for effort in (1.5, 4):
        draws = [
            sample(
                piece,
                peak.whitening,
                max(round(effort * ess * min(2 * share, 1)), FEWEST_DRAWS),
                rng,
                progress,
                peak.suspects,
            )
            for piece, peak, share in zip(pieces, peaks, shares, strict=True)
        ]
        masses = (piece.log_mass(own, rng) for piece, own in zip(pieces, draws, strict=True))
        log_masses, errors = np.array(list(masses)).T
        if not np.isfinite(shares := _normalised(log_masses)).all():
            raise ConvergenceError(
                f"The posterior has {len(peaks)} separate modes, whose weights cannot be measured."
            )
        mixed = _mix(draws, shares, math.ceil(1.3 * effort * ess / CHAINS), rng)
        shortfall, cause = judge(mixed, first.target.names, ess)
        if not (_normalised(log_masses + errors * (shares < 0.5)) - shares).max() < MAX_SHARE_ERROR:
            cause = "their weights cannot be measured"
        elif shortfall <= 1:
            return mixed, shares
    raise ConvergenceError(
        f"The posterior has {len(peaks)} separate modes, and {cause}.",
        mixed.named(first.target.names),
    )


class _Piece:
    """A `Target` for one mode's part. Its last shared quantity is what bridge sampling needs."""

    def __init__(self, peaks: Sequence[Peak], index: int, ess: int) -> None:
        self._peaks, self._index, self._whitening = peaks, index, peaks[index].whitening
        self._heights = np.array([p.log_mass + np.linalg.slogdet(p.inverse)[1] for p in peaks])
        self._target = peaks[index].target.times(self._log_weight)
        self.names, self.cost = self._target.names, self._target.cost
        self._weigher = Weigher(self._target, ess)

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        return self._target.density(points, need)

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        shared, local = self._target.report(points)
        return np.column_stack([shared, self._log_ratio(self._whitening.white(points))]), local

    def rebuilt(self, points: Floats) -> None:
        """The reference density is tied to these coordinates."""

    def log_mass(self, draws: Draws, rng: np.random.Generator) -> tuple[float, float]:
        """The log of the piece's integral, and about its standard error."""
        own = draws.shared[-1].ravel()
        size, dense = len(self._whitening.centre), len(self._whitening.factor)
        parts = []
        for span in spans(len(own), max(BATCH_CELLS // size, 1)):
            white = rng.standard_normal((span.stop - span.start, size))
            white[:, :dense] *= np.sqrt(DF / rng.chisquare(DF, (len(white), 1)))
            parts.append(self._log_ratio(white))
        other, log_mass = np.concatenate(parts), float(np.median(own))
        for _ in range(200):
            above, below = expit(other - log_mass), expit(log_mass - own)
            log_mass += (step := np.log(above.mean() / below.mean()))
            if not abs(step) > 1e-4:
                break
        # The piece's own draws are worth about half as many independent ones.
        variance = above.var() / above.mean() ** 2 + 2 * below.var() / below.mean() ** 2
        return log_mass, math.sqrt(variance / len(own))

    def _log_ratio(self, white: Floats) -> Floats:
        """Of the piece to a density that is t in the leading coordinates and normal in the rest."""
        whitening, dense = self._whitening, len(self._whitening.factor)
        leading, rest = white[:, :dense], white[:, dense:]
        reference = -(DF + dense) / 2 * np.log1p(np.vecdot(leading, leading) / DF)
        reference += gammaln((DF + dense) / 2) - np.vecdot(rest, rest) / 2
        value = self._weigher.values(whitening.points(white), reference)
        volume = np.linalg.slogdet(whitening.factor)[1] + np.log(whitening.scales).sum()
        return np.nan_to_num(value + volume - reference, nan=-np.inf)

    def _log_weight(self, features: Floats) -> tuple[Floats, Floats]:
        power = DF + features.shape[1]
        logs, slopes = [], []
        for peak, height in zip(self._peaks, self._heights, strict=True):
            white = (features - peak.centre) @ peak.inverse.T
            base = DF + np.vecdot(white, white)
            logs.append(height - power / 2 * np.log(base))
            slopes.append(white @ peak.inverse * (-power / base[:, None]))
        weights = np.array(logs) - log_sum(np.array(logs), axis=0)
        average = (np.exp(weights)[..., None] * slopes).sum(axis=0)
        return weights[self._index], slopes[self._index] - average


def _normalised(logs: Floats) -> Floats:
    return np.exp(logs - log_sum(logs))


def _mix(pieces: Sequence[Draws], shares: Floats, length: int, rng: np.random.Generator) -> Draws:
    """Chains whose every draw comes from a piece chosen at random, in exact proportions."""
    thinning = max(piece.thinning for piece in pieces)
    kept = 2 * math.ceil(length / thinning / 2)
    shared = np.empty((len(pieces[0].shared) - 1, CHAINS * kept, thinning))
    local = np.empty((CHAINS * kept, pieces[0].local.shape[-1]), np.float32)
    evenly = (rng.permutation(shared[0].size) + 0.5) / shared[0].size
    choice = np.searchsorted(shares.cumsum()[:-1], evenly).reshape(-1, thinning)
    for index, piece in enumerate(pieces):
        own = piece.shared[:-1].reshape(len(shared), -1)
        chosen = choice == index
        shared[:, chosen] = own[:, _spaced(own.shape[1], int(chosen.sum()))]
        # Draws that keep their local quantities must come from those that have them.
        at = _spaced(own.shape[1] // piece.thinning, int(chosen[:, 0].sum()))
        shared[:, chosen[:, 0], 0] = own[:, at * piece.thinning]
        local[chosen[:, 0]] = piece.local[np.divmod(at, piece.local.shape[1])]
    return replace(
        pieces[0],
        shared=shared.reshape(len(shared), CHAINS, -1),
        local=local.reshape(CHAINS, kept, local.shape[1]),
        thinning=thinning,
    )


def _spaced(available: int, count: int) -> Any:
    return np.arange(count) * available // max(count, 1)
