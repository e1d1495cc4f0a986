"""What `elicit`, `update` and `compare` share."""

import re
from typing import Any

import tallies as tl
from tallies.cli import options
lazy from tallies.beliefs.observations import Events, Successes
lazy from tallies.beliefs.priors import vague_prior
lazy from tallies.distributions import parse_belief

_DIRICHLET = re.compile(r"\s*dirichlet\s*\(\[?(.*?)\]?\)\s*", re.IGNORECASE)


def prior_of_rate(text: str | None, exposure: float) -> Any:
    """The prior given, or Jeffreys's made proper, in whatever unit the exposure has."""
    return vague_prior(Events, exposure) if text is None else parse_belief(text)


def prior_of_proportion(text: str | None) -> Any:
    return vague_prior(Successes) if text is None else parse_belief(text)


def prior_of_shares(text: str | None, categories: int) -> Any:
    if text is None:
        return tl.Dirichlet([1] * categories)
    if call := _DIRICHLET.fullmatch(text):
        return tl.Dirichlet(options.by_category(call[1], "--prior"))
    raise tl.InputError(f'--prior is {text!r}; for categories write it like "Dirichlet(2, 1, 1)".')


def remark(prior: str | None) -> str:
    return "" if prior else "The prior is a vague one. Give --prior to use what you know."


def summary(distribution: Any, mass: float) -> dict[str, Any]:
    lower, upper = distribution.interval(mass)
    return {
        "median": distribution.median(),
        "lower": lower,
        "upper": upper,
        "mean": distribution.mean(),
        "sd": distribution.std(),
    }


def fields(distribution: Any, mass: float) -> dict[str, Any]:
    """A distribution for JSON. One that has no closed form has no text and no parameters."""
    parameters = distribution.parameters
    return {
        "distribution": distribution.text if parameters else None,
        "parameters": parameters,
        **({"categories": names} if (names := getattr(distribution, "categories", None)) else {}),
        **summary(distribution, mass),
    }
