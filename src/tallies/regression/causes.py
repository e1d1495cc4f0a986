"""The likely reason why a model could not be fitted, and what to try."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.errors import ConvergenceError
from tallies.families.supports.base import Support
from tallies.regression.model import Model
from tallies.regression.names import sd_names
from tallies.regression.notes import FEW_GROUPS


def refuse_unbounded_groups(model: Model) -> None:
    """If each group keeps to one label, the data put no upper limit on the groups' sd.

    Its posterior is then the default prior's heavy tail, which takes long to explore and says
    nothing. If each keeps to one share, the same goes for the concentration. A prior that the user
    gave is taken at its word. A table that stays in its partitions is judged by its sampled groups.
    """
    rows, recipe, given = model.design.rows, model.design.recipe, model.given
    sizes = rows.weights * rows.trials
    for term, group in zip(recipe.groups, rows.groups, strict=True):
        predictor = model.layout.predictors[next(iter(term.loadings))]
        of_zeros = predictor.governs == "chance of a zero"
        if not (term.columns.has_intercept and (of_zeros or "mean" in term.loadings)):
            continue
        labels = (rows.outcome == 0) * 1.0 if of_zeros else _labels(recipe.support, rows)
        labels, index = labels[sizes > 0], group.index[sizes > 0]
        of_group = np.zeros(len(term.labels))
        of_group[index] = labels
        if not len(labels) or (of_group[index] != labels).any() or not np.ptp(labels):
            continue
        repeats = np.bincount(index, sizes[sizes > 0], len(of_group)) > 1
        if of_zeros and predictor.confusion and repeats.any():
            continue  # a group's zeros may all be ordinary ones
        each = f"{'sampled ' * model.design.table.is_sample}group of {term.factor!r}"
        same = f"The outcome is the same throughout each {each}"
        merge = "Fit one row for each group, without the term"
        if (of_group % 1).any():
            is_free = given.find("concentration", "dispersion") is None and rows.offset is None
            if is_free and (of_group[repeats] % 1).any():
                raise ConvergenceError(
                    f"{same}, so the data set no limit on the concentration. {merge}."
                )
        elif given.find(sd := sd_names(term)[0], "sd") is None:
            if not repeats.any():
                found, fix = f"Each {each} has a single outcome", "Drop the term"
            elif of_zeros:
                found, fix = f"Each {each} has only zeros or none", "Drop the term"
            else:
                found, fix = same, merge
            raise ConvergenceError(
                f"{found}, so the data set no limit on {sd!r}. {fix}; or give that sd a prior, "
                "as priors={'sd': 'HalfNormal(1)'}."
            )


def _labels(support: Support, rows: Rows) -> Floats:
    """Each row's level or share; NaN for a count, and for trials that did not all end alike."""
    if support.has_vectors:
        is_alike = rows.outcome.max(axis=1) == rows.trials
        return np.where(is_alike, rows.outcome.argmax(axis=1), np.nan)
    if support.has_trials:
        return np.where(rows.outcome == 0, 0, np.where(rows.outcome == rows.trials, 1, np.nan))
    return rows.outcome if support.has_levels or support.bounded else np.full(len(rows), np.nan)


def likely_cause(model: Model, findings: Sequence[str]) -> str:
    """`findings` are the notes on identification, which are the first suspects."""
    terms = model.design.recipe.groups
    if findings:
        return f"{findings[0]} Drop or merge those terms, or give them narrower priors."
    for own in model.design.recipe.terms:
        if (spread := model.family.dispersion) and model.totals.observations < 2 * own.size:
            return (
                f"The likely cause is that {own.name} has a value for nearly every row, which the "
                f"data cannot tell from the {spread.name}. Use the {spread.plain} family."
            )
    for term in terms:
        if model.totals.observations < 2 * len(term.labels) * len(term.columns.names):
            return (
                f"The likely cause is that {term.factor!r} has too few rows in each group to tell "
                "its effects from the outcome's own spread. Drop the term, or give its sd a "
                "narrower prior."
            )
        if len(term.labels) < FEW_GROUPS:
            return (
                f"The likely cause is that {term.factor!r} has too few groups to show how much "
                "they differ. Make it an ordinary predictor, or give its sd a narrower prior."
            )
    for name, predictor in model.layout.predictors.items():
        if predictor.confusion:
            return (
                f"The likely cause is that the data cannot tell {predictor.confusion}. Simplify or "
                f"drop `{name}`, or give it a narrower prior."
            )
    return (
        "The likely cause is that the data say too little for this model, or contradict a prior. "
        "Simplify the model, or check the priors with `simulate_prior`."
    )
