"""The names of a model's parameters, and the classes of priors that they belong to."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from tallies.design import GroupTerm, Recipe
from tallies.families import Family, Predictor

# A column with such a name keeps its backticks, as does one named like the model's own parameters.
_OUR_NAMES = {"coefficients", "cutpoints", "dispersion", "zero_inflation", "sd", "cor"}
_OUR_NAMES |= {"concentration", "shape", "scale"}
_OUR_PREFIXES = {"zero_inflation", "log_concentration", "log_shape", "log_scale"}


class Name(NamedTuple):
    """One top-level parameter.

    Attributes:
        text: Its name in summaries.
        kind: The class under which it can be given a prior.
        predictor: The linear predictor that it belongs to, or "cutpoints".
        is_intercept: Whether it is that predictor's intercept.
        is_positive: Whether it is shown as the exponential of its coefficient.
    """

    text: str
    kind: str
    predictor: str
    is_intercept: bool = False
    is_positive: bool = False


def linear_parts(family: Family, recipe: Recipe) -> dict[str, list[Predictor]]:
    """The linear predictors that each part of the formulas gives."""
    parts: dict[str, list[Predictor]] = {part: [] for part in recipe.model.predictors}
    for part, found in parts.items():
        for position, (key, prefix) in enumerate(recipe.support.repeats(part).items()):
            declared = family.repeated(part, position)
            found.append(replace(declared, name=key, prefix=prefix or declared.prefix))
    return parts


def top_names(family: Family, recipe: Recipe) -> list[Name]:
    """The coefficients of each linear predictor, then any cutpoints."""
    predictors = [each for part in linear_parts(family, recipe).values() for each in part]
    further, names = family.predictors()[1:], []
    ours = {each.name for each in further} | {each.alone for each in further} | _OUR_NAMES
    prefixes = {each.prefix.removesuffix(":") for each in further} | _OUR_PREFIXES
    ours |= {each.kind for term in recipe.terms for each in term.hyperparameters()}
    varying = {name for term in recipe.groups for name in term.loadings}
    varying |= {name for term in recipe.terms for name in term.loadings}
    for predictor in predictors:
        key, columns = predictor.name, recipe.columns[predictor.name]
        if predictor.alone and columns.names == ("Intercept",) and key not in varying:
            names.append(Name(predictor.alone, predictor.alone, key, True, True))
            continue
        for position, column in enumerate(columns.names):
            intercept = columns.has_intercept and position == 0
            if intercept and not predictor.intercept:
                continue
            kind = key if key in family.formulas else "Intercept" if intercept else "coefficients"
            first, colon, rest = column.partition(":")
            if not predictor.prefix and first in (prefixes if colon else ours):
                column = f"`{first}`{colon}{rest}"
            names.append(Name(predictor.prefix + column, kind, key, intercept))
    cutpoints = family.cutpoint_names(recipe.levels or ())
    return names + [Name(text, "cutpoints", "cutpoints") for text in cutpoints]


def sd_names(term: GroupTerm) -> list[str]:
    return [f"sd({column}|{term.factor})" for column in term.columns.names]


def cor_names(term: GroupTerm) -> list[str]:
    return [f"cor({a},{b}|{term.factor})" for a, b in combinations(term.columns.names, 2)]


def parameter_kinds(family: Family, recipe: Recipe) -> dict[str, str]:
    """Each parameter's class, as priors name it."""
    kinds = {name.text: name.kind for name in top_names(family, recipe)}
    for term in recipe.groups:
        kinds |= dict.fromkeys(sd_names(term), "sd") | dict.fromkeys(cor_names(term), "cor")
    for each in (each for term in recipe.terms for each in term.hyperparameters()):
        kinds |= dict.fromkeys(each.names, each.kind)
    return kinds
