"""Series of values, given a likelihood for each, in time and memory linear in their length.

The prior's precision Q is tridiagonal, and so is P = Q + information = L D Lᵀ. The values are

    x = P⁻¹ (pull + L √D z),

which has the conditional's mean and covariance whatever the hyperparameters are. A series that
sums to zero is x less h Σx / Σh, with h = P⁻¹ 1 (Rue and Held 2005, section 2.3.3). The part of z
that this removes, h · L √D z, keeps its own normal density, of variance Σh.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.linalg import lapack

from tallies.arrays import Floats
from tallies.regression.latent.column import Conditional, Coupling, pulled, push_back
from tallies.regression.latent.parts import Part
from tallies.terms.structures import Markov

LEAST_INFORMATION = 1e-8  # a walk has no level but what the likelihood gives it
ROUNDING = 1 + 1e-13  # keeps P definite where Q dwarfs the information


class Factorised:
    """P for each draw. LAPACK takes all the draws' as one long matrix.

    Attributes:
        pivots, links: D, and L below its diagonal with a final zero, as (draw, value).
    """

    def __init__(self, diagonal: Floats, beside: Floats) -> None:
        def factorise(d: Floats, e: Floats) -> Floats:
            pivots, links, failed = lapack.dpttrf(d.ravel(), e.ravel()[:-1])
            both = np.concatenate([pivots, links, [0]]).reshape(2, *d.shape)
            return both * np.nan if failed else both

        self.pivots, self.links = _each_apart(factorise, diagonal, beside)

    def solve(self, *rights: Floats) -> Floats:
        """P⁻¹ times each of some arrays (draw, value)."""

        def solve(d: Floats, e: Floats, right: Floats) -> Floats:
            columns = right.reshape(len(right), -1).T
            return lapack.dpttrs(d.ravel(), e.ravel()[:-1], columns)[0].T.reshape(right.shape)

        return _each_apart(solve, self.pivots, self.links, np.array(rights))

    def pullback(self, by_pivot: Floats, by_link: Floats) -> tuple[Floats, Floats]:
        """From slopes in D and L, to those in P's diagonal and in what is beside it."""

        def backwards(links: Floats, right: Floats) -> Floats:
            band = np.empty((links.size, 2))
            band[:, 1] = -np.square(links).ravel()
            total = lapack.dtbtrs(band.T, right.reshape(-1, 1), "L", "T", "U")[0]
            return total.reshape(right.shape)

        by_beside = by_link / self.pivots
        by_diagonal = _each_apart(backwards, self.links, by_pivot - by_beside * self.links)
        by_beside[:, :-1] -= 2 * self.links[:, :-1] * by_diagonal[:, 1:]
        return by_diagonal, by_beside


def _each_apart(function: Callable[..., Floats], *arrays: Floats) -> Floats:
    """Draw by draw, if together one's overflow has spoiled the others."""
    result = function(*arrays)
    if np.isfinite(result.sum()):
        return result
    draws = range(arrays[0].shape[-2])
    return np.concatenate([function(*(x[..., [at], :] for x in arrays)) for at in draws], axis=-2)


class MarkovPart(Part):
    run = 16
    is_independent = False

    def __init__(self, structure: Markov, settings: Floats) -> None:
        self.structure, self._settings = structure, settings[None]
        self.starts = structure.starts
        self.first = np.zeros(structure.lengths.sum())
        self.first[self.starts] = 1
        self.linked = 1 - np.roll(self.first, -1)  # whether a value has a next one
        self._shapes = np.array([1 - self.first, self.linked, self.first])

    def bands(self, settings: Floats) -> tuple[Floats, Floats]:
        """Q's diagonal, and what is beside it with a final zero."""
        carry, precision, first = settings.T
        weights = np.array([precision, carry * carry * precision, first]).T
        return weights @ self._shapes, np.multiply.outer(-carry * precision, self.linked)

    def bands_pullback(self, settings: Floats, by_diagonal: Floats, by_beside: Floats) -> Floats:
        carry, precision, _ = settings.T
        (later, earlier, first), beside = self._shapes @ by_diagonal.T, by_beside @ self.linked
        by_precision = later + carry * (carry * earlier - beside)
        return np.array([precision * (2 * carry * earlier - beside), by_precision, first]).T

    def factorised(self, settings: Floats, ratio: Any = 1.0) -> Factorised:
        diagonal, beside = self.bands(settings)
        return Factorised(ROUNDING * diagonal + ratio * self.information, beside)

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, by_series: Floats) -> Floats:
        return by_series if len(self.starts) == 1 else by_series.repeat(self.structure.lengths, -1)

    def nearest(self, values: Floats) -> Floats:
        return values - self.structure.means(values) if self.structure.centred else values

    def resist(self, vectors: Floats) -> Floats:
        diagonal, beside = (each.T for each in self.bands(self._settings))
        result = diagonal * vectors
        result[:-1] += beside[:-1] * vectors[1:]
        result[1:] += beside[:-1] * vectors[:-1]
        return result

    def inform(self, information: Floats) -> None:
        self.information = np.maximum(information, LEAST_INFORMATION)
        self._at_estimate = self.factorised(self._settings)

    def solve(self, vectors: Floats) -> Floats:
        h, *solved = self._at_estimate.solve(np.ones((1, len(vectors))), *vectors.T[:, None])
        x = np.concatenate(solved)
        return (x - h * self.spread(self.sums(x) / self.sums(h)) if self.structure.centred else x).T

    def conditional(
        self, span: slice, score: Floats, couplings: Sequence[Coupling], slack: Any
    ) -> Conditional:
        return MarkovColumn(self, span, score, couplings)


