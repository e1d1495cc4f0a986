"""Each row's posterior rate: the conjugate update, mixed over the draws of the learned prior."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallies.answers.conjugates import Conjugate, Pair
from tallies.answers.interpolation import interpolated
from tallies.answers.linear import in_own_groups
from tallies.answers.mixtures import mixture_quantile
from tallies.arrays import Booleans, Floats, Integers, spans
from tallies.design import Rows
from tallies.regression.parameters import Parameters
from tallies.regression.threads import one_blas_thread

BLOCK_CELLS = 2**17
FEW_ROWS, MANY_ROWS = 50, 10_000
# One distribution stands for a mixture whose components' means add less than this share to its
# variance, and whose parameters vary by less than this fraction.
SAME_MEANS, SAME_SHAPES = 0.02, 0.05
TOLERANCE = 5e-4  # of interpolation, as a share of an interval's width


class Resolution(NamedTuple):
    """Draws are sorted into strata by dispersion, and within those by the row's prior mean.

    Each stratum becomes one component of the mixture, with the stratum's mean and variance.
    """

    draws: int
    by_dispersion: int
    by_mean: int


def resolution_for(rows: int, draws: int) -> Resolution:
    """A component for every draw in a small table; fewer where many rows have taught the prior."""
    if rows <= FEW_ROWS:
        draws = min(draws, 16_384)
        return Resolution(draws, draws, 1)
    if rows <= MANY_ROWS:
        return Resolution(min(draws, 4096) // 64 * 64, 16, 4)
    return Resolution(min(draws, 256) // 8 * 8, 8, 1)


@dataclass(frozen=True, eq=False)
class RowPosteriors:
    """Arrays (3, row) of each row's posterior mean and the ends of its interval."""

    conjugate: Conjugate
    parameters: Parameters
    mass: float

    @one_blas_thread()
    def of(self, rows: Rows, counts: Pair) -> Floats:
        """From the rows' predictors, without exposure, and what each row adds to a and b."""
        with np.errstate(all="ignore"):
            if rows.offset is None and not rows.groups and (rows.matrices["mean"] == 1).all():
                return self._with_one_prior(rows, counts)
            result = np.empty((3, len(rows)))
            rest = np.flatnonzero(~self._single(result, rows, counts))
            result[:, rest] = self._mixed(rows[rest], _take(counts, rest))
            result[1:] = self.conjugate.rate(result[1:])
            return result

    def prior_mean(self, rows: Rows) -> Floats:
        """The mean of each row's prior, at the centre of the posterior."""
        centre = _recentred(self.parameters, np.zeros(1, np.intp))
        return self.conjugate.rate(in_own_groups(centre, rows, 0).mean[0])

    def _with_one_prior(self, rows: Rows, counts: Pair) -> Floats:
        """Rows differ only in their two counts, of which the answer is a smooth function."""
        prior = self._prior(self.parameters, rows[:1])
        a, b = (np.quantile(parameter, 0.05) for parameter in prior)

        def surface(u: Floats, v: Floats) -> Floats:
            values = self._mixed(rows[:1], (a * np.expm1(u), b * np.expm1(v)))
            values[0] = self.conjugate.point(values[0])
            return values

        u, v = np.log1p(counts[0] / a), np.log1p(counts[1] / b)
        return self.conjugate.rate(interpolated(surface, u, v, _tolerance))

    def _single(self, result: Floats, rows: Rows, counts: Pair) -> Booleans:
        """Fill in, and mark, the rows for which the draws of the prior hardly differ."""
        done = np.zeros(len(rows), bool)
        if len(rows) <= FEW_ROWS:
            return done
        # The fewer the rows, the vaguer the prior, and the more draws it takes to describe it.
        draws = 128 if len(rows) <= MANY_ROWS else 16
        pilot = _recentred(self.parameters, self._spread_draws(draws))
        for span in spans(len(rows), BLOCK_CELLS // draws):
            a, b = self._prior(pilot, rows[span])
            a, b = a + counts[0][span], b + counts[1][span]
            means, variances = self.conjugate.moments(a, b)
            mean, between, within = means.mean(axis=0), means.var(axis=0), variances.mean(axis=0)
            steady = [each.std(axis=0) < SAME_SHAPES * each.mean(axis=0) for each in (a, b)]
            done[span] = (between < SAME_MEANS * within) & steady[0] & steady[1]
            result[:, span] = [mean, *self.conjugate.matching(mean, between + within)]

        def ends(log_a: Floats, log_b: Floats) -> Floats:
            pair = np.exp(log_a), np.exp(log_b)
            return np.array(
                [self.conjugate.quantile(*pair, self._tail, up) for up in (False, True)]
            )

        if done.any():
            log_a, log_b = np.log(result[1:].compress(done, axis=1))
            result[1][done], result[2][done] = interpolated(ends, log_a, log_b, _tolerance)
        return done

    def _mixed(self, rows: Rows, counts: Pair) -> Floats:
        """The mean, and the interval on the link's scale, from the whole mixture.

        A single row's prior serves for any number of counts.
        """
        size = len(counts[0])
        resolution = resolution_for(size, len(self.parameters))
        parameters = self.parameters[self._spread_draws(resolution.draws)]
        shared = self._strata(parameters, rows, resolution) if len(rows) == 1 else None
        result = np.empty((3, size))
        for span in spans(size, 4 * BLOCK_CELLS // resolution.draws):
            a, b = shared or self._strata(parameters, rows[span], resolution)
            a, b = a + counts[0][span, None, None], b + counts[1][span, None, None]
            a, b = self.conjugate.merged(a, b, axis=-1)
            ends = [
                mixture_quantile(self.conjugate, a, b, self._tail, end) for end in (False, True)
            ]
            result[:, span] = [self.conjugate.moments(a, b)[0].mean(axis=1), *ends]
        return result

    def _strata(self, parameters: Parameters, rows: Rows, resolution: Resolution) -> Pair:
        """The priors' a and b, (row, stratum, draw)."""
        _, by_dispersion, by_mean = resolution
        a, b = (
            each.T.reshape(len(rows), by_dispersion, -1) for each in self._prior(parameters, rows)
        )
        if by_mean > 1:
            order = np.argsort(a / b)
            a, b = (np.take_along_axis(each, order, axis=-1) for each in (a, b))
        shape = len(rows), by_dispersion * by_mean, -1
        return a.reshape(shape), b.reshape(shape)

    def _prior(self, parameters: Parameters, rows: Rows) -> Pair:
        return self.conjugate.prior(in_own_groups(parameters, rows, 0))

    def _spread_draws(self, count: int) -> Integers:
        """Draws at even quantiles of the dispersion, in its order."""
        order = np.argsort(self.parameters.coefficients["dispersion"][:, 0])
        return order[((np.arange(count) + 0.5) / count * len(order)).astype(int)]

    @property
    def _tail(self) -> float:
        return (1 - self.mass) / 2


def _tolerance(points: Floats) -> Floats:
    """The error allowed where the last two of the points are an interval's ends."""
    return TOLERANCE * (points[-1] - points[-2]).clip(max=4)


def _take(counts: Pair, rows: slice | Integers) -> Pair:
    return counts[0][rows], counts[1][rows]


def _recentred(parameters: Parameters, draws: Integers) -> Parameters:
    """Some of the draws, shifted to have the mean of all."""

    def shifted(values: Floats) -> Floats:
        return values[draws] + (values.mean(axis=0) - values[draws].mean(axis=0))

    return Parameters(
        {name: shifted(values) for name, values in parameters.coefficients.items()},
        effects=tuple(map(shifted, parameters.effects)),
        factors=parameters[draws].factors,
    )
