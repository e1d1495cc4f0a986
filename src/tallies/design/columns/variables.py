"""The variables behind a formula's factors: labels with a coding, or numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats
from tallies.design.columns.products import FULL, Coding, Named, Piece
from tallies.errors import InputError
from tallies.formula import limits
from tallies.formula.calls import Factor
from tallies.formula.contrasts import ContrastScheme
from tallies.formula.expressions import Constant, Expression, Operation, States, Transformed
from tallies.formula.matching import encode, respelt
from tallies.formula.splines import BSpline
from tallies.formula.transforms import Polynomial
from tallies.tables.summaries import Levels, Moments
from tallies.tables.table import Table


@dataclass(frozen=True, eq=False)
class Coded:
    """Labels. `coding` is the (level, column) matrix that leaves out the intercept."""

    expression: Expression
    levels: tuple[str, ...]
    weights: Floats
    coding: Floats
    spellings: Mapping[str, str]

    def read(self, table: Table, states: States) -> NDArray[Any]:
        column = self.expression.column(table, states)
        return encode(self.expression.title, column, self.levels, table, self.spellings)

    def moments(self, learned: Mapping[str, Sequence[Moments]]) -> Sequence[Moments]:
        return [Moments.of(column, self.weights) for column in self.coding.T]

    def write(
        self, codes: NDArray[Any], piece: Piece, line: tuple[float, float], out: Floats
    ) -> None:
        """Write (column - centre) / unit."""
        if piece.power == FULL:
            np.equal(codes, piece.position, out=out)
        else:
            values = (self.coding[:, piece.position] - line[0]) / line[1]
            values.take(codes, out=out, mode="clip")


@dataclass(frozen=True, eq=False)
class Numeric:
    """One column of numbers, or a basis. `coding` is for a basis that adds up to one."""

    expression: Expression
    coding: Floats | None = None

    def read(self, table: Table, states: States) -> NDArray[Any]:
        return np.atleast_2d(self.expression.numbers(table, states))

    def moments(self, learned: Mapping[str, Sequence[Moments]]) -> Sequence[Moments]:
        return learned[self.expression.text][self.coding is not None :]

    def write(
        self, values: NDArray[Any], piece: Piece, line: tuple[float, float], out: Floats
    ) -> None:
        """Write ((column - centre) / unit) ** power."""
        skipped = piece.power != FULL and self.coding is not None
        np.subtract(values[piece.position + skipped], line[0], out=out)
        out *= 1 / line[1]
        if piece.power > 1:
            out **= piece.power


type Source = Coded | Numeric


def code_factor(factor: Factor, levels: Levels | None) -> tuple[Coding, dict[str, Source]]:
    """A factor's columns, and the variables that they are made of, by name."""
    name, expression = factor.name, factor.expression
    if levels is not None:
        return _code_labels(factor, levels)
    if not isinstance(expression, Transformed) or not expression.transform.fields:
        return _code_powers({name: _powers(expression)})
    transform = expression.transform
    names = [f"{name}[{field}]" for field in transform.fields]
    if isinstance(transform, Polynomial) and transform.raw:
        x = expression.operands[0]
        return _code_powers({each: Counter({x: power}) for power, each in enumerate(names, 1)})
    if isinstance(transform, BSpline) and transform.include_intercept:
        coding = Coding(_columns(name, names[1:], 1), _columns(name, names, FULL))
        return coding, {name: Numeric(expression, np.eye(len(names))[:, 1:])}
    return Coding(_columns(name, names, 1)), {name: Numeric(expression)}


def _columns(variable: str, names: Sequence[str], power: int) -> Named:
    return tuple((name, (Piece(variable, at, power),)) for at, name in enumerate(names))


def _code_labels(factor: Factor, observed: Levels) -> tuple[Coding, dict[str, Source]]:
    name, contrast = factor.name, factor.contrast or ContrastScheme()
    levels = contrast.levels or observed.labels
    if len(levels) > limits.COLUMNS:
        raise InputError(
            f"{name!r} has {len(levels):,} levels; a formula may give up to {limits.COLUMNS:,} "
            f"columns. If it is an id, leave it out or make it a group: "
            f"(1 | {factor.expression.text})."
        )
    matrix, names = contrast.coding(name, levels)
    totals = dict(zip(observed.labels, observed.weights, strict=True))
    weights = np.array([totals.get(level, 0.0) for level in levels])
    key = f"{name}[]"  # never the text of a numeric variable
    full = _columns(key, [f"{name}[{level}]" for level in levels], FULL)
    weights = weights if weights.any() else weights + 1
    spellings = respelt(observed.labels, levels)
    source = Coded(factor.expression, levels, weights, matrix, spellings)
    return Coding(_columns(key, names, 1), full), {key: source}


def _code_powers(columns: Mapping[str, Counter[Expression]]) -> tuple[Coding, dict[str, Source]]:
    products = [
        (name, tuple(Piece(x.text, 0, power) for x, power in powers.items()))
        for name, powers in columns.items()
    ]
    return Coding(tuple(products)), {
        x.text: Numeric(x) for powers in columns.values() for x in powers
    }


def _powers(expression: Expression) -> Counter[Expression]:
    """An expression as a product of powers, so that x + I(x ** 2) is centred like x * z."""
    powers: Counter[Expression] = Counter()
    match expression:
        case Operation(function=np.multiply, operands=(left, right)):
            powers = _powers(left) + _powers(right)
        case Operation(function=np.power, operands=(base, Constant(value=power))):
            if power >= 1 and power.is_integer():
                powers = Counter({x: each * int(power) for x, each in _powers(base).items()})
    simple = 0 < powers.total() <= limits.POLYNOMIAL_DEGREE and all(x.names for x in powers)
    return powers if simple else Counter([expression])
