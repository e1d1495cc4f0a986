"""The changes to one variable that an effect compares."""

import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tallies.answers.predict.extrapolation import far_outside
from tallies.design import Recipe, Table, Variable, columns_used, label_of
from tallies.errors import InputError, unknown
from tallies.regression.record import Fitted
from tallies.tables.column import NUMBER

Scenario: TypeAlias = Callable[[Table], Table]


class Setting(NamedTuple):
    """What is done to every row, and its name."""

    label: str
    scenario: Scenario


def predictors(fit: Fitted) -> list[str]:
    """The variables of the mean or the zero inflation, other than groups and offsets."""
    recipe = fit.design.recipe
    moving = {each.name for each in fit.family.predictors() if each.moves_mean}
    of_the_mean = columns_used(
        recipe.formula, tuple(each for each in recipe.model.further if each.name in moving)
    )
    return [
        name
        for name, variable in recipe.variables.items()
        if variable.kind != "group" and name in of_the_mean and name not in recipe.offset_names
    ]


def variable_named(recipe: Recipe, name: str) -> Variable:
    if not isinstance(name, str) or name not in recipe.variables:
        raise unknown("variable of the model", name, recipe.variables)
    return recipe.variables[name]


def set_to(name: str, value: Any) -> Setting:
    return Setting(label_of(value), lambda table: table.replace(name, value))


def given_settings(name: str, variable: Variable, values: Any) -> list[Setting]:
    """The settings for the values that a user gave."""
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if len(listed) < 2:
        raise InputError(
            f"values is {values!r}; give the value to start from and one or more to compare with "
            "it, as a list."
        )
    if variable.kind == "numeric":
        return [set_to(name, _number(name, variable, value)) for value in listed]
    for value in listed:
        if label_of(value) not in variable.levels:
            raise unknown(f"level of {name!r}:", label_of(value), variable.levels)
    return [set_to(name, label_of(value)) for value in listed]


def _number(name: str, variable: Variable, value: Any) -> float:
    """A number, or a percentage such as "10%", which is 0.1 as it is in a file."""
    if isinstance(value, str) and value.endswith("%") and NUMBER.fullmatch(value[:-1].strip()):
        points, share = float(value[:-1]), float(Decimal(value[:-1]) / 100)
        if points and variable.low <= points <= variable.high and variable.high > 1:
            raise InputError(
                f"{name!r} runs from {variable.low:g} to {variable.high:g}, so {value!r} could "
                f"mean {points:g} or {share:g}. Give one of those numbers."
            )
        value = share
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        raise InputError(f"{name!r} is a number, but values holds {value!r}; give numbers.")
    return float(value)


def natural_values(variable: Variable) -> list[Any] | None:
    """A variable's levels or its two values; None for any other number."""
    if variable.kind != "numeric":
        return list(variable.levels)
    return [variable.low, variable.high] if variable.two_valued else None


def step_of(variable: Variable) -> float:
    """One unit; or, where the data span less, the largest power of ten that they do span."""
    span = (variable.high - variable.low) * (1 + 1e-9)
    return 10.0 ** min(math.floor(math.log10(span)), 0) if span else 1


def stepped(recipe: Recipe, name: str, table: Table, step: float) -> list[Setting]:
    """Half a step below each row's value, and half a step above.

    Where the model is not defined just beyond the observed range, or is far from the data there,
    as log(x) may be, steps that would leave the range are moved inside it.
    """
    values = table.numbers(name)

    def limit(row: np.intp, beyond: float) -> float:
        probe = table.take(np.array([row])).replace(name, values[row] + beyond)
        defined = len(recipe.apply(probe, lenient=True).kept)
        free = defined and not far_outside(recipe, probe, name)
        return math.copysign(math.inf, beyond) if free else values[row]

    lowest, highest = limit(values.argmin(), -step / 2), limit(values.argmax(), step / 2)
    if highest == lowest:
        raise InputError(
            f"{name!r} is {lowest:g} in every row, so the data say nothing about its effect."
        )
    highest = max(highest - step, lowest)

    def moved(rise: float) -> Scenario:
        return lambda rows: rows.replace(
            name, np.clip(rows.numbers(name) - step / 2, lowest, highest) + rise
        )

    return [Setting(name, moved(0)), Setting(f"({name} + {step:g})", moved(step))]


def too_far(name: str, variable: Variable) -> InputError:
    low, high = f"{variable.low:g}", f"{variable.high:g}"
    return InputError(
        f"The model cannot follow {name!r} that far from its range, {low} to {high}. Give "
        f"values within it, such as values=[{low}, {high}]."
    )
