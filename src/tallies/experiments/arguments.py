"""Checks of the arguments that plans and experiments share."""

from reprlib import repr as brief
from typing import Any

from tallies.distributions import checks
from tallies.errors import InputError, unknown

THRESHOLD = 0.975
SIGNS = {"higher": 1, "lower": -1}


def sign_of(better: str) -> int:
    if not isinstance(better, str) or better not in SIGNS:
        raise unknown("value of better", better, SIGNS)
    return SIGNS[better]


def fraction(name: str, value: Any) -> float:
    return checks.single(name, checks.fraction(name, value))


def number(name: str, value: Any) -> float:
    return checks.single(name, checks.finite(name, value))


def is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) or getattr(value, "ndim", 0) == 1


def pair(name: str, value: Any) -> tuple[Any, Any]:
    if not is_pair(value):
        return value, value
    if len(value) != 2:
        raise InputError(f"{name} is {brief(value)}; give one, or two as (control, treatment).")
    control, treatment = value
    return control, treatment
