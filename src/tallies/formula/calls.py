"""Reading the calls in a formula. Python's parser gives their tree; nothing is ever run."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from tallies.errors import FormulaError, unknown
from tallies.formula import limits
from tallies.formula.contrasts import CONTRASTS, ContrastScheme, read_contrast
from tallies.formula.dates import CYCLES, Calendar, Epoch, SinceFirst
from tallies.formula.expressions import (
    BareColumn,
    Constant,
    Expression,
    IsAmong,
    Operation,
    Transformed,
    named,
    quoted,
)
from tallies.formula.splines import BSpline, NaturalSpline
from tallies.formula.transforms import (
    Polynomial,
    Standardisation,
    Transform,
    center,
    is_number,
    standardize,
)
from tallies.tables.column import label_of

FUNCTIONS = {
    name: getattr(np, name) for name in ("abs", "exp", "log", "log10", "log1p", "log2", "sqrt")
}
TRANSFORMS: dict[str, Callable[..., Transform]] = {
    "bs": BSpline,
    "center": center,
    "cr": NaturalSpline,
    "poly": Polynomial,
    "scale": Standardisation,
    "standardize": standardize,
}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.And: np.logical_and,
    ast.BitAnd: np.logical_and,
    ast.Or: np.logical_or,
    ast.BitOr: np.logical_or,
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
}
PLACES = {
    "C": "as a term of its own",
    "cbind": "left of the ~, as in cbind(successes, failures) ~ x",
    "cs": "as a term of its own in the main formula, as in y ~ x + cs(z)",
    "offset": "as a term of its own, as in y ~ x + offset(log(t))",
    "trials": "beside the outcome, as in y | trials(n) ~ x",
    "trunc": "beside the outcome, as in y | trunc(lb=1) ~ x",
    "upto": "beside the outcome, as in low | upto(high) ~ x",
    "weights": "beside the outcome, as in y | weights(w) ~ x",
}
# What people bring from R and Bambi, and how it is written here.
ELSEWHERE = {
    **dict.fromkeys(("p", "prop", "proportion"), "successes | trials(n) ~ x"),
    **dict.fromkeys(("factor", "as.factor"), "C(x)"),
    "ns": "s(x), or cr(x, df=4, constraints='center'),",
    **dict.fromkeys(("gp", "smooth"), "s(x)"),
    "ar": "ar1(t)",
    **dict.fromkeys(("bym2", "car", "icar"), "spatial(area)"),
    "relevel": "C(x, Treatment('b'))",
    "weighted": "y | weights(w) ~ x",
}
KEYWORDS = {"True", "False", "None", "and", "or", "not", "in"}
WORD = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`([^`]+)`|(?<![\w.])([^\W\d][\w.]*)""")


@dataclass(frozen=True)
class Factor:
    """One factor of a term, under formulaic's name for it. Only labels have a `contrast`."""

    name: str
    expression: Expression = field(compare=False)
    contrast: ContrastScheme | None = field(default=None, compare=False)


