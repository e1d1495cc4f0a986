"""Priors from stated beliefs: check the request, solve it, and show how well it was met."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from tallies.distributions import checks, display
from tallies.distributions.base import quietly
from tallies.distributions.conjugate import Conjugate
from tallies.distributions.continuous import Prior
from tallies.distributions.matching import Pair, Solvable, match_mass, match_quantiles
from tallies.errors import InputError
from tallies.text import aligned, percent

_FORMS = ("lower, upper", "lower, upper, mode", "lower, upper, mean", "quantiles")


class Demand(NamedTuple):
    """One thing that was asked of a prior, and what the prior has."""

    name: str
    asked: float
    achieved: float


@dataclass(frozen=True)
class Statements:
    """A checked belief: `mass` between two bounds, with quantiles or else a mode or a mean."""

    lower: float
    upper: float
    mass: float
    quantiles: tuple[Pair, ...] = ()
    mode: float | None = None
    mean: float | None = None

    @classmethod
    def of(cls, family: Solvable, mass: Any, **given: Any) -> Statements:
        """The request that the arguments of `elicit` make."""
        form = checks.chosen_form(f"{family.name}.elicit", _FORMS, **given)
        if form == "quantiles":
            pairs = _checked_quantiles(family, given["quantiles"])
            return cls(pairs[0][1], pairs[-1][1], pairs[-1][0] - pairs[0][0], pairs)
        mass = checks.mass(mass)
        values = {name: _checked_value(family, name, given[name]) for name in form.split(", ")}
        lower, upper = values.pop("lower"), values.pop("upper")
        if lower >= upper:
            raise InputError(f"lower is {lower:g} and upper is {upper:g}; lower must be smaller.")
        for name, centre in values.items():
            if not lower <= centre <= upper or (name == "mean" and centre in (0, family.top)):
                raise InputError(
                    f"{name} is {centre:g}; it must lie between {lower:g} and {upper:g}."
                )
            return cls(lower, upper, mass, (), values.get("mode"), values.get("mean"))
        if lower == 0 or upper == family.top:
            raise InputError(
                f"No {family.name} has equal tails outside {lower:g} to {upper:g}, as there is no "
                "room for one of them. Move that bound inwards, or give a mode or a mean."
            )
        return cls(lower, upper, mass, (((1 - mass) / 2, lower), ((1 + mass) / 2, upper)))

    def solve(self, family: Solvable) -> Pair:
        """The parameters that meet it."""
        if self.quantiles:
            parameters = match_quantiles(family, *np.transpose(self.quantiles))
        else:
            centred = family.with_mode if self.mean is None else family.with_mean
            members = partial(centred, self.mean or self.mode or 0.0)
            parameters = match_mass(family, members, self.lower, self.upper, self.mass)
        achieved = family.cdf(*parameters, self.upper) - family.cdf(*parameters, self.lower)
        if len(self.quantiles) <= 2 and not abs(achieved - self.mass) < 1e-6:
            raise InputError(
                f"The range {display.span(self.lower, self.upper)} is too narrow or too wide for "
                f"a {family.name} whose parameters are floating-point numbers."
            )
        return parameters


class Elicitable(Prior, Conjugate):
    """A prior that may have been solved for, and then remembers what was asked.

    Attributes:
        request: The belief that it was made from, if any.
    """

    request: Statements | None = None

    @property
    def targets(self) -> tuple[Demand, ...]:
        """What `elicit` was asked for, beside what it achieved; empty for any other prior."""
        if (asked := self.request) is None:
            return ()
        if asked.quantiles:
            return tuple(
                Demand(f"{percent(p)} quantile", value, float(self.ppf(p)))
                for p, value in asked.quantiles
            )
        inside = float(self.cdf(asked.upper) - self.cdf(asked.lower))
        mass = Demand(f"mass in {display.span(asked.lower, asked.upper)}", asked.mass, inside)
        if asked.mode is not None:
            return Demand("mode", asked.mode, float(self.mode())), mass
        return Demand("mean", asked.mean or 0.0, float(self.mean())), mass

    def __str__(self) -> str:
        if self.request is None:
            return self._headline()
        digits = display.digits_between(self.request.lower, self.request.upper)
        rows = [
            (name, display.number(asked, digits), display.number(achieved, digits))
            for name, asked, achieved in self.targets
        ]
        return f"{self._headline()}\n\n{aligned([('', 'asked', 'achieved'), *rows], '<>>')}"

    def _headline(self) -> str:
        return super().__str__()

    @classmethod
    def _elicit(cls, family: Solvable, mass: Any, **given: Any) -> Self:
        request = Statements.of(family, mass, **given)
        with quietly():
            parameters: tuple[Any, ...] = request.solve(family)
        prior = cls(*parameters)
        prior._set(request=request)
        return prior


def _checked_value(family: Solvable, name: str, value: Any) -> float:
    check = checks.probability if family.top == 1 else checks.not_negative
    return checks.single(name, check(name, value))


def _checked_quantiles(family: Solvable, quantiles: object) -> tuple[Pair, ...]:
    if not isinstance(quantiles, Mapping) or len(quantiles) < 2:
        raise InputError(
            f"quantiles is {quantiles!r}; give two or more {{probability: value}} pairs, "
            "such as {0.1: 0.05, 0.9: 0.4}."
        )
    key = "A quantile's probability"
    pairs = sorted(
        (
            checks.single(key, checks.fraction(key, p)),
            _checked_value(family, f"Quantile {p}", value),
        )
        for p, value in quantiles.items()
    )
    if not (np.diff([0, *(value for _, value in pairs), family.top]) > 0).all():
        raise InputError(
            f"quantiles is {dict(pairs)}; the values must rise with their probabilities, and lie "
            f"strictly between 0 and {family.top:g}."
        )
    return tuple(pairs)
