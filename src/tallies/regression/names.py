"""The names of a model's parameters, and the classes of priors that they belong to."""

from itertools import combinations, pairwise
from typing import NamedTuple

from tallies.design import GroupTerm, Recipe
from tallies.families import FAMILIES, Family

_DISPERSIONS = {family.dispersion.name for family in FAMILIES.values() if family.dispersion}
_OUR_NAMES = {
    "coefficients",
    "cutpoints",
    "dispersion",
    "zero_inflation",
    "sd",
    "cor",
    *_DISPERSIONS,
}
_OUR_PREFIXES = {"zero_inflation", *(f"log_{name}" for name in _DISPERSIONS)}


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


def top_names(family: Family, recipe: Recipe) -> list[Name]:
    """The coefficients of each linear predictor, then the cutpoints, which replace an intercept."""
    names = []
    for predictor, columns in recipe.columns.items():
        for position, column in enumerate(columns.names):
            intercept = columns.has_intercept and position == 0
            if predictor == "mean":
                if not (intercept and family.outcome == "ratings"):
                    kind = "Intercept" if intercept else "coefficients"
                    names.append(Name(_quoted(column), kind, predictor, intercept))
            elif predictor == "dispersion" and family.dispersion:
                name = family.dispersion.name
                if columns.names == ("Intercept",):
                    names.append(Name(name, name, predictor, True, True))
                else:
                    names.append(Name(f"log_{name}:{column}", predictor, predictor, intercept))
            else:
                names.append(Name(f"{predictor}:{column}", predictor, predictor, intercept))
    if family.outcome == "ratings":
        pairs = pairwise(recipe.levels or ())
        names += [Name(f"cutpoint[{low}|{high}]", "cutpoints", "cutpoints") for low, high in pairs]
    return names


def sd_names(term: GroupTerm) -> list[str]:
    return [f"sd({column}|{term.factor})" for column in term.columns.names]


def cor_names(term: GroupTerm) -> list[str]:
    return [f"cor({a},{b}|{term.factor})" for a, b in combinations(term.columns.names, 2)]


def parameter_kinds(family: Family, recipe: Recipe) -> dict[str, str]:
    """Each parameter's class, as priors name it."""
    kinds = {name.text: name.kind for name in top_names(family, recipe)}
    for term in recipe.groups:
        kinds |= dict.fromkeys(sd_names(term), "sd") | dict.fromkeys(cor_names(term), "cor")
    return kinds


def _quoted(column: str) -> str:
    """Keep backticks around a predictor whose name would be taken for one of ours."""
    first, colon, rest = column.partition(":")
    return (
        f"`{first}`{colon}{rest}" if first in (_OUR_PREFIXES if colon else _OUR_NAMES) else column
    )
