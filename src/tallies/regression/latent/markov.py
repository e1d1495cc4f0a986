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


class Factorised(NamedTuple):
    """P for each draw. LAPACK takes all the draws' as one long matrix.

    Attributes:
        pivots, links: D, and L below its diagonal with a final zero, as (draw, value).
    """

    pivots: Floats
    links: Floats

    @classmethod
    def of(cls, diagonal: Floats, beside: Floats) -> Factorised:
        def factorise(d: Floats, e: Floats) -> Floats:
            both = np.array([d, e])
            failed = lapack.dpttrf(both[0].ravel(), both[1].ravel()[:-1], True, True)[2]
            return both * np.nan if failed else both

        return cls(*_each_apart(factorise, diagonal, beside))

    def solve(self, rights: Floats) -> Floats:
        """P⁻¹ times (..., draw, value)."""

        def solve(d: Floats, e: Floats, right: Floats) -> Floats:
            columns = right.reshape(-1, d.size).T
            return lapack.dpttrs(d.ravel(), e.ravel()[:-1], columns)[0].T.reshape(right.shape)

        return _each_apart(solve, self.pivots, self.links, rights)

    def pullback(self, by_pivot: Floats) -> Floats:
        """From slopes in each pivot by itself, to those in P's diagonal, which moves later ones."""

        def backwards(links: Floats, right: Floats) -> Floats:
            band = np.empty((links.size, 2))
            np.multiply(links.ravel(), -links.ravel(), out=band[:, 1])
            total = lapack.dtbtrs(band.T, right.reshape(-1, 1), "L", "T", "U")[0]
            return total.reshape(right.shape)

        return _each_apart(backwards, self.links, by_pivot)


def _each_apart(function: Callable[..., Floats], *arrays: Floats) -> Floats:
    """Draw by draw, if together one's overflow has spoiled the others, and so reached an end."""
    result = function(*arrays)
    if np.isfinite(result[..., 0, 0] + result[..., -1, -1]).all():
        return result
    draws = range(arrays[0].shape[-2])
    return np.concatenate([function(*(x[..., [at], :] for x in arrays)) for at in draws], axis=-2)


class MarkovPart(Part):
    run = 16
    is_independent = False

    def __init__(self, structure: Markov, settings: Floats) -> None:
        self.structure, self._settings = structure, settings[None]
        self.starts = structure.starts
        first = np.zeros(structure.lengths.sum())
        first[self.starts] = 1
        self.linked = 1 - np.roll(first, -1)  # whether a value has a next one
        self._shapes = np.array([1 - first, self.linked, first])

    def bands(self, settings: Floats, margin: float = 1) -> tuple[Floats, Floats]:
        """Q's diagonal times `margin`, and what is beside it with a final zero."""
        carry, precision, first = settings.T
        weights = margin * np.array([precision, carry * carry * precision, first]).T
        return weights @ self._shapes, np.multiply.outer(-carry * precision, self.linked)

    def bands_pullback(self, settings: Floats, by_diagonal: Floats, beside: Floats) -> Floats:
        """`beside` is the sum of the slopes in what is beside the diagonal."""
        carry, precision, _ = settings.T
        later, earlier, first = (by_diagonal @ self._shapes.T).T
        by_precision = later + carry * (carry * earlier - beside)
        return np.array([precision * (2 * carry * earlier - beside), by_precision, first]).T

    def lagged(self, earlier: Floats, later: Floats) -> Floats:
        """For each draw, the sum of `earlier` at each value times `later` at the next one."""
        starts = self.starts[1:]
        across = np.vecdot(earlier[:, starts - 1], later[:, starts])
        return np.vecdot(earlier[:, :-1], later[:, 1:]) - across

    def factorised(self, settings: Floats, information: Floats) -> Factorised:
        diagonal, beside = self.bands(settings, ROUNDING)
        diagonal += information
        return Factorised.of(diagonal, beside)

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, by_series: Floats) -> Floats:
        return by_series if len(self.starts) == 1 else by_series.repeat(self.structure.lengths, -1)

    def degrees(self, entries: int) -> Floats:
        return np.r_[0, -2, -2, np.zeros(entries - 4), 2]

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
        self._at_estimate = self.factorised(self._settings, self.information)

    def solve(self, vectors: Floats) -> Floats:
        solved = self._at_estimate.solve(np.vstack([np.ones(len(vectors)), vectors.T])[:, None])
        h, x = solved[0], solved[1:, 0]
        return (x - h * self.spread(self.sums(x) / self.sums(h)) if self.structure.centred else x).T

    def conditional(
        self, span: slice, score: Floats, couplings: Sequence[Coupling], slack: Any
    ) -> Conditional:
        return MarkovColumn(self, span, score, couplings)


