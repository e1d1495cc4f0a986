"""The likely reason why a model could not be fitted, and what to try."""

from collections.abc import Sequence

import numpy as np

from tallies.errors import ConvergenceError
from tallies.regression.model import Model
from tallies.regression.names import sd_names
from tallies.regression.notes import FEW_GROUPS


def refuse_unbounded_groups(model: Model) -> None:
    """If each group keeps to one label, the data put no upper limit on the groups' sd.

    Its posterior is then the default prior's heavy tail, which takes long to explore and says
    nothing. A prior that the user gave is taken at its word.
    """
    rows, recipe = model.design.rows, model.design.recipe
    support = recipe.support
    if not recipe.groups or model.design.table.is_sample or support.has_vectors:
        return
    if not (support.has_trials or support.has_levels):
        return
    seen = (rows.weights > 0) & (rows.trials > 0)
    labels = rows.outcome[seen] / rows.trials[seen]
    if not len(labels) or (labels % 1).any() or not np.ptp(labels):
        return
    for term, group in zip(recipe.groups, rows.groups, strict=True):
        sd = sd_names(term)[0]
        if not (term.columns.has_intercept and "mean" in term.loadings):
            continue
        index, of_group = group.index[seen], np.empty(len(term.labels))
        of_group[index] = labels
        if (of_group[index] == labels).all() and model.given.find(sd, "sd") is None:
            if np.bincount(index, (rows.weights * rows.trials)[seen]).max() <= 1:
                found, fix = f"Each group of {term.factor!r} has a single outcome", "Drop the term"
            else:
                found = f"The outcome is the same throughout each group of {term.factor!r}"
                fix = "Fit one row for each group, without the term"
            raise ConvergenceError(
                f"{found}, so the data set no limit on {sd!r}. {fix}; or give that sd a prior, "
                "as priors={'sd': 'HalfNormal(1)'}."
            )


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
