"""Each row's posterior rate: the conjugate update, mixed over the draws of the learned prior."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from tallies.answers.expansion import along_axes
from tallies.answers.linear import in_own_groups
from tallies.arrays import BLOCK_CELLS, Booleans, Floats, Integers, spans
from tallies.design import Rows
from tallies.parallel.threads import one_blas_thread
from tallies.regression.parameters import Parameters
from tallies.shrinkage.conjugates import Pair, Updatable
from tallies.shrinkage.interpolation import interpolated
from tallies.shrinkage.mixtures import Mixtures

# Draws are cut into bands by dispersion, and each band into strata by the row's prior mean. The
# cuts are at evenly spaced normal scores (first, last, count), so the strata are smallest in the
# tails. These keep the 2.5% beyond a bound within 0.1 points; a table of fewer rows than
# `CHEAP_ROWS`, whose prior is vaguer, has as many more cuts as the same work allows.
BY_DISPERSION, BY_MEAN, CHEAP_ROWS = (-2.5, 1.75, 7), (-2.5, 2.5, 11), 500
# One distribution stands for a mixture whose components' means add less than this share to its
# variance, and whose parameters vary by less than this fraction.
SAME_MEANS, SAME_SHAPES = 0.02, 0.05
TOLERANCE = 5e-4  # of interpolation, as a share of an interval's width


@dataclass(frozen=True, eq=False)
class RowPosteriors:
    """Arrays (3, row) of each row's posterior mean and the ends of its interval."""

    conjugate: Updatable
    parameters: Parameters
    mass: float

    @one_blas_thread()
    def of(self, rows: Rows, counts: Pair) -> Floats:
        """From the rows' predictors, without exposure, and what each row adds to a and b."""
        with np.errstate(all="ignore"):
            is_plain = not (rows.groups or rows.terms)
            if is_plain and rows.offset is None and (rows.matrix() == 1).all():
                return self._with_one_prior(rows, counts)
            result = np.empty((3, len(rows)))
            rest = np.arange(len(rows))
            if is_plain:
                rest = rest[~self._single(result, rows, counts)]
            result[:, rest] = self._mixed(rows[rest], (counts[0][rest], counts[1][rest]), len(rows))
            result[1:] = self.conjugate.rate(result[1:])
            return result

    def prior_mean(self, rows: Rows) -> Floats:
        """The mean of each row's prior, at the centre of the posterior."""
        centre = replace(
            self.parameters[:1],
            coefficients={k: v.mean(axis=0)[None] for k, v in self.parameters.coefficients.items()},
            effects=tuple(each.mean(axis=0)[None] for each in self.parameters.effects),
            terms=tuple(
                each.take(slice(1))._replace(values=each.values.mean(axis=0)[None])
                for each in self.parameters.terms
            ),
        )
        return self.conjugate.rate(in_own_groups(centre, rows, 0).mean[0])

    def _with_one_prior(self, rows: Rows, counts: Pair) -> Floats:
        """Rows differ only in their two counts, of which the answer is a smooth function."""
        prior = self._prior(self.parameters, rows[:1])
        a, b = (np.quantile(parameter, 0.05) for parameter in prior)

        def surface(u: Floats, v: Floats) -> Floats:
            values = self._mixed(rows[:1], (a * np.expm1(u), b * np.expm1(v)), len(rows))
            values[0] = self.conjugate.point(values[0])
            return values

        u, v = np.log1p(counts[0] / a), np.log1p(counts[1] / b)
        return self.conjugate.rate(interpolated(surface, u, v, _tolerance))

    def _single(self, result: Floats, rows: Rows, counts: Pair) -> Booleans:
        """Fill in, and mark, the rows for which the draws of the prior hardly differ."""
        done = np.zeros(len(rows), bool)
        points = along_axes(self.parameters)
        for span in spans(len(rows), BLOCK_CELLS // len(points)):
            a, b = self._prior(points, rows[span])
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

    def _mixed(self, rows: Rows, counts: Pair, table_rows: int) -> Floats:
        """The mean, and the interval on the link's scale, from the whole mixture.

        Each stratum of draws becomes one component, with the stratum's mean and variance. A single
        row's prior serves for any number of counts.
        """
        parameters = self.parameters[np.argsort(self.parameters.coefficients["dispersion"][:, 0])]
        bands, strata = _bands_and_strata(len(parameters), table_rows)

        def sorted_prior(rows: Rows) -> Pair:
            a, b = (each.T for each in self._prior(parameters, rows))
            means = a / b
            order = np.hstack([lo + np.argsort(means[:, lo:hi]) for lo, hi in pairwise(bands)])
            return np.take_along_axis(a, order, axis=1), np.take_along_axis(b, order, axis=1)

        shared = sorted_prior(rows) if len(rows) == 1 else None
        result = np.empty((3, len(counts[0])))
        for span in spans(result.shape[1], 4 * BLOCK_CELLS // len(parameters)):
            a, b = shared or sorted_prior(rows[span])
            a, b = a + counts[0][span, None], b + counts[1][span, None]
            mixtures = Mixtures.of_strata(self.conjugate, a, b, strata)
            ends = [mixtures.quantile(self._tail, upper) for upper in (False, True)]
            result[:, span] = [mixtures.moments()[0], *ends]
        return result

    def _prior(self, parameters: Parameters, rows: Rows) -> Pair:
        return self.conjugate.prior(in_own_groups(parameters, rows, 0))

    @property
    def _tail(self) -> float:
        return (1 - self.mass) / 2


def _bands_and_strata(draws: int, rows: int) -> tuple[Integers, Integers]:
    """The bounds of both, as positions among the sorted draws."""
    fineness = max(CHEAP_ROWS / rows, 1) ** 0.5

    def cut(start: int, stop: int, scores: tuple[float, float, int]) -> Integers:
        first, last, count = scores
        shares = np.r_[0, ndtr(np.linspace(first, last, round(count * fineness))), 1]
        return np.unique(np.rint(start + (stop - start) * shares).astype(np.intp))

    bands = cut(0, draws, BY_DISPERSION)
    return bands, np.unique(np.hstack([cut(lo, hi, BY_MEAN) for lo, hi in pairwise(bands)]))


def _tolerance(points: Floats) -> Floats:
    """The error allowed where the last two of the points are an interval's ends."""
    return TOLERANCE * (points[-1] - points[-2]).clip(max=4)
