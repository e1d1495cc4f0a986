"""The changes to one variable that an effect compares."""

import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from tallies.design import Recipe, Table, Variable, columns_used, label_of
from tallies.errors import InputError, unknown

if TYPE_CHECKING:
    from tallies.regression.result import Fit

Scenario: TypeAlias = Callable[[Table], Table]


class Setting(NamedTuple):
    """What is done to every row, and its name."""

    label: str
    scenario: Scenario


def predictors(fit: "Fit") -> list[str]:
    """The variables of the mean or the zero inflation, other than groups and offsets."""
    recipe = fit.design.recipe
    of_the_mean = columns_used(recipe.formula, None, recipe.zero_inflation)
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
    for value in listed:
        if variable.kind != "numeric":
            if label_of(value) not in variable.levels:
                raise unknown(f"level of {name!r}:", label_of(value), variable.levels)
        elif not isinstance(value, Real | np.bool_) or not math.isfinite(value):
            raise InputError(f"{name!r} is a number, but values holds {value!r}; give numbers.")
    convert = float if variable.kind == "numeric" else label_of
    return [set_to(name, convert(value)) for value in listed]


def natural_values(variable: Variable) -> list[Any] | None:
    """A variable's levels or its two values; None for any other number."""
    if variable.kind != "numeric":
        return list(variable.levels)
    return [variable.low, variable.high] if variable.two_valued else None


def unit_step(recipe: Recipe, name: str, table: Table) -> list[Setting]:
    """Half a unit below each row's value, and half a unit above.

    Where the model is not defined beyond the observed range, as log(x) may not be, steps that
    would leave the range are moved inside it.
    """
    values = table.numbers(name)

    def limit(row: np.intp, beyond: float) -> float:
        probe = table.take(np.array([row])).replace(name, values[row] + beyond)
        defined = len(recipe.apply(probe, lenient=True).kept)
        return math.copysign(math.inf, beyond) if defined else values[row]

    lowest, highest = limit(values.argmin(), -0.5), limit(values.argmax(), 0.5)
    if highest - lowest < 1:
        raise too_long_a_step(name, recipe.variables[name])

    def moved(step: float) -> Scenario:
        return lambda rows: rows.replace(
            name, np.clip(rows.numbers(name) - 0.5, lowest, highest - 1) + step
        )

    return [Setting(name, moved(0)), Setting(f"({name} + 1)", moved(1))]


def too_long_a_step(name: str, variable: Variable) -> InputError:
    low, high = f"{variable.low:g}", f"{variable.high:g}"
    return InputError(
        f"The model cannot follow {name!r} that far from its range, {low} to {high}. Give "
        f"values within it, such as values=[{low}, {high}]."
    )
