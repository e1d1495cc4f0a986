"""Each fold's log predictive density, by the cheapest way that holds for it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from tallies.answers.expansion import Expanded, expansion_points
from tallies.answers.loo.fold_effects import log_prior_over_fitted
from tallies.answers.loo.folds import Folds, batches
from tallies.answers.loo.integrals import Integral, few_points, integrals_of
from tallies.answers.loo.likelihood import log_likelihood
from tallies.answers.loo.psis import leave_one_out, reliable_below
from tallies.arrays import Booleans, Floats, Integers, spans
from tallies.errors import ConvergenceError
from tallies.parallel.threads import quiet_map
from tallies.regression.fitting import refit
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

BLOCK_CELLS, BLOCK_ROWS = 2**18, 2**14
FEW_ROWS = 8  # with fewer left in a group, leaving rows out moves its effects too far for draws
HEAVY_TAIL = 0.5  # the Pareto k from which importance ratios have no variance
MANY_CELLS, FEWEST_DRAWS = 2**21, 500  # draws × rows to integrate, beyond which draws are spared
NARROW, TRIED, POINTS_ERROR = 0.1, 48, 0.001  # see `_from_few_points`
MOST_REFITS, REFIT_BUDGET = 25, 200_000  # larger tables get fewer: this many distinct rows in all
REFIT_ESS = 300
LEAST_OVERLAP = 4  # draws that two posteriors share; the error of a bridge is 1 / √this


class FoldEstimates:
    """For each fold.

    Attributes:
        left_out, left_in: Its log density given the other rows, and given all.
        failed: Whether that estimate cannot be trusted.
        through: The position of the integral that it went through, or -1.
    """

    def __init__(self, fit: Fitted, folds: Folds, rng: np.random.Generator) -> None:
        self._fit, self._folds, self._integrals = fit, folds, integrals_of(fit)
        self.left_out, self.left_in, self.pareto_k = np.full((3, len(folds)), np.nan)
        self.failed, self.refitted = np.zeros((2, len(folds)), bool)
        self.through = np.full(len(folds), -1)
        if self._integrals:
            costs, staying = np.stack([each.sizes(folds) for each in self._integrals], axis=1)
            small = staying.min(axis=0) < FEW_ROWS
            self._from_draws(np.flatnonzero(~small))
            self.through = np.where(
                small | (self.pareto_k > HEAVY_TAIL), staying.argmin(axis=0), -1
            )
            for at, integral in enumerate(self._integrals):
                self._integrate(integral, np.flatnonzero(self.through == at), costs[at])
        else:
            self._from_draws(self._in_closed_form())
        if self.failed.sum() <= min(MOST_REFITS, max(REFIT_BUDGET // len(fit.design.rows), 1)):
            for fold in np.flatnonzero(self.failed).tolist():
                with suppress(ConvergenceError):  # the fold stays marked as failed
                    self._refit(fold, rng)

    def _log_density(self, parameters: Parameters, folds: Folds) -> Floats:
        fit, total = self._fit, np.zeros((len(parameters), 1))
        if len(folds) > 1:
            return folds.totals(log_likelihood(fit, parameters, fit.design.rows[folds.rows]))
        for span in spans(len(folds.rows), BLOCK_CELLS // len(parameters)):
            rows = fit.design.rows[folds.rows[span]]
            total += log_likelihood(fit, parameters, rows) @ folds.weights[span, None]
        return total

    def _in_closed_form(self) -> Integers:
        """Where the posterior is narrow and normal. Returns the other folds."""
        folds, done = self._folds, np.zeros(len(self._folds), bool)
        if points := expansion_points(self._fit.parameters, len(folds.rows)):
            for at in batches(folds.sizes, BLOCK_CELLS / len(points)):
                moments = Expanded.of(self._log_density(points, folds[at]))
                self.left_out[at], self.left_in[at] = _if_normal(moments.mean, moments.sd)
                done[at] = moments.narrow
        return np.flatnonzero(~done)

    def _from_draws(self, chosen: Integers) -> None:
        draws = self._fit.parameters
        terms = range(len(draws.factors))
        for at in batches(self._folds.sizes[chosen], BLOCK_CELLS / len(draws)):
            self._weigh(terms, 1, chosen[at], self._log_density(draws, self._folds[chosen[at]]))

    def _weigh(self, terms: Iterable[int], step: int, at: Integers, by_draw: Floats) -> None:
        """`by_draw` is for every `step`-th draw, given the effects of the group terms `terms`."""
        found = leave_one_out(np.array(by_draw.T, order="C"))
        self.left_in[at] = found.left_in
        if (change := log_prior_over_fitted(self._fit, self._folds[at], terms)) is not None:
            found = leave_one_out(np.ascontiguousarray((by_draw + change[::step]).T))
        self.left_out[at], self.pareto_k[at] = found.left_out, found.pareto_k
        is_heavy = found.pareto_k > reliable_below(len(by_draw))
        self.failed[at] = is_heavy | ~np.isfinite(found.left_out)

    def _integrate(self, integral: Integral, chosen: Integers, costs: Floats) -> None:
        if not len(chosen):
            return
        given = integral.given(self._fit.parameters)
        groups = integral.index[self._folds.rows[self._folds.starts[chosen]]]
        chosen = chosen[np.lexsort((groups, costs[chosen]))]  # so that batches need no padding
        if costs[chosen].sum() * len(given) > MANY_CELLS and not (given.effects or given.terms):
            chosen = chosen[~self._from_few_points(integral, given, chosen, costs)]
        surplus = int(costs[chosen].sum() * len(given) / MANY_CELLS)
        step = max(min(surplus, len(given) // FEWEST_DRAWS), 1)
        self._each(
            partial(self._weigh, integral.others, step), integral, given[::step], chosen, costs
        )

    def _each(
        self,
        use: Callable[[Integers, Floats], Any],
        integral: Integral,
        given: Parameters,
        chosen: Integers,
        costs: Floats,
    ) -> list[Any]:
        """`use(folds, their log densities)`, a batch at a time."""
        most = min(BLOCK_ROWS, 8 * BLOCK_CELLS / len(given))
        parts = [chosen[at] for at in batches(costs[chosen], most)]
        return list(
            quiet_map(lambda at: use(at, integral.log_density(given, self._folds[at])), parts)
        )

    def _from_few_points(
        self, integral: Integral, given: Parameters, chosen: Integers, costs: Floats
    ) -> Booleans:
        """The folds whose log density has an sd under `NARROW` need only its mean and sd.

        A few points give those, if they agree with all the draws for some folds that are tried.
        """
        points = few_points(given)

        def narrow(at: Integers, values: Floats) -> Booleans:
            sd = values.std(axis=0)
            self.left_out[at], self.left_in[at] = _if_normal(values.mean(axis=0), sd)
            self.pareto_k[at], self.failed[at] = np.nan, False
            return sd < NARROW

        tried = chosen[:: max(len(chosen) // TRIED, 4)]
        tried = tried[np.concatenate(self._each(narrow, integral, points, tried, costs))]
        quick = self.left_out[tried]
        self._each(partial(self._weigh, (), 1), integral, given, tried, costs)
        if not (len(tried) and np.square(quick - self.left_out[tried]).mean() < POINTS_ERROR**2):
            return np.zeros(len(chosen), bool)
        return np.concatenate(self._each(narrow, integral, points, chosen, costs))

    def _refit(self, at: int, rng: np.random.Generator) -> None:
        fit, fold = self._fit, self._folds[np.array([at])]
        weights = fit.design.rows.weights.copy()
        weights[fold.rows] = np.maximum(weights[fold.rows] - fold.weights, 0)
        design = replace(fit.design, rows=replace(fit.design.rows, weights=weights))

        def log_density(draws: Parameters) -> Floats:
            if self.through[at] < 0:
                return self._log_density(draws, fold).ravel()
            integral = self._integrals[self.through[at]]
            return integral.log_density(integral.given(draws), fold).ravel()

        without = refit(fit, design, min(fit.ess, REFIT_ESS), rng).parameters
        self.left_out[at], overlap = bridge(log_density(fit.parameters), log_density(without))
        self.refitted[at], self.failed[at] = True, overlap < LEAST_OVERLAP


def _if_normal(mean: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """The log densities when left out and left in, from the log likelihood's moments."""
    return mean - sd**2 / 2, mean + sd**2 / 2


def bridge(within: Floats, without: Floats) -> tuple[float, float]:
    """A fold's log density, from its log likelihood in draws with it and without; their overlap.

    The two posteriors differ by the factor likelihood / density. So the density is that at which
    this factor assigns as many of the pooled draws to each as came from it (Meng and Wong, 1996).
    """
    pooled = np.append(within, without) + np.log(len(within) / len(without))
    pooled = np.nan_to_num(pooled, nan=-1e15).clip(-1e15, 1e15)
    ends = pooled.min() - 30, pooled.max() + 30
    found = brentq(lambda at: expit(pooled - at).sum() - len(within), *ends, maxiter=500)
    return found, float(expit(pooled - found) @ expit(found - pooled))
