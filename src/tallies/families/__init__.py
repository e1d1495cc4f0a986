"""The likelihoods. A new family is one file here and one line in `FAMILIES`."""

from tallies.errors import InputError, unknown
from tallies.families import (
    beta_binomial,
    binomial,
    gamma_poisson,
    gamma_poisson_linear,
    ordinal,
    poisson,
)
from tallies.families.base import Family, Linear, Observed, Totals
from tallies.families.zero_inflated import ZeroInflated

__all__ = ["FAMILIES", "Family", "Linear", "Observed", "Totals", "get_family"]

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
ALIASES = {"negative_binomial": "gamma_poisson"}


def get_family(name: str, zero_inflated: bool = False) -> Family:
    """The family of that name, with structural zeros if asked."""
    family = FAMILIES.get(ALIASES.get(name, name)) if isinstance(name, str) else None
    if family is None:
        raise unknown("family", name, [*FAMILIES, *ALIASES])
    if zero_inflated and family.outcome == "ratings":
        raise InputError(
            f"zero_inflation is for counts and proportions; the {name} family has no zero to "
            "inflate. Leave it out."
        )
    return ZeroInflated(family) if zero_inflated else family
