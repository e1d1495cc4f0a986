"""The likely reason why a model could not be fitted, and what to try."""

from collections.abc import Sequence

from tallies.regression.model import Model
from tallies.regression.notes import FEW_GROUPS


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
