"""Values of a predictor so far from the data that only the formula speaks for them."""

from collections.abc import Iterator

import numpy as np

from tallies.answers.presentation import measurement
from tallies.design import Recipe, Table, Variable
from tallies.errors import InputError
from tallies.formula.dates import Epoch
from tallies.formula.expressions import BareColumn, Expression, named

# How far beyond either end of the fitted range a value may lie, as a share of that range. Half
# lets a forecast run on for half as long as its history, and a step of one be taken from 0 or 1.
REACH = 0.5
SLACK = 1e-9  # for rounding error, as a share of the size of the range's ends
FAR = (
    "{} = {} is far outside the data, where it runs from {} to {}. The answer there rests on the "
    "formula alone, and may be far off."
)


def far_outside(recipe: Recipe, table: Table, variable: str | None = None) -> list[str]:
    """A sentence for each number that some of these complete rows take far from its range.

    A column is judged as it is and then as the formula transforms it: on a range of 100 to 9,000,
    a value of 0.001 is near, and its log is not.
    """
    notes: list[str] = []
    told: set[str] = set()
    for expression in _numbers(recipe):
        names = expression.names
        if (variable and variable not in names) or told.intersection(names):
            continue
        (fitted,) = recipe.learned.moments[expression.text]
        low, high = fitted.low, fitted.high
        values = expression.numbers(table, recipe.learned.states)
        beyond = np.maximum(low - values, values - high)
        if (beyond > REACH * (high - low) + SLACK * max(abs(low), abs(high))).any():
            told.update(names)
            if isinstance(expression, Epoch) and recipe.variables[names[0]].kind == "time":
                first, last = recipe.variables[names[0]].levels
                shown = table.show(names[0], int(beyond.argmax()))
                notes.append(FAR.format(names[0], shown, first, last))
                continue
            value = values[beyond.argmax()]
            in_percent = isinstance(expression, BareColumn) and 0 <= low <= value / 100 <= high <= 1
            hint = f" If that means {value:g}%, write {value / 100:g}." if in_percent else ""
            notes.append(FAR.format(expression.title, *map(measurement, (value, low, high))) + hint)
    return notes


def check_percentage(name: str, variable: Variable, share: float) -> None:
    """Refuse a share that was written with %, if the fitted column may have held points.

    It may if it passes 1, and its largest value is nearer by ratio to the points than to the share.
    """
    points, largest = 100 * share, max(abs(variable.low), abs(variable.high))
    if largest > 1 and 0 < abs(points) < 10 * largest:
        raise InputError(
            f"{name!r} runs from {variable.low:g} to {variable.high:g}, so '{points:g}%' could "
            f"mean {points:g} or {share:g}. Write it as one of those numbers, without the %."
        )


def _numbers(recipe: Recipe) -> Iterator[Expression]:
    """The predictors' columns, then their transforms. An exposure only scales the answer."""
    columns = [
        named(name)
        for name, variable in recipe.variables.items()
        if variable.kind == "numeric" and name not in recipe.offset_names
    ]
    seen = {each.text for each in columns}
    yield from columns
    for factor in recipe.model.factors:
        expression = factor.expression
        moments = recipe.learned.moments.get(expression.text, ())
        if len(moments) == 1 and expression.text not in seen and not factor.contrast:
            yield expression
