"""Priors written as text, such as "Normal(0, 1)". The text is matched, and never evaluated."""

import re
from functools import cache
from inspect import Signature, signature
from reprlib import repr as brief
from typing import Any

from tallies.distributions.beta import Beta
from tallies.distributions.continuous import Prior
from tallies.distributions.gamma import Exponential, Gamma
from tallies.distributions.lkj import LKJ
from tallies.distributions.logistic import Logistic
from tallies.distributions.normal import HalfNormal, LogNormal, Normal
from tallies.distributions.other_names import misnamed
from tallies.distributions.student import HalfStudentT, StudentT
from tallies.errors import InputError, unknown

LONGEST_TEXT = 1000

_KINDS: list[Any] = [
    Normal,
    StudentT,
    Logistic,
    HalfNormal,
    HalfStudentT,
    Exponential,
    LogNormal,
    Gamma,
    Beta,
    LKJ,
]
_BY_NAME = {kind.__name__.casefold(): kind for kind in _KINDS}
_CAUCHY = {"cauchy": "StudentT(1, loc, scale)", "halfcauchy": "HalfStudentT(1, scale)"}
_CALL = re.compile(r"(\w+)\s*\(([^()]*)\)")
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_ARGUMENT = re.compile(rf"(?:(\w+)\s*=\s*)?({NUMBER})")


def parse_prior(text: str) -> Prior | LKJ:
    """Read a prior such as `"Normal(0, 1)"` or `"Beta(mode=0.25, concentration=10)"`.

    Letter case and underscores in the distribution's name do not matter.

    Raises:
        InputError: If the text is not such a call with plain numbers, or the numbers are invalid.
    """
    readable = isinstance(text, str) and len(text) <= LONGEST_TEXT
    if not (readable and (call := _CALL.fullmatch(text.strip()))):
        raise InputError(
            f"Cannot read the prior {brief(text)}. Write a name and its numbers, "
            "such as Normal(0, 1) or Beta(mode=0.25, concentration=10)."
        )
    name = call[1].casefold().replace("_", "")
    if name in _CAUCHY:
        raise InputError(f"Unknown prior {call[1]!r}. Write it as {_CAUCHY[name]}.")
    kind = _BY_NAME.get(name)
    if kind is None:
        raise unknown("prior", call[1], (kind.__name__ for kind in _KINDS))
    try:
        return kind(**_arguments(call[2], kind))
    except InputError as error:
        raise InputError(f"In the prior {text.strip()!r}: {error}") from None


def _arguments(text: str, kind: type) -> dict[str, float]:
    positional, allowed, required = _parameter_names(kind)
    usage = f"Write {kind.__name__}({', '.join(positional)})."
    values: dict[str, float] = {}
    for i, piece in enumerate(text.split(",") if text.strip() else []):
        if not (argument := _ARGUMENT.fullmatch(piece.strip())):
            raise InputError(f"{piece.strip()!r} is not a plain number. {usage}")
        if not argument[1] and i >= len(positional):
            raise InputError(f"there are too many numbers. {usage}")
        name = argument[1] or positional[i]
        if name not in allowed:
            raise misnamed(kind.__name__, [name], allowed)
        if name in values:
            raise InputError(f"{name} is given twice. {usage}")
        values[name] = float(argument[2])
    if missing := [name for name in required if name not in values]:
        raise InputError(f"{missing[0]} is missing. {usage}")
    return values


@cache
def _parameter_names(kind: type) -> tuple[list[str], list[str], list[str]]:
    """Those that may go unnamed, all of them, and those that are always needed."""
    parameters = signature(kind).parameters.values()
    return (
        [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD],
        [each.name for each in parameters],
        [each.name for each in parameters if each.default is Signature.empty],
    )
