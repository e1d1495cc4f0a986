"""Leave-one-out cross-validation, of rows or of whole groups."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.loo.densities import FoldEstimates
from tallies.answers.loo.folds import single_rows, whole_groups
from tallies.answers.observations import require_all_rows, require_posterior, used, used_weights
from tallies.answers.presentation import Shown
from tallies.arrays import Booleans, Floats, Integers, Seed, frozen, generator
from tallies.parallel.threads import one_blas_thread
from tallies.regression.record import Fitted


@dataclass(frozen=True, eq=False, repr=False)
class Loo(Shown):
    """How well a fit predicts rows that it has not seen.

    The arrays have an entry for each input row that the fit used, in order; or, with `by`, for
    each group.

    Attributes:
        elpd: The expected log predictive density, summed over observations. Higher is better.
        se: Its standard error.
        effective_parameters: How much better the fit predicts its own rows than unseen ones.
        index: The rows' labels in the input, or the groups' labels.
        weights: How many observations each row stands for; 1 for a group.
        pointwise: The log predictive density of one of those observations, if left out.
        pareto_k: Above 0.7, importance sampling fails for the row. It is missing where leaving
            the row out moves the posterior too little for a tail to be fitted.
        refitted: Whether the row's density comes from a fit without it.
        unreliable: Whether importance sampling failed for the row and no refit mended that.
        integrated: Whether the effects of the row's group were integrated out.
        unit: What was left out: `"observations"` or `"groups"`.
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
    integrated: Booleans
    unit: str
    notes: tuple[str, ...]

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        values = [self.elpd, self.se, self.effective_parameters, np.fmax.reduce(self.pareto_k)]
        names = ["elpd", "se", "effective parameters", "largest Pareto k"]
        table = pd.DataFrame([values], [""], names).dropna(axis=1).map("{:,.2f}".format)
        heading = f"Leave-one-out cross-validation of {self.weights.sum():,.0f} {self.unit}"
        return heading, table, self.notes


@one_blas_thread()
def loo(fit: Fitted, by: Any, rng: Seed) -> Loo:
    """See `Fit.loo`."""
    require_posterior(fit, "loo()")
    require_all_rows(fit, "loo()")
    design = fit.design
    if by is None:
        folds, inputs, weights = single_rows(design), used(design), used_weights(design)
        index, at = design.table.index[inputs], design.position[inputs]
    else:
        folds, index = whole_groups(design, by)
        at, weights = np.arange(len(folds)), np.ones(len(folds))
    found = FoldEstimates(fit, folds, generator(rng))
    return Loo(
        *total_and_error(found.left_out[at], weights),
        float(weights @ (found.left_in - found.left_out)[at]),
        index,
        weights=frozen(weights),
        pointwise=frozen(found.left_out[at]),
        pareto_k=frozen(found.pareto_k[at]),
        refitted=frozen(found.refitted[at]),
        unreliable=frozen(found.failed[at]),
        integrated=frozen(found.through[at] >= 0),
        unit="observations" if by is None else "groups",
        notes=tuple(_notes(found, at, "rows" if by is None else "groups")),
    )


def total_and_error(values: Floats, weights: Floats) -> tuple[float, float]:
    """The sum over all observations, and its standard error."""
    count, total = weights.sum(), weights @ values
    squares = weights @ np.square(values - total / count)
    return float(total), math.sqrt(squares * count / max(count - 1, 1))


def _notes(found: FoldEstimates, at: Integers, units: str) -> Iterator[str]:
    def share(marked: Booleans) -> str:
        return f"{marked[at].sum():,} of {len(at):,} {units}" if marked[at].any() else ""

    if some := share(found.through >= 0):
        yield (
            f"Group effects were integrated out for {some}, so the effective parameters do not "
            "count them."
        )
    if some := share(found.refitted):
        yield f"The model was refitted without each of {some}, whose Pareto k was too high."
    if some := share(found.failed):
        yield (
            f"Importance sampling is unreliable for {some}, too many or too hard to refit, so elpd "
            f"is probably too high. Single {units} sway this fit: the family may be too narrow for "
            "the data (see check()), or the model may have many parameters for each."
        )
    if some := share(np.isnan(found.pareto_k)):
        yield (
            f"No Pareto k was computed for {some}, since leaving one of them out hardly moves the "
            "posterior."
        )
