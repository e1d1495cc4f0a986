"""Transforms that learn from the training data. They are formulaic's, with weights."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.formula import limits
from tallies.tables.summaries import Moments, weighted_sum

type State = Mapping[str, list[float]]


class Summarise(Protocol):
    """Applies a function to the values and weights in each part of the training data."""

    def __call__[T](self, summary: Callable[[Floats, Floats], T], /) -> list[T]: ...


class Transform(Protocol):
    @property
    def fields(self) -> Sequence[int]:
        """What names the columns of a basis; empty for a transform that gives one variable."""

    def learn(self, summarise: Summarise) -> State: ...

    def apply(self, x: Floats, state: State) -> Floats:
        """The transformed values; (column, row) for a basis."""


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) <= limits.MAGNITUDE


def require(condition: object, rule: str) -> None:
    if not condition:
        raise ValueError(rule)


@dataclass(frozen=True)
class Standardisation:
    """(x - center) / scale, where True stands for the mean and the sd."""

    center: float = True
    scale: float = True
    ddof: float = 1
    fields = ()

    def __post_init__(self) -> None:
        options = (self.center, self.scale, self.ddof)
        require(all(map(is_number, options)), "its options must be True, False or numbers")

    def learn(self, summarise: Summarise) -> State:
        moments = Moments.combine(summarise(Moments.of))
        centre = moments.mean if self.center is True else float(self.center)
        squares = moments.squares + moments.weight * (moments.mean - centre) ** 2
        sd = (squares / max(moments.weight - self.ddof, 1)) ** 0.5
        return {"line": [centre, (sd if self.scale is True else float(self.scale)) or 1.0]}

    def apply(self, x: Floats, state: State) -> Floats:
        centre, scale = state["line"]
        return (x - centre) / scale


def standardize(center: float = True, rescale: float = True, ddof: float = 0) -> Standardisation:
    return Standardisation(center, rescale, ddof)


def center() -> Standardisation:
    return Standardisation(scale=False)


@dataclass(frozen=True)
class Polynomial:
    """Orthonormal polynomials, by the recurrence p' = (x - alpha) p - (norm / last norm) p_last."""

    degree: int = 1
    raw: bool = False

    def __post_init__(self) -> None:
        top = limits.POLYNOMIAL_DEGREE
        valid = isinstance(self.degree, int) and 1 <= self.degree <= top
        require(valid, f"its degree must be a whole number from 1 to {top}")

    @property
    def fields(self) -> Sequence[int]:
        return range(self.degree) if self.raw else range(1, self.degree + 1)

    def learn(self, summarise: Summarise) -> State:
        moments = Moments.combine(summarise(Moments.of))
        state = {"line": [moments.mean, moments.unit], "alphas": [], "norms": []}

        def sums(x: Floats, weights: Floats) -> list[float]:
            z, polynomials = self._recur(x, state)
            square = polynomials[-1] ** 2
            return [weighted_sum(square, weights), weighted_sum(z * square, weights)]

        for degree in range(self.degree + 1):
            norm, moment = np.sum(summarise(sums), axis=0).tolist()
            if degree and not norm > 1e-16 * state["norms"][-1]:
                raise InputError(
                    f"a polynomial of degree {self.degree} needs {self.degree + 1} distinct "
                    f"values, and there are {degree}. Lower the degree"
                )
            state["alphas"].append(moment / norm)
            state["norms"].append(norm)
        return state

    def apply(self, x: Floats, state: State) -> Floats:
        _, polynomials = self._recur(x, state)
        return np.array(polynomials[1:]) / np.sqrt(state["norms"][1:])[:, None]

    def _recur(self, x: Floats, state: State) -> tuple[Floats, list[Floats]]:
        """Standardised x, and the polynomials in it as far as they have been learned."""
        (mean, unit), norms = state["line"], state["norms"]
        z = (x - mean) / unit
        polynomials: list[Floats] = [np.ones_like(z)]
        for k, alpha in enumerate(state["alphas"][: self.degree]):
            last = norms[k] / norms[k - 1] * polynomials[k - 1] if k else 0
            polynomials.append((z - alpha) * polynomials[k] - last)
        return z, polynomials
