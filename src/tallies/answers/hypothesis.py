"""Arithmetic on parameters, and the probability of a statement about it. Nothing is ever run."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tallies.answers.estimates.contrasts import Cell
from tallies.answers.estimates.result import Estimates
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.quantity import words_for
from tallies.answers.words import Measure
from tallies.arrays import Floats
from tallies.errors import InputError, listing, unknown
from tallies.formula import calls
from tallies.regression.record import Fitted

FUNCTIONS = calls.FUNCTIONS | {"expit": expit, "logit": logit}
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UAdd, ast.USub)
SIDES = {ast.Gt: 1, ast.GtE: 1, ast.Lt: -1, ast.LtE: -1, ast.Eq: 0}
LONGEST = 2000
# Besides the parameters: a name in backticks, a group effect, and any other word.
OTHER_NAMES = r"`[^`]+`|[\w.:]+\|[\w.:]+\[[^\]]*\]|[^\W\d][\w.:]*(?:\[[^\]]*\])?"


@dataclass(frozen=True, eq=False, repr=False)
class Hypotheses(Estimates):
    """Each statement's left side less its right. `sides` is 1 for ">", -1 for "<" and else 0."""

    sides: tuple[int, ...] = ()

    def summary(self, mass: float = 0.95, *, exponentiate: bool = False) -> pd.DataFrame:
        """With the `probability` that each statement is true; missing unless it has > or <."""
        return super().summary(mass, exponentiate=exponentiate).assign(probability=self._chances)

    @property
    def remarks(self) -> list[str]:
        return [
            f"The probability that it holds is {_in_words(probability)}." if side else ""
            for side, probability in zip(self.sides, self._chances, strict=True)
        ]

    @property
    def _chances(self) -> Floats:
        return np.where(self.sides, (self.draws * self.sides > 0).mean(axis=0), np.nan)

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = "Each statement's left side less its right, with 95% equal-tailed intervals"
        return heading, *super()._parts()[1:]


def hypothesis(fit: Fitted, statements: str | Sequence[str]) -> Hypotheses:
    """See `Fit.hypothesis`."""
    texts = [statements] if isinstance(statements, str) else statements
    if not (isinstance(texts, Sequence) and texts and all(isinstance(t, str) for t in texts)):
        raise InputError(f'The hypothesis is {statements!r}; give text, such as "a - b > 0".')
    parsed = [_parse(text.strip(), fit.draws) for text in texts]
    # Effects of very many groups are kept for every `thinning`-th draw only.
    shortest = min(each.shape[1] for _, _, named in parsed for each in named.values())
    columns, cells = [], []
    for text, (tree, _, named) in zip(texts, parsed, strict=True):
        values = {
            key: each[:, :: 1 if each.shape[1] == shortest else fit.thinning].ravel()
            for key, each in named.items()
        }
        with np.errstate(all="ignore"):
            columns.append(_value(tree, values, text) + np.zeros(len(next(iter(values.values())))))
        if undefined := np.isnan(columns[-1]).mean():
            raise InputError(f"{text!r} is undefined in {undefined:.1%} of the draws. Restate it.")
        difference = isinstance(tree, ast.BinOp) and not hasattr(tree, "lineno")
        subject = (
            f"for {text}, the left side less the right" if difference else f"the value of {text}"
        )
        cells.append(Cell((("hypothesis", text),), subject=subject))
    speaker = Speaker(Measure("left side less the right"), words_for(fit), averaged=False)
    sides = tuple(side for _, side, _ in parsed)
    return Hypotheses(np.column_stack(columns), "hypothesis", cells, speaker, sides=sides)


def _parse(text: str, draws: Mapping[str, Floats]) -> tuple[ast.expr, int, dict[str, Floats]]:
    """The left side less the right, the side that is claimed, and the draws of each name in it."""
    if len(text) > LONGEST:
        raise InputError(f"The hypothesis has {len(text):,} characters; the limit is {LONGEST:,}.")
    known = "|".join(map(re.escape, sorted(draws, key=len, reverse=True)))
    named: dict[str, Floats] = {}

    def stand_in(found: re.Match[str]) -> str:
        name = found[0] if found[0] in draws else found[0].strip("`")
        if name in FUNCTIONS and text[found.end() :].lstrip().startswith("("):
            return name
        if name not in draws:
            raise unknown("parameter", name, draws)
        named[f"p{len(named)}"] = draws[name]
        return f" p{len(named) - 1} "

    plain = re.sub(rf"(?<![\w.])(?:(?:{known})(?![\w.:\[(|])|{OTHER_NAMES})", stand_in, text)
    try:
        tree = ast.parse(
            re.sub(r"(?<![<>=!])=(?!=)", "==", plain).replace("^", "**").strip(), mode="eval"
        ).body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise _unreadable(text) from None
    if not named:
        raise InputError(f"{text!r} names no parameter. Choose from {listing(draws)}.")
    match tree:
        case ast.Compare(left, [sign], [right]) if type(sign) in SIDES:
            return ast.BinOp(left, ast.Sub(), right), SIDES[type(sign)], named
    return tree, 0, named


def _value(node: ast.expr, values: Mapping[str, Floats], text: str) -> Any:
    operation: Callable[..., Any]
    match node:
        case ast.Name(name) if name in values:
            return values[name]
        case ast.Constant(int() | float() as number) if abs(number) < 1e300:
            return np.float64(number)
        case ast.BinOp(left, sign, right) if isinstance(sign, ARITHMETIC):
            operation, operands = calls.OPERATORS[type(sign)], [left, right]
        case ast.UnaryOp(unary, operand) if isinstance(unary, ARITHMETIC):
            operation, operands = calls.OPERATORS[type(unary)], [operand]
        case ast.Call(ast.Name(name), [operand], []) if name in FUNCTIONS:
            operation, operands = FUNCTIONS[name], [operand]
        case _:
            raise _unreadable(text)
    try:
        return operation(*(_value(each, values, text) for each in operands))
    except RecursionError:
        raise _unreadable(text) from None


def _unreadable(text: str) -> InputError:
    return InputError(
        f"Cannot read the hypothesis {text!r}. Use parameters' names, in backticks if need be, "
        f"numbers, + - * / **, {listing(FUNCTIONS)}, and one of > < =."
    )


def _in_words(probability: float) -> str:
    """No draw on one side is no proof, so the ends are not given as certainty."""
    if 0.001 <= probability <= 0.999:
        return f"{probability:.1%}"
    return "over 99.9%" if probability > 0.5 else "under 0.1%"
