"""Refusing formulas that can be computed, but would not fit what their writer meant.

These checks are made when a recipe is learned and not when it is loaded, so a saved fit opens
whatever its formula.
"""

from tallies.design.recipe import Recipe
from tallies.errors import FormulaError
from tallies.formula.expressions import BareColumn


def check_intent(recipe: Recipe) -> None:
    _check_outcome(recipe)
    _check_squares(recipe)
    _check_group_terms(recipe)


def _check_outcome(recipe: Recipe) -> None:
    """An outcome predicts itself perfectly, and leaves every other effect at zero."""
    outcome = recipe.model.outcome
    if isinstance(outcome, BareColumn) and any(
        outcome.name in factor.expression.names for factor in recipe.model.factors
    ):
        raise FormulaError(
            f"{outcome.name!r} is the outcome, so it cannot be a predictor too. Take it out of the "
            "terms; for an earlier value of it, make a column of its own."
        )


def _check_squares(recipe: Recipe) -> None:
    """In the algebra of terms x:x is x, which is true of labels but not of numbers."""
    for factor in recipe.model.squared:
        if recipe.learned.levels_of(recipe.model, factor) is None:
            name = factor.name
            raise FormulaError(
                f"The formula crosses {name} with itself, which gives {name} again: between "
                f"terms, **, ^, * and : make interactions. For a power, write I({name} ** 2)."
            )


def _check_group_terms(recipe: Recipe) -> None:
    """An effect varies once by the same groups, in whatever order their parts are written."""
    seen = set()
    for term in recipe.groups:
        factor = term.factor
        parts = frozenset(part.expression.text for part in recipe.groupings[factor].parts)
        for name in term.columns.names:
            if (key := (tuple(sorted(name.split(":"))), parts)) in seen:
                raise FormulaError(
                    f"{name!r} varies by {factor!r} in two group terms. Join them, or start one "
                    f"with 0 +, as in (1 | {factor}) + (0 + x | {factor})."
                )
            seen.add(key)
