"""The likelihoods. A new family is one file here and one line in `FAMILIES`."""

from tallies.errors import InputError
from tallies.families import (
    beta_binomial,
    binomial,
    gamma_poisson,
    gamma_poisson_linear,
    ordinal,
    poisson,
)
from tallies.families.base import Dispersion, Family, Linear, Observed, Totals
from tallies.families.naming import family_named
from tallies.families.zero_inflated import ZeroInflated

__all__ = ["FAMILIES", "Dispersion", "Family", "Linear", "Observed", "Totals", "get_family"]

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        binomial.BinomialFamily(),
        beta_binomial.BetaBinomialFamily(),
        poisson.PoissonFamily(),
        gamma_poisson.GammaPoissonFamily(),
        gamma_poisson_linear.GammaPoissonLinearFamily(),
        ordinal.OrdinalFamily(),
    )
}


def get_family(name: str, zero_inflated: bool = False) -> Family:
    """The family of that name, with structural zeros if asked."""
    family = FAMILIES[family_named(name, FAMILIES)]
    if zero_inflated and family.support.has_levels:
        raise InputError(
            f"zero_inflation is for counts and proportions; the {name} family has no zero to "
            "inflate. Leave it out."
        )
    return ZeroInflated(family) if zero_inflated else family
