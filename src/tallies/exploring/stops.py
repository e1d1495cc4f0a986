"""The values at which a slider stops: round numbers, so that a prior found by hand reads well."""

import math

import numpy as np

# About 32 steps of like size in each power of ten, through every whole number from 1 to 20.
_MANTISSAS = np.r_[10:20:1, 20:50:2.5, 50:100:5] / 10
_REACH = 30  # a positive number can be dragged to so many times more or less than its start
_STEPS = 50  # and any other so many steps each way
_NEAR_END = 0.05  # a chance that is this close to 0 or 1 needs finer steps than 0.01


def positive(value: float) -> list[float]:
    """Stops that multiply, around a value or else around 1."""
    centre = value or 1
    decade = math.floor(math.log10(centre))
    stops = [float(f"{m}e{power}") for power in range(decade - 2, decade + 3) for m in _MANTISSAS]
    return [stop for stop in stops if centre / _REACH <= stop <= centre * _REACH]


def chances(value: float, zero: bool = False, one: bool = False) -> list[float]:
    """Stops between 0 and 1, and at those ends that are allowed."""
    distance = min(value, 1 - value)
    if not 0 < distance < _NEAR_END:
        return [k / 100 for k in range(1 - zero, 100 + one)]
    near = [stop for stop in positive(distance) if stop < 1]
    return [0.0] * zero + near if value < 0.5 else [1.0] * one + [_tidy(1 - x) for x in near]


def counts(value: float) -> list[float]:
    """Whole stops from 0 to a few times the value."""
    top = max(_STEPS, 4 * value)
    step = max(1, _round_step(top / (3 * _STEPS)))
    return [float(k * step) for k in range(math.ceil(top / step) + 1)]


def even(value: float, spread: float) -> list[float]:
    """Stops that add, in steps of about a tenth of the spread."""
    step = _round_step(spread / 10)
    return [_tidy((round(value / step) + k) * step) for k in range(-_STEPS, _STEPS + 1)]


def _round_step(rough: float) -> float:
    """The nearest of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(rough))
    return min((m * power for m in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / rough)))


def _tidy(value: float) -> float:
    return float(f"{value:.15g}")
