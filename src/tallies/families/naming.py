"""The family that a name means, in this library's words or in another's."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from tallies.errors import InputError, listing

# The very same models in brms, glmmTMB, gamlss, Stan, Bambi, statsmodels, MASS and ordinal. Beware
# that gamlss's NBI is the others' NB2, and its NBII their NB1.
OTHER_NAMES = {
    "binomial": "bernoulli binary binom logistic logit",
    "beta_binomial": "betabin betabinom",
    "poisson": "pois",
    "gamma_poisson": "negative_binomial negative_binomial_2 neg_binomial neg_binomial_2 negbin "
    "negbinom nbinomial nbinom nbinom2 nb nb2 nbi",
    "gamma_poisson_linear": "negative_binomial_1 nbinom1 nb1 nbii",
    "com_poisson": "compois cmp conway_maxwell_poisson",
    "beta": "beta_family betareg beta_proportion",
    "ordered_beta": "ordbeta ordbetareg",
    "ordinal": "cumulative cumulative_logit ordered_logit ordered_logistic ordinal_logistic "
    "proportional_odds ologit polr clm clmm",
    "ordinal_sequential": "sequential sratio stopping_ratio",
    "ordinal_adjacent": "adjacent acat adjacent_category adjacent_categories",
    "categorical": "nominal softmax multinom mlogit mnlogit multinomial_logit categorical_logit",
    "dirichlet_multinomial": "dirmult",
}
# Methods without a likelihood, and the families that serve their purpose.
QUASI = {"quasipoisson": "gamma_poisson_linear", "quasibinomial": "beta_binomial"}
# Other tools' families that are one of ours with an argument, by the start of their names.
ADDITIONS = {
    "zeroinflated|zi": "zero_inflation='1'",
    "hurdle": "hurdle='1'",
    "zerotruncated|truncated|zt|pos": "y | trunc(lb=1), or with hurdle='1' if there are zeros",
}
_WITH_ENDS = re.compile("(?:zero|one|zeroone)inflatedbeta|zibeta|zoib|hurdlebeta")
_TYPO = 0.85  # the likeness of a short name to itself with two letters swapped


def family_named(name: object, families: Collection[str]) -> str:
    """Which of `families` is meant. Case and punctuation do not matter."""
    if isinstance(name, str) and name in families:
        return name
    own = {_key(each): each for each in families}
    known = {
        _key(each): ours for ours, names in OTHER_NAMES.items() for each in names.split()
    } | own
    key = _key(name) if isinstance(name, str) else ""
    if key in known:
        return known[key]
    if _WITH_ENDS.fullmatch(key):
        raise InputError(
            f"tallies has no {name!r}. For shares with 0 or 1, use 'ordered_beta', and add "
            "hurdle='1' if the zeros have a cause of their own."
        )
    for start, addition in ADDITIONS.items():
        found = re.fullmatch(f"(?:{start})(.+)", key)
        if found and (base := (known | {"p": "poisson", "b": "binomial"}).get(found[1])):
            raise InputError(f"Here {name!r} is the family {base!r} with {addition}.")
    hint = ""
    if key in QUASI:
        hint = f" It has no likelihood; {QUASI[key]!r} allows for extra spread, and has one."
    # A known name with more to it, as in genpoisson or tpoisson, is another model and no typo.
    spellings = [*own, "negativebinomial"]
    alike = [each for each in spellings if each[0] == key[:1] and abs(len(each) - len(key)) < 2]
    if nearest := get_close_matches(key, alike, n=1, cutoff=_TYPO):
        hint = f" Did you mean {known[nearest[0]]!r}?"
    raise InputError(f"tallies has no family {name!r}.{hint} Its families are {listing(families)}.")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
