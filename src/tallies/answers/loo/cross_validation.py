"""Leave-one-out cross-validation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tallies.answers.expansion import expansion_for
from tallies.answers.loo.psis import LeftOut, leave_one_out, reliable_below
from tallies.answers.observations import require_all_rows, require_posterior, used, used_weights
from tallies.answers.presentation import Shown
from tallies.arrays import Booleans, Floats, Seed, frozen, generator, spans
from tallies.design import Rows
from tallies.errors import ConvergenceError
from tallies.parallel.threads import one_blas_thread
from tallies.regression.fitting import refit
from tallies.regression.parameters import Parameters, linear_predictors
from tallies.regression.record import Fitted
from tallies.special.sums import log_sum

BLOCK_CELLS = 2**18
# A refit costs as much as the fit, so larger tables get fewer: this many distinct rows in all.
MOST_REFITS, REFIT_BUDGET = 25, 200_000


@dataclass(frozen=True, eq=False, repr=False)
class Loo(Shown):
    """How well a fit predicts rows that it has not seen.

    The arrays have an entry for each input row that the fit used, in order.

    Attributes:
        elpd: The expected log predictive density, summed over observations. Higher is better.
        se: Its standard error.
        effective_parameters: How much better the fit predicts its own rows than unseen ones.
        index: The rows' labels in the input.
        weights: How many observations each row stands for.
        pointwise: The log predictive density of one of those observations, if left out.
        pareto_k: Above 0.7, importance sampling fails for the row. It is missing where leaving
            the row out moves the posterior too little for a tail to be fitted.
        refitted: Whether the row's density comes from a fit without it.
        unreliable: Whether importance sampling failed for the row and no refit replaced it.
        notes: What a reader must know, in plain sentences.
    """

    elpd: float
    se: float
    effective_parameters: float
    index: pd.Index
    weights: Floats
    pointwise: Floats
    pareto_k: Floats
    refitted: Booleans
    unreliable: Booleans
    notes: tuple[str, ...]

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        values = [self.elpd, self.se, self.effective_parameters, np.fmax.reduce(self.pareto_k)]
        names = ["elpd", "se", "effective parameters", "largest Pareto k"]
        table = pd.DataFrame([values], [""], names).dropna(axis=1).map("{:,.2f}".format)
        heading = f"Leave-one-out cross-validation of {self.weights.sum():,.0f} observations"
        return heading, table, self.notes


@one_blas_thread()
def loo(fit: Fitted, rng: Seed) -> Loo:
    """See `Fit.loo`."""
    require_posterior(fit, "loo()")
    require_all_rows(fit, "loo()")
    random = generator(rng)
    left_out, left_in, pareto_k = _estimates(fit)
    threshold = reliable_below(len(fit.parameters))
    failed = pareto_k > threshold
    refitted = np.zeros_like(failed)
    if failed.sum() <= min(MOST_REFITS, max(REFIT_BUDGET // len(failed), 1)):
        for row in np.flatnonzero(failed).tolist():
            try:
                left_out[row], refitted[row] = _refit_without(fit, row, random), True
            except ConvergenceError:
                continue  # the row stays marked as unreliable

    inputs, weights = used(fit.design), used_weights(fit.design)
    merged = fit.design.position[inputs]
    refitted, unreliable = refitted[merged], (failed & ~refitted)[merged]
    return Loo(
        *total_and_error(left_out[merged], weights),
        float(weights @ (left_in - left_out)[merged]),
        fit.design.table.index[inputs],
        weights=frozen(weights),
        pointwise=frozen(left_out[merged]),
        pareto_k=frozen(pareto_k[merged]),
        refitted=frozen(refitted),
        unreliable=frozen(unreliable),
        notes=_notes(refitted, unreliable, np.isnan(pareto_k[merged]), threshold),
    )


def total_and_error(values: Floats, weights: Floats) -> tuple[float, float]:
    """The sum over all observations, and its standard error."""
    count, total = weights.sum(), weights @ values
    squares = weights @ np.square(values - total / count)
    return float(total), math.sqrt(squares * count / max(count - 1, 1))


def log_likelihood(fit: Fitted, parameters: Parameters, rows: Rows) -> Floats:
    """The log probability of each row's outcome, (draw, row).

    The kernel is the fast way. The term that it leaves out is found at one arbitrary point.
    """
    family = fit.family
    observed = fit.design.recipe.observed(rows)
    kernel = family.kernel(observed)
    exact = family.kernel(observed.exactly(rows.outcome)) if "upto" in rows.extras else kernel
    point = linear_predictors(parameters[:1], rows)
    point.update({name: np.zeros_like(point[name]) for name in rows.matrices})
    with np.errstate(all="ignore"):
        constant = family.log_mass(point, rows.outcome, rows.trials) - exact(point).value()
        return kernel(linear_predictors(parameters, rows)).value() + constant


def _estimates(fit: Fitted) -> LeftOut:
    """For each merged row: by importance sampling, or in closed form where that is exact enough."""
    rows = fit.design.rows
    result = np.full((3, len(rows)), np.nan)
    done = np.zeros(len(rows), bool)
    if expansion := expansion_for(fit.parameters, len(rows)):
        for span in spans(len(rows), BLOCK_CELLS // len(expansion.points)):
            moments = expansion.moments(log_likelihood(fit, expansion.points, rows[span]))
            result[:2, span] = moments.mean + np.outer([-0.5, 0.5], moments.sd**2)
            done[span] = moments.narrow
    rest = np.flatnonzero(~done)
    for span in spans(len(rest), BLOCK_CELLS // len(fit.parameters)):
        by_draw = log_likelihood(fit, fit.parameters, rows[rest[span]])
        result[:, rest[span]] = leave_one_out(np.ascontiguousarray(by_draw.T))
    return LeftOut(*result)


def _refit_without(fit: Fitted, row: int, rng: np.random.Generator) -> float:
    """The log predictive density of one observation of a merged row, from a fit to the others."""
    rows = fit.design.rows
    weights = rows.weights.copy()
    weights[row] = max(weights[row] - 1, 0)
    design = replace(fit.design, rows=replace(rows, weights=weights))
    values = log_likelihood(fit, refit(fit, design, rng).parameters, rows[row : row + 1])
    return float(log_sum(values.ravel())) - math.log(len(values))


def _notes(
    refitted: Booleans, unreliable: Booleans, unfitted: Booleans, threshold: float
) -> tuple[str, ...]:
    def rows(marked: Booleans) -> str:
        return f"{marked.sum():,} of {len(marked):,} rows (Pareto k above {threshold:.2g})"

    notes = []
    if refitted.any():
        notes.append(f"The model was refitted without each of {rows(refitted)}.")
    if unreliable.any():
        notes.append(
            f"Importance sampling is unreliable for {rows(unreliable)}, too many or too hard to "
            "refit, so elpd is probably too high. Single rows sway this fit: the family may be too "
            "narrow for the data (see check()), or groups may have only a row or two each."
        )
    if unfitted.any():
        notes.append(
            f"No Pareto k was computed for {unfitted.sum():,} of {len(unfitted):,} rows, since "
            "leaving one of them out hardly moves the posterior."
        )
    return tuple(notes)
