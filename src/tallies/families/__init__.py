"""The likelihoods. A new family is one file here and one line in `FAMILIES`."""

from tallies.errors import FormulaError
from tallies.families import (
    beta,
    beta_binomial,
    binomial,
    categories,
    com_poisson,
    gamma_poisson,
    gamma_poisson_linear,
    ordered_beta,
    ordinal,
    poisson,
    stepwise,
)
from tallies.families.base import Family, Linear, Observed
from tallies.families.hurdle import HurdleFamily
from tallies.families.naming import family_named
from tallies.families.predictors import Noise, Predictor, Totals
from tallies.families.recording import as_recorded
from tallies.families.wrapper import Wrapper
from tallies.families.zero_inflated import ZeroInflated

__all__ = [
    "FAMILIES",
    "WRAPPERS",
    "Family",
    "Linear",
    "Noise",
    "Observed",
    "Predictor",
    "Totals",
    "as_recorded",
    "get_family",
]

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        binomial.BinomialFamily(),
        beta_binomial.BetaBinomialFamily(),
        poisson.PoissonFamily(),
        gamma_poisson.GammaPoissonFamily(),
        gamma_poisson_linear.GammaPoissonLinearFamily(),
        com_poisson.ComPoissonFamily(),
        beta.BetaFamily(),
        ordered_beta.OrderedBetaFamily(),
        ordinal.OrdinalFamily(),
        stepwise.SequentialFamily(),
        stepwise.AdjacentFamily(),
        categories.CategoricalFamily(),
        categories.MultinomialFamily(),
        categories.DirichletMultinomialFamily(),
    )
}
WRAPPERS: dict[str, type[Wrapper]] = {
    wrapper.added.name: wrapper for wrapper in (ZeroInflated, HurdleFamily)
}


def get_family(name: str, link: str | None = None, **formulas: str | None) -> Family:
    """The family of that name, with the formulas of its dispersion and of any wrapper."""
    for key, text in formulas.items():
        if not isinstance(text, str | None):
            raise FormulaError(f"{key} must be a formula such as '1' or '~ x', not {text!r}.")
    given = {key: text for key, text in formulas.items() if text is not None}
    own = {key: text for key, text in given.items() if key not in WRAPPERS}
    family = FAMILIES[family_named(name, FAMILIES)].configured(link, own)
    for key, wrapper in WRAPPERS.items():
        if key in given:
            family = family.own_wrappers.get(key, wrapper)(family, given[key])
    return family