def read_tree(code: str) -> ast.expr:
    """Parse a call. Any column name may stand in it: `class`, `a.b`, or one in backticks."""
    words: dict[str, str] = {}

    def hide(match: re.Match[str]) -> str:
        if match[1] or match[3] in KEYWORDS:
            return match[0]
        words[f"_{len(words)}"] = quoted(match[2] or match[3])
        return f" _{len(words) - 1} "

    try:
        tree = ast.parse(WORD.sub(hide, code).strip(), mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise FormulaError(f"Cannot read {code!r}. Check its brackets and commas.") from None
    level: list[ast.AST] = [tree]
    for _ in range(limits.NESTING):
        for node in level:
            if isinstance(node, ast.Name):
                node.id = words.get(node.id, node.id)
            elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
                if not is_number(node.value):
                    raise FormulaError(f"A number in a formula is over {limits.MAGNITUDE:g}.")
            elif isinstance(node, ast.keyword):
                node.arg = words.get(node.arg or "")
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise FormulaError(f"A call is nested over {limits.NESTING} deep. Compute it as a column.")
    return tree


def argument_of(function: str, node: ast.expr) -> ast.expr | None:
    """The one argument, if `node` calls `function`."""
    if not isinstance(node, ast.Call) or ast.unparse(node.func) != function:
        return None
    if len(node.args) != 1 or node.keywords:
        raise FormulaError(f"{function}() takes one argument, unlike {ast.unparse(node)}.")
    return node.args[0]


def read_factor(node: ast.expr) -> Factor:
    name = ast.unparse(node)
    if not isinstance(node, ast.Call) or ast.unparse(node.func) != "C":
        expression = read_expression(node, basis_allowed=True)
        is_labels = isinstance(expression, Calendar)
        return Factor(name, expression, ContrastScheme() if is_labels else None)
    return Factor(name, subject_of(node), with_options(read_contrast, node, node.args[1:]))


def read_expression(node: ast.expr, *, basis_allowed: bool = False) -> Expression:
    text = ast.unparse(node)
    match node:
        case ast.Name(name):
            return named(name.strip("`"))
        case ast.Constant(int() | float() as value):
            return Constant(text, (), float(value))
        case ast.BinOp(op=ast.BitXor()):
            raise FormulaError(f"Write a power as x ** 2, not as in {text}.")
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            return _operation(text, operator, read_expression(left), read_expression(right))
        case ast.UnaryOp(sign, operand):
            return _operation(text, sign, read_expression(operand))
        case ast.BoolOp(logic, values) if len(values) <= limits.NESTING:
            return reduce(
                lambda *pair: _operation(text, logic, *pair), map(read_expression, values)
            )
        case ast.Compare(left, [ast.Is() | ast.IsNot()]):
            pass
        case ast.Compare(left, [comparison], [right]):
            return _comparison(text, left, comparison, right)
        case ast.Call(ast.Name(function)):
            return _call(text, function, node, basis_allowed)
    raise FormulaError(
        f"A formula cannot hold {text}. It may use column names, numbers, arithmetic, single "
        "comparisons and the listed functions. Compute anything else as a column first."
    )


def _operation(text: str, operator: ast.AST, *operands: Expression) -> Expression:
    return Operation(text, operands, OPERATORS[type(operator)])


def _comparison(text: str, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Expression:
    if isinstance(left, ast.Constant) and isinstance(operator, ast.Eq | ast.NotEq):
        left, right = right, left
    match operator, right:
        case ast.Eq() | ast.NotEq(), ast.Constant(str() as label):
            labels = [label]
        case ast.In() | ast.NotIn(), _:
            labels = _literal(right)
            if not isinstance(labels, list | tuple | set):
                raise FormulaError(f"In {text}, give a list of values, as in g in ['a', 'b'].")
        case _:
            return _operation(text, operator, read_expression(left), read_expression(right))
    among = IsAmong(text, (read_expression(left),), frozenset(map(label_of, labels)))
    return among if isinstance(operator, ast.Eq | ast.In) else _operation(text, ast.Not(), among)


def _call(text: str, function: str, node: ast.Call, basis_allowed: bool) -> Expression:
    if function in PLACES:
        raise FormulaError(f"{text} is out of place: {function}() stands {PLACES[function]}.")
    if function in ELSEWHERE:
        raise FormulaError(f"Unknown function {function!r}. Write {ELSEWHERE[function]} instead.")
    if function in TRANSFORMS:
        transform = with_options(TRANSFORMS[function], node, node.args[1:])
        if transform.fields and not basis_allowed:
            raise FormulaError(f"{text} gives several columns, so it can only be a predictor.")
        return Transformed(text, (subject_of(node),), transform)
    if function in (*CYCLES, "years"):
        return _of_dates(text, function, node)
    plain = function.removeprefix("np.").removeprefix("numpy.")
    if plain not in FUNCTIONS and function not in ("I", "Q"):
        known = [*FUNCTIONS, *TRANSFORMS, *PLACES, *CYCLES, "years", "I", "Q"]
        raise FormulaError(str(unknown("function", function, sorted(known, key=str.casefold))))
    match function, argument_of(function, node):
        case "Q", ast.Constant(str() as name):
            return named(name)
        case "Q", _:
            raise FormulaError(f"Q() takes a column's name in quotes, unlike {text}.")
        case "I", _:
            return subject_of(node)
    return Operation(text, (subject_of(node),), FUNCTIONS[plain])


def _of_dates(text: str, function: str, node: ast.Call) -> Expression:
    argument_of(function, node)
    if not isinstance(dates := subject_of(node), BareColumn):
        raise FormulaError(f"{function}() takes a column of dates, unlike {text}.")
    if function in CYCLES:
        return Calendar(text, (dates,), CYCLES[function])
    return Transformed(text, (Epoch(f"epoch({dates.text})", (dates,)),), SinceFirst())


def subject_of(call: ast.Call) -> Expression:
    if not call.args:
        raise FormulaError(f"{ast.unparse(call)} needs a column as its first argument.")
    return read_expression(call.args[0])


def with_options(make: Callable[..., Any], call: ast.Call, arguments: list[ast.expr]) -> Any:
    options = [_option(each) for each in arguments]
    keywords = {str(keyword.arg): _option(keyword.value) for keyword in call.keywords}
    try:
        return make(*options, **keywords)
    except (TypeError, ValueError, OverflowError) as error:
        reason = re.sub(r"^[\w.<>]+\(\) ", "it ", str(error))
        raise FormulaError(f"Cannot use {ast.unparse(call)}: {reason}.") from None


def _option(node: ast.expr) -> Any:
    match node:
        case ast.Name(name) if name in CONTRASTS:
            return CONTRASTS[name]()
        case ast.Call(ast.Name(name)) if name in CONTRASTS:
            return with_options(CONTRASTS[name], node, node.args)
    return _literal(node)


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except TypeError, ValueError:
        raise FormulaError(
            f"{ast.unparse(node)} must be written out as a number, quoted text or a list of "
            "them, or be a contrast such as Sum or Treatment('a')."
        ) from None
