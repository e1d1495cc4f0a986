"""Priors that the user gives: reading them, and finding the one for a parameter."""

from collections.abc import Mapping
from typing import Any

from tallies.distributions import LKJ, Beta, parse_prior
from tallies.distributions.continuous import Prior
from tallies.errors import InputError, unknown


class GivenPriors:
    """Priors keyed by a parameter's name or class, checked against the model."""

    def __init__(self, priors: Mapping[str, Any] | None, kinds: dict[str, str]) -> None:
        """`kinds` holds each parameter's class."""
        if not isinstance(priors, Mapping | None):
            raise InputError(
                f"priors is {priors!r}; give a dict such as {{'coefficients': 'Normal(0, 1)'}}."
            )
        keys = {kind: kind for kind in kinds.values()} | kinds
        self._priors = {}
        for key, prior in (priors or {}).items():
            if key not in keys:
                raise unknown("prior key for this model", key, keys)
            self._priors[key] = _checked(key, keys[key], prior)
        self.kinds = {keys[key] for key in self._priors}

    def find(self, name: str, kind: str) -> Any:
        """The prior given by name, else by class, else None."""
        return self._priors.get(name, self._priors.get(kind))

    def texts(self) -> dict[str, str]:
        return {key: prior.text for key, prior in self._priors.items()}


def _checked(key: str, kind: str, prior: Any) -> Any:
    if isinstance(prior, str):
        try:
            prior = parse_prior(prior)
        except InputError as error:
            raise InputError(f"The prior for {key!r} cannot be read. {error}") from None
    problem = _problem(kind, prior)
    if problem:
        raise InputError(f"{prior!r} cannot be the prior for {key!r}: {problem}.")
    return prior


def _problem(kind: str, prior: Any) -> str | None:
    if kind == "cor":
        return None if isinstance(prior, LKJ) else "correlations take an LKJ prior, such as LKJ(2)"
    if kind == "shares":
        return "the steps' shares are always Dirichlet(1)"
    if kind == "share":
        is_beta = isinstance(prior, Beta) and not prior.batch_shape
        return None if is_beta else "a share takes a Beta prior, such as Beta(1, 1)"
    if not isinstance(prior, Prior) or prior.batch_shape:
        return "give one continuous distribution, such as tl.Normal(0, 1) or 'Normal(0, 1)'"
    lower, upper = prior.support()
    if upper < float("inf"):
        return "this parameter has no upper bound. Use a Normal, StudentT, Gamma or LogNormal"
    if kind == "cutpoints" and lower > -float("inf"):
        return "cutpoints may be negative. Use a Normal, StudentT or Logistic"
    return None
