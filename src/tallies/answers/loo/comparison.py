"""Ranking fits of the same rows by how well they predict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.loo.cross_validation import loo, total_and_error
from tallies.answers.observations import used, used_weights
from tallies.arrays import Seed
from tallies.errors import InputError
from tallies.regression.record import Fitted

COLUMNS = ["elpd", "se", "difference", "difference_se", "effective_parameters", "unreliable_rows"]


def compare_fits(fits: Mapping[str, Fitted], *, by: Any = None, rng: Seed = 0) -> pd.DataFrame:
    """Rank fits by leave-one-out cross-validation, the best first.

    Args:
        fits: Two or more fits of the same outcome in the same rows, by name.
        by: Leave out whole groups, as in `Fit.loo`. One of the fits must use a named column.
        rng: A seed or Generator, for any refits.

    Returns:
        A table indexed by name. `elpd` and `se` are those of `Fit.loo`. `difference` is the elpd
        less the best one's, and `difference_se` its standard error, from the differences row by
        row, or group by group; a difference within about two of those does not tell the fits
        apart. Where `unreliable_rows` is not 0, the elpd is probably too high.

    Raises:
        InputError: If the fits differ in their rows, outcomes, trials or weights.
    """
    if not isinstance(fits, Mapping) or len(fits) < 2:
        raise InputError('Give two or more fits by name, as compare_fits({"a": fit, "b": other}).')
    for name, fit in fits.items():
        if not isinstance(fit, Fitted):
            raise InputError(f"{name!r} is a {type(fit).__name__}; give a result of tl.fit.")
    first, *others = fits
    for name in others:
        if difference := _difference_in_rows(fits[first], fits[name]):
            raise InputError(
                f"{first!r} and {name!r} cannot be compared: {difference}. Fit both to the same "
                "rows, after dropping those that lack a value which either model needs."
            )

    if isinstance(by, str) and _same_inputs(fits):
        tables = (fit.design.table for fit in fits.values())
        by = next((table.columns[by] for table in tables if by in table.columns), by)
    results = {name: loo(fit, by, rng) for name, fit in fits.items()}
    ranked = sorted(results.items(), key=lambda item: -item[1].elpd)
    best = ranked[0][1]
    if by is not None and not all(best.index.equals(each.index) for each in results.values()):
        raise InputError("The fits have different groups in `by`; fit all to the same table.")
    records = [
        (
            result.elpd,
            result.se,
            *total_and_error(result.pointwise - best.pointwise, best.weights),
            result.effective_parameters,
            int(result.unreliable.sum()),
        )
        for _, result in ranked
    ]
    return pd.DataFrame(records, pd.Index([name for name, _ in ranked], name="fit"), COLUMNS)


def _same_inputs(fits: Mapping[str, Fitted]) -> bool:
    """Whether one fit's column lines up with the rows of all."""
    designs = [fit.design for fit in fits.values()]
    return all(
        each.table.weights is None and np.array_equal(each.position < 0, designs[0].position < 0)
        for each in designs
    )


def _difference_in_rows(one: Fitted, other: Fitted) -> str | None:
    ours, theirs = _observations(one), _observations(other)
    if len(ours) != len(theirs):
        return f"they use {len(ours):,} and {len(theirs):,} rows"
    if one.design.table.index.equals(other.design.table.index) and not ours.index.equals(
        theirs.index
    ):
        return "they leave out different rows"
    for name in ours.columns.intersection(theirs.columns):
        unequal = np.flatnonzero(ours[name].to_numpy() != theirs[name].to_numpy())
        if len(unequal):
            return f"their {name} differ, first in row {ours.index[unequal[0]]}"
    return None


def _observations(fit: Fitted) -> pd.DataFrame:
    """What is predicted in each used row, in the user's terms."""
    design = fit.design
    inputs = used(design)
    merged = design.position[inputs]
    outcomes = design.recipe.support.decode(design.rows.outcome[merged])
    if outcomes.ndim > 1:  # a count for each level, in whatever order they were given
        outcomes = list(map(tuple, outcomes[:, np.argsort(design.recipe.levels or ())]))
    columns = {"outcomes": outcomes, "weights": used_weights(design)}
    if design.recipe.support.has_ranges:
        columns["bands"] = design.recipe.observed(design.rows).upto[merged]
    if design.recipe.support.has_trials:
        columns["trials"] = design.rows.trials[merged]
    return pd.DataFrame(columns, design.table.index[inputs])
