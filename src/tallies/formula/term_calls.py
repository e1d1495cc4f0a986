"""Calls that stand for terms with a prior of their own, such as s(x). `tallies.terms` has them."""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, Literal, Protocol

from tallies.errors import FormulaError
from tallies.formula.algebra import Node, Term, nodes_of, tree_of
from tallies.formula.calls import read_expression, subject_of, with_options
from tallies.formula.expressions import Expression

type Use = Literal["number", "label", "either"]


class Latent(Protocol):
    """What the parser needs of such a term."""

    name: str
    text: str
    predictor: str
    subject: Expression
    by: Expression | None

    def reads(self) -> Sequence[tuple[Expression, Use]]: ...

    def plain_terms(self, present: Collection[Term]) -> Sequence[Term]: ...


type Kinds = Mapping[str, Callable[..., Any]]


def read_latent(node: Node, kinds: Kinds) -> Latent | None:
    """The term that a node calls for, if it is one. Nowhere else in it may one stand."""
    call = tree_of(node)
    parts = (each for code in filter(None, map(tree_of, nodes_of(node))) for each in ast.walk(code))
    for inner in (each for each in parts if isinstance(each, ast.Call)):
        if ast.unparse(inner.func) in kinds and (not call or ast.dump(inner) != ast.dump(call)):
            raise FormulaError(
                f"{ast.unparse(inner)} is out of place: it is added as a term of its own, and "
                "cannot be crossed, nested or transformed. To let a curve or a series differ by "
                "group, give it by=, as in s(x, by=g)."
            )
    if not isinstance(call, ast.Call) or (function := ast.unparse(call.func)) not in kinds:
        return None
    by = {each.arg: _column(each.value) for each in call.keywords if each.arg == "by"}
    options = ast.Call(call.func, call.args, [each for each in call.keywords if each.arg != "by"])
    make = partial(kinds[function], subject_of(call), **by)
    term: Latent = with_options(make, options, call.args[1:])
    term.name, term.text = f"{function}({term.subject.text})", ast.unparse(call)
    return term


def _column(node: ast.expr) -> Expression:
    if isinstance(node, ast.Constant):
        raise FormulaError(f"by={node.value!r} must name a column without quotes, as in by=g.")
    return read_expression(node)