class MarkovTape(NamedTuple):
    """`roots` is √D, `information` the likelihood's part of P, and `right` is pull + L √D z.

    For series that sum to zero, `removed` is P⁻¹ L √D z and h, and `sums` are their series' sums.
    `dilution` is the pull before it, with its ratio and slope.
    """

    settings: Floats
    matrix: Factorised
    roots: Floats
    information: Floats
    z: Floats
    right: Floats
    values: Floats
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
        information = part.information * dilution[1] if dilution else part.information
        matrix = part.factorised(settings, information)
        roots = np.sqrt(matrix.pivots)
        push = roots * z
        push[:, 1:] += (matrix.links * push)[:, :-1]
        right = push + (pull * dilution[1] if dilution else pull)
        removed = sums = None
        if part.structure.centred:
            solved = matrix.solve(np.array([right, push, np.ones_like(push)]))
            removed, totals = solved[1:], part.sums(solved)
            x, sums = solved[0] - solved[2] * part.spread(totals[0] / totals[2]), totals[1:]
        else:
            x = matrix.solve(right)
        values[:, self._span] = x
        tape = settings, matrix, roots, information, z, right, x, removed, sums, dilution
        return x, MarkovTape(*tape)

    def log_density(self, tape: MarkovTape) -> Floats:
        x, (carry, precision, first) = tape.values, tape.settings.T
        steps = x[:, 1:] - carry[:, None] * x[:, :-1]
        steps[:, self._part.starts[1:] - 1] = 0
        twice = self._steps * np.log(precision) - precision * np.vecdot(steps, steps)
        twice -= np.log(tape.matrix.pivots).sum(axis=1)
        if tape.removed is None:
            starts = x[:, self._part.starts]
            return (twice + self._series * np.log(first) - first * np.vecdot(starts, starts)) / 2
        return (twice - (tape.sums[0] ** 2 / tape.sums[1] + np.log(tape.sums[1])).sum(axis=1)) / 2

    def pullback(
        self, tape: MarkovTape, slopes: Floats, by_innovation: Any, with_mean: bool
    ) -> tuple[Floats, Floats, Any]:
        part = self._part
        settings, matrix, roots, information, z, right, x, removed, sums, dilution = tape
        # The prior's slopes are -Q x, but for a constant in each series that sums to zero.
        by_push = by_pull = matrix.solve(information * x - right + slopes[:, self._span])
        pairs = []  # each pair (a, b) gives P the slopes -a bᵀ
        if removed is not None:
            (pushed, h), (total, variance) = removed, sums
            by_pull -= h * part.spread(part.sums(by_pull) / variance)
            by_total = part.spread(-total / variance)
            by_push = by_pull + by_total * h
            pairs.append((h, by_total * pushed + (by_total**2 - part.spread(1 / variance)) / 2 * h))
        pairs.append((by_pull + x / 2, x))  # the prior's own half is Q's alone
        push_back(by_pull * dilution[1] if dilution else by_pull, self._couplings, slopes)

        onward, scaled = np.zeros_like(x), z / roots
        np.multiply(matrix.links[:, :-1], by_push[:, 1:], out=onward[:, :-1])
        by_diagonal = matrix.pullback((by_push - onward) * scaled - 1 / matrix.pivots)
        beside = part.lagged(scaled, by_push) - part.lagged(matrix.links, by_diagonal)
        by_diagonal /= 2
        for a, b in pairs:
            by_diagonal -= a * b
            beside -= part.lagged(a, b) + part.lagged(b, a)
        if dilution and part.dilution:
            by_ratio = (by_diagonal + x * x / 2) * part.information + by_pull * dilution[0]
            slopes[:, part.dilution.source] += np.vecdot(by_ratio, dilution[2])
        by_setting = part.bands_pullback(settings, by_diagonal, beside)
        by_setting[:, 1] += self._steps / settings[:, 1] / 2
        if removed is None:
            by_setting[:, 2] += self._series / settings[:, 2] / 2
        return roots * (by_push + onward), by_setting, None