class MarkovTape(NamedTuple):
    """`noise` is √D z, and `steps` each value's departure from the one before, a step early.

    For series that sum to zero, `removed` is P⁻¹ L √D z and h, and `sums` are their series' sums.
    `dilution` is the pull before it, with its ratio and slope.
    """

    settings: Floats
    matrix: Factorised
    noise: Floats
    values: Floats
    steps: Floats
    removed: Floats | None
    sums: Any
    dilution: tuple[Floats, Floats, Floats] | None


class MarkovColumn:
    """The `Conditional`."""

    settings = 3

    def __init__(
        self, part: MarkovPart, span: slice, score: Floats, couplings: Sequence[Coupling]
    ) -> None:
        self._part, self._span, self._score, self._couplings = part, span, score, couplings
        self._series, self._steps = len(part.starts), part.linked.sum()

    def forward(self, values: Floats, z: Floats, settings: Floats, mean: Any) -> tuple[Floats, Any]:
        part, pull = self._part, pulled(self._score, self._couplings, values)
        dilution = (pull, *part.dilution.at(values)) if part.dilution else None
        matrix = part.factorised(settings, dilution[1] if dilution else 1.0)
        noise = np.sqrt(matrix.pivots) * z
        push = noise.copy()
        push[:, 1:] += (matrix.links * noise)[:, :-1]
        right = (pull * dilution[1] if dilution else pull) + push
        removed = sums = None
        if part.structure.centred:
            solved = matrix.solve(right, push, np.ones_like(push))
            removed, totals = solved[1:], part.sums(solved)
            x, sums = solved[0] - solved[2] * part.spread(totals[0] / totals[2]), totals[1:]
        else:
            (x,) = matrix.solve(right)
        values[:, self._span] = x
        steps = (x[:, 1:] - settings[:, :1] * x[:, :-1]) * part.linked[:-1]
        return x, MarkovTape(settings, matrix, noise, x, steps, removed, sums, dilution)

    def log_density(self, tape: MarkovTape) -> Floats:
        _, precision, first = tape.settings.T
        twice = self._steps * np.log(precision) - precision * np.vecdot(tape.steps, tape.steps)
        twice -= np.log(tape.matrix.pivots).sum(axis=1)
        if tape.removed is None:
            starts = tape.values[:, self._part.starts]
            return (twice + self._series * np.log(first) - first * np.vecdot(starts, starts)) / 2
        return (twice - (tape.sums[0] ** 2 / tape.sums[1] + np.log(tape.sums[1])).sum(axis=1)) / 2

    def pullback(
        self, tape: MarkovTape, slopes: Floats, by_innovation: Any, with_mean: bool
    ) -> tuple[Floats, Floats, Any]:
        part, (settings, matrix, noise, x, _, removed, sums, dilution) = self._part, tape
        by_value, by_setting = self._prior_slopes(tape)
        (by_pull,) = matrix.solve(slopes[:, self._span] + by_value)
        by_push, pairs = by_pull, [(by_pull, x)]  # each pair (a, b) gives P the slopes -a bᵀ
        if removed is not None:
            (pushed, h), (total, variance) = removed, sums
            by_pull -= h * part.spread(part.sums(by_pull) / variance)
            by_total = part.spread(-total / variance)
            by_push = by_pull + by_total * h
            pairs.append((h, by_total * pushed + (by_total**2 - part.spread(1 / variance)) / 2 * h))
        push_back(by_pull * dilution[1] if dilution else by_pull, self._couplings, slopes)

        by_noise, by_link = by_push.copy(), np.zeros_like(x)
        by_noise[:, :-1] += matrix.links[:, :-1] * by_push[:, 1:]
        by_link[:, :-1] = by_push[:, 1:] * noise[:, :-1]
        by_pivot = (by_noise * noise - 1) / (2 * matrix.pivots)
        by_diagonal, by_beside = matrix.pullback(by_pivot, by_link)
        for a, b in pairs:
            by_diagonal -= a * b
            by_beside[:, :-1] -= a[:, :-1] * b[:, 1:] + a[:, 1:] * b[:, :-1]
        if dilution and part.dilution:
            by_ratio = by_diagonal * part.information + by_pull * dilution[0]
            slopes[:, part.dilution.source] += np.vecdot(by_ratio, dilution[2])
        by_setting += part.bands_pullback(settings, by_diagonal, by_beside)
        return np.sqrt(matrix.pivots) * by_noise, by_setting, None

    def _prior_slopes(self, tape: MarkovTape) -> tuple[Floats, Floats]:
        """In the values and in the settings."""
        x, steps, (carry, precision, first) = tape.values, tape.steps, tape.settings.T
        by_step = precision[:, None] * steps
        by_value, by_setting = np.zeros_like(x), np.zeros((len(x), 3))
        by_value[:, :-1] = carry[:, None] * by_step
        by_value[:, 1:] -= by_step
        by_setting[:, 0] = np.vecdot(by_step, x[:, :-1])
        by_setting[:, 1] = (self._steps / precision - np.vecdot(steps, steps)) / 2
        if tape.removed is None:
            starts = x[:, self._part.starts]
            by_value[:, self._part.starts] -= first[:, None] * starts
            by_setting[:, 2] = (self._series / first - np.vecdot(starts, starts)) / 2
        return by_value, by_setting
