"""Weighted mixtures of distributions."""

import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, frozen
from tallies.distributions import checks
from tallies.distributions.base import Distribution, quietly
from tallies.distributions.conjugate import Conjugate
from tallies.distributions.continuous import Continuous
from tallies.distributions.discrete import Discrete
from tallies.distributions.from_draws import from_draws
from tallies.distributions.prior_text import LONGEST_TEXT, NUMBER, parse_prior
from tallies.errors import InputError
from tallies.special.sums import log_sum

_MIXTURE = re.compile(
    rf"mixture\s*\(\s*\[([^][]*)\]\s*,\s*\[\s*({NUMBER}(?:\s*,\s*{NUMBER})*)\s*\]\s*\)",
    re.IGNORECASE,
)
_BETWEEN_CALLS = re.compile(r"(?<=\))\s*,")


class _Weighted(Distribution):
    """What mixtures of densities and of counts share."""

    components: tuple[Any, ...]
    weights: Floats
    log_weights: Floats

    def __init__(self, components: Sequence[Distribution | str], weights: ArrayLike) -> None:
        parts = _checked_components(components)
        weights = checks.not_negative("weights", weights)
        if weights.shape != (len(parts),) or not weights.any():
            raise InputError(
                f"weights is {weights}; give one for each of the {len(parts)} components, "
                "not all of them 0."
            )
        shapes = {f"component {i}": part.mean() for i, part in enumerate(parts)}
        weights = frozen(weights / weights.sum())
        self._set(components=parts, weights=weights, batch_shape=checks.common_shape(**shapes))
        self._set(_parts=parts, _parameters={"weights": weights})
        with quietly():
            self._set(log_weights=frozen(np.log(weights)))

    @classmethod
    def from_log_weights(cls, components: Sequence[Distribution], log_weights: Floats) -> Self:
        """The mixture whose weights are proportional to exp(log_weights)."""
        log_weights = log_weights - log_sum(log_weights)
        mixture = cls(components, np.exp(log_weights))
        mixture._set(log_weights=frozen(log_weights))
        return mixture

    def support(self) -> tuple[Any, Any]:
        lowest, highest = zip(*(part.support() for _, part in self._present()), strict=True)
        return reduce(np.minimum, lowest), reduce(np.maximum, highest)

    def mean(self) -> Floats:
        return self._average(lambda part: part.mean())

    def var(self) -> Floats:
        mean = self.mean()
        with quietly():
            return self._average(lambda part: part.var() + (part.mean() - mean) ** 2)

    def _call(self, show: Callable[[Floats], str]) -> str:
        parts = ", ".join(part._call(show) for part in self.components)
        return f"Mixture([{parts}], {show(self.weights)})"

    def _present(self) -> list[tuple[float, Any]]:
        pairs = zip(self.log_weights, self.components, strict=True)
        return [(log_weight, part) for log_weight, part in pairs if log_weight > -np.inf]

    def _average(self, value: Callable[[Distribution], Floats]) -> Floats:
        return self._each(sum(np.exp(weight) * value(part) for weight, part in self._present()))

    def _log_average(self, log_value: Callable[[Any], Floats]) -> Floats:
        terms = (log_weight + log_value(part) for log_weight, part in self._present())
        return log_sum(np.array(np.broadcast_arrays(*terms, self._each(0))[:-1]), axis=0)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return np.minimum(self._log_average(lambda part: part._log_probability(x, upper)), 0)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any:
        chosen = rng.choice(len(self.components), size, p=self.weights)
        draws = self.components[0]._draw(rng, size)
        for i, part in enumerate(self.components[1:], 1):
            draws = np.where(chosen == i, part._draw(rng, size), draws)
        return draws


class Mixture(_Weighted, Conjugate):
    """A draw from one of several distributions, chosen with the given weights.

    Weights are scaled to sum to 1. A mixture of Betas or of Gammas stays conjugate. A mixture of
    distributions of counts has `pmf` in place of `pdf`.

    Attributes:
        components: The distributions.
        weights: Their probabilities.
        log_weights: The logs of those, which keep a weight that is too small for a float.
    """

    def __new__(cls, components: Sequence[Distribution | str] = (), weights: ArrayLike = ()) -> Any:
        if isinstance(components, Sequence) and components and isinstance(components[0], Discrete):
            return _DiscreteMixture(components, weights)
        return super().__new__(cls)

    @staticmethod
    def from_draws(
        draws: ArrayLike, family: str = "beta", components: int | None = None
    ) -> Mixture:
        """A conjugate mixture that matches draws, such as those of another program's posterior.

        Args:
            draws: An array of any shape.
            family: `"beta"` for a chance, or `"gamma"` for a rate.
            components: How many to use. By default, up to four, while each clearly fits better.
        """
        return Mixture(*from_draws(draws, family, components))

    def _log_density(self, x: Floats) -> Floats:
        return self._log_average(lambda part: part.logpdf(x))

    def _landmarks(self) -> Floats:
        return np.concatenate([part.knots for _, part in self._present()])


class _DiscreteMixture(_Weighted, Discrete):
    def _log_density(self, x: Floats) -> Floats:
        return self._log_average(lambda part: part.logpmf(x))


def components(belief: Continuous) -> list[tuple[float, Any]]:
    """The log weight and the distribution of each part, through mixtures of mixtures."""
    if not isinstance(belief, Mixture):
        return [(0.0, belief)]
    return [
        (outer + inner, leaf)
        for outer, part in belief._present()
        for inner, leaf in components(part)
    ]


def parse_belief(text: str) -> Any:
    """Read one prior, or a mixture of them."""
    if len(text) > LONGEST_TEXT or not text.lstrip().casefold().startswith("mixture"):
        return parse_prior(text)
    if not (call := _MIXTURE.fullmatch(text.strip())):
        raise InputError(
            "Write a mixture as its components and then their weights, such as "
            "Mixture([Beta(40, 10), Beta(1, 1)], [0.8, 0.2])."
        )
    return Mixture(_BETWEEN_CALLS.split(call[1]), [float(each) for each in call[2].split(",")])


def _checked_components(components: Sequence[Distribution | str]) -> tuple[Any, ...]:
    listed = components if isinstance(components, Sequence) else ()
    parts = tuple(parse_prior(part) if isinstance(part, str) else part for part in listed)
    kinds = (Continuous, Discrete)
    if not parts or not any(all(isinstance(part, kind) for part in parts) for kind in kinds):
        raise InputError(
            f"components is {components!r}; give a list of tallies distributions that are all "
            "continuous or all discrete, such as [Beta(40, 10), Beta(1, 1)]."
        )
    return parts
