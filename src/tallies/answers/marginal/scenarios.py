"""The values that rows are set to, for means and effects."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from tallies.answers.marginal.population import is_declared, levels_in_order
from tallies.answers.ordering import control_first
from tallies.answers.predict.extrapolation import check_percentage, far_outside
from tallies.design import Design, Recipe, Table, Variable, label_of
from tallies.errors import InputError, unknown
from tallies.formula.dates import settable_names
from tallies.regression.record import Fitted
from tallies.tables.column import NUMBER

type Scenario = Callable[[Table], Table]


class Setting(NamedTuple):
    """What is done to every row: the values that name it, and all the variables that it `moves`."""

    where: tuple[tuple[str, Any], ...]
    change: Scenario
    moves: tuple[str, ...]


def predictors(fit: Fitted) -> list[str]:
    """The variables on which the mean depends, other than groups, times and offsets."""
    recipe = fit.design.recipe
    moving = {each.name for each in fit.family.predictors() if each.moves_mean}
    terms = [
        term for name, each in recipe.model.predictors.items() if name in moving for term in each
    ]
    terms += [
        term for group in recipe.model.groups if group.predictor in moving for term in group.terms
    ]
    read = {name for term in terms for factor in term for name in settable_names(factor.expression)}
    read |= {name for term in recipe.terms if term.predictor in moving for name in term.names}
    ordinary = ("numeric", "categorical")
    return [name for name, x in recipe.settable.items() if x.kind in ordinary and name in read]


def variable_named(recipe: Recipe, name: str) -> Variable:
    if not isinstance(name, str) or name not in recipe.settable:
        raise unknown("variable of the model", name, recipe.settable)
    return recipe.settable[name]


def set_to(
    values: Mapping[str, Sequence[Any]], held: Mapping[str, Any] = frozendict()
) -> list[Setting]:
    """Every row at each combination of these values, and at some that are `held` the same."""

    def change(where: tuple[tuple[str, Any], ...], table: Table) -> Table:
        for name, value in (*held.items(), *where):
            table = table.replace(name, value)
        return table

    named = (tuple(zip(values, each, strict=True)) for each in product(*values.values()))
    return [Setting(where, partial(change, where), (*held, *values)) for where in named]


def values_to_compare(name: str, variable: Variable, values: Any) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if len(listed) < 2:
        raise InputError(
            f"values is {values!r}; give the value to start from and one or more to compare with "
            "it, as a list."
        )
    return checked_values(name, variable, listed, "values")


def checked_values(
    name: str, variable: Variable, values: Iterable[Any], argument: str
) -> list[Any]:
    """The numbers, or the levels' labels, for the values that a user gave."""
    if variable.kind == "numeric":
        numbers = [_number(name, variable, value, argument) for value in values]
        return [int(each) if each.is_integer() and abs(each) < 2**53 else each for each in numbers]
    labels, known = list(map(label_of, values)), set(variable.levels)
    for label in labels:
        if label not in known and variable.kind != "time":
            raise unknown(f"level of {name!r}:", label, variable.levels)
    return labels


def _number(name: str, variable: Variable, value: Any, argument: str) -> float:
    """A number, or a percentage such as "10%", which is 0.1 as it is in a file."""
    if isinstance(value, str) and value.endswith("%") and NUMBER.fullmatch(value[:-1].strip()):
        value = float(Decimal(value[:-1]) / 100)
        check_percentage(name, variable, value)
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        raise InputError(f"{name!r} is a number, but {argument} holds {value!r}; give numbers.")
    return float(value)


def natural_values(design: Design, name: str) -> list[Any] | None:
    """A variable's levels in order, led by any control; or its two values; else None."""
    variable = design.recipe.settable[name]
    if variable.kind == "numeric":
        return [variable.low, variable.high] if variable.two_valued else None
    levels = levels_in_order(design, name)
    return list(levels) if is_declared(design, name) else control_first(levels)


def compared_values(design: Design, name: str, compare: str) -> list[Any] | None:
    """`natural_values`; but the first level is the coefficients' reference, or else a control."""
    levels = design.recipe.settable[name].levels
    if levels and compare == "first" and not is_declared(design, name):
        return control_first(levels)
    return natural_values(design, name)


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

    ends = {name: moved(0), f"({name} + {step:g})": moved(step)}
    return [Setting(((name, label),), scenario, (name,)) for label, scenario in ends.items()]


def too_far(name: str, variable: Variable) -> InputError:
    low, high = f"{variable.low:g}", f"{variable.high:g}"
    return InputError(
        f"The model cannot follow {name!r} that far from its range, {low} to {high}. Give "
        f"values within it, such as values=[{low}, {high}]."
    )


def is_a_time(recipe: Recipe, name: str, advice: str) -> InputError:
    own = [text for text, each in recipe.calendars.items() if name in each.names]
    return InputError(
        f"{name!r} is a time, so its effect depends on the season as well as on the trend. "
        f"{advice}, or {f'ask for {own[0]!r}' if own else 'use plot("terms")'}."
    )
