"""What `elicit`, `update` and `compare` share."""

import re
from typing import Any

import tallies as tl
from tallies.cli import options

_DIRICHLET = re.compile(r"\s*dirichlet\s*\(\[?(.*?)\]?\)\s*", re.IGNORECASE)
VAGUE_EXPOSURE = 1e-6


def prior_of_rate(text: str | None, exposure: float) -> Any:
    """The prior given, or Jeffreys's made proper, in whatever unit the exposure has."""
    return text or tl.Gamma(0.5, VAGUE_EXPOSURE * exposure if 0 < exposure < float("inf") else 1)


def prior_of_proportion(text: str | None) -> Any:
    return text or tl.Beta(1, 1)


def prior_of_shares(text: str | None, categories: int) -> Any:
    if text is None:
        return tl.Dirichlet([1] * categories)
    if call := _DIRICHLET.fullmatch(text):
        return tl.Dirichlet([options.number(each, "--prior") for each in options.split(call[1])])
    raise tl.InputError(f'--prior is {text!r}; with --counts write it like "Dirichlet(2, 1, 1)".')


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
        **summary(distribution, mass),
    }
