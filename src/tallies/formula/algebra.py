"""Formula text as a tree, and the algebra that expands the tree into terms."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultOperatorResolver
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.algos.tokens_to_ast import tokens_to_ast
from formulaic.parser.types import ASTNode, Operator, Token

from tallies.errors import FormulaError
from tallies.formula import limits
from tallies.formula.calls import Factor, read_factor, read_tree
from tallies.formula.expressions import named

type Node = Any  # one of formulaic's tokens, or an operator on nodes
type Term = tuple[Factor, ...]  # the intercept has no factors

BARS = ("|", "||")
STYLING = re.compile(r"\x1b\[[0-9;]*m")


class GroupOperators(DefaultOperatorResolver):  # type: ignore[misc]
    """formulaic's operators, with bars allowed inside brackets."""

    @property
    def operators(self) -> list[Operator]:
        bars = [Operator(bar, arity=2, precedence=-50, associativity="left") for bar in BARS]
        return [*(each for each in super().operators if each.symbol != "|"), *bars]


def read_formula(text: str) -> Node:
    """The tree of a formula; None if it is blank."""
    if len(text) > limits.FORMULA_LENGTH:
        raise FormulaError(
            f"The formula has {len(text):,} characters; the limit is {limits.FORMULA_LENGTH:,}."
        )
    try:
        tokens = list(tokenize(text))
        _check_brackets(tokens)
        return tokens_to_ast(tokens, GroupOperators())
    except (FormulaicError, AttributeError) as error:  # formulaic trips on "(x]"
        reason = STYLING.sub("", str(error)).replace("\n\n", " At: ")
        raise FormulaError(
            f"Cannot read the formula. {reason if isinstance(error, FormulaicError) else text}\n"
            "A column name with spaces or signs goes in backticks, as in `unit price`."
        ) from None


def _check_brackets(tokens: list[Token]) -> None:
    depth, right_side = 0, False
    for token in tokens:
        if token.kind is Token.Kind.CONTEXT:
            depth += 1 if token.token in "([" else -1
        if depth > limits.NESTING:
            raise FormulaError(f"The formula's brackets nest over {limits.NESTING} deep.")
        if token.kind is Token.Kind.OPERATOR and not depth:
            right_side = right_side or "~" in token.token
            if right_side and "|" in token.token.rpartition("~")[2]:
                raise FormulaError("A group term needs brackets, as in y ~ x + (1 | group).")


def symbol_of(node: Node) -> str | None:
    return node.operator.symbol if isinstance(node, ASTNode) else None


def tree_of(node: Node) -> ast.expr | None:
    """The Python tree of a token that is a call or stands in braces."""
    is_code = isinstance(node, Token) and node.kind is Token.Kind.PYTHON
    return read_tree(node.token) if is_code else None


def summands(node: Node) -> list[tuple[bool, Node]]:
    """The parts of a sum from left to right, each with whether it is added or taken away."""
    parts = []
    while (symbol := symbol_of(node)) in ("+", "-"):
        parts.append((symbol == "+", node.args[-1]))
        if len(node.args) == 1:
            return parts[::-1]
        node = node.args[0]
    return [(True, node), *reversed(parts)]


def add_up(parts: Iterable[tuple[bool, Node]], *, intercept: bool, depth: int = 0) -> list[Term]:
    """The terms of a sum. `+ 0` is `- 1`."""
    terms: dict[frozenset[Factor], Term] = {frozenset(): ()} if intercept else {}
    for added, node in parts:
        zero = _literal(node) == "0"
        for term in [()] if zero else expand(node, depth):
            if added != zero:
                terms.setdefault(frozenset(term), term)
            else:
                terms.pop(frozenset(term), None)
        _check_size(len(terms))
    return list(terms.values())


def expand(node: Node, depth: int = 0) -> list[Term]:
    """The terms that a node stands for, in formulaic's order."""
    symbol = symbol_of(node)
    if symbol is None:
        return [()] if _literal(node) == "1" else [(factor_of(node),)]
    if depth > limits.NESTING:
        raise FormulaError(f"The formula's operators nest over {limits.NESTING} deep.")
    if symbol in ("+", "-"):
        return add_up(summands(node), intercept=False, depth=depth + 1)
    if symbol not in ("*", ":", "/", "in", "**", "^"):
        raise FormulaError(
            f"{symbol!r} is out of place. A formula has one ~, and a group term is added on its "
            "own, as in y ~ x + (1 + x | group)."
        )
    left = expand(node.args[0], depth + 1)
    if symbol in ("**", "^"):
        return reduce(
            _products, [left] * min(_exponent(node.args[1]), limits.INTERACTION_ORDER + 1)
        )
    right = expand(node.args[1], depth + 1)
    if symbol == ":":
        return _products(left, right)
    if symbol == "*":
        return _distinct([*left, *right, *_products(left, right)])
    parents, nested = (left, right) if symbol == "/" else (right, left)
    every_parent = tuple(factor for term in parents for factor in term)
    return _distinct([*parents, *_products([every_parent], nested)])


def nodes_of(tree: Node) -> Iterator[Node]:
    """Every operator and token. A long sum is too deep for recursion."""
    nodes = [tree]
    while nodes:
        yield (node := nodes.pop())
        nodes += node.args if symbol_of(node) else ()


def squared(tree: Node) -> Iterator[Factor]:
    """The factors that a formula multiplies by themselves, as x ** 2 and x:x do."""
    for node in nodes_of(tree):
        if (symbol := symbol_of(node)) in ("*", ":"):
            left, right = ([each for term in expand(arg) for each in term] for arg in node.args)
            yield from filter(set(right).__contains__, left)
        elif symbol in ("**", "^") and _exponent(node.args[1]) > 1:
            terms = [term for term in expand(node.args[0]) if term]
            yield from terms[0] if len(terms) == 1 else ()


def factor_of(token: Token) -> Factor:
    if token.kind is Token.Kind.NAME:
        name = token.token
        return Factor("`Intercept`" if name == "Intercept" else name, named(name))
    if (tree := tree_of(token)) is not None:
        return read_factor(tree)
    if token.token == ".":
        raise FormulaError("A formula cannot use '.' for all other columns. Name them.")
    raise FormulaError(
        f"{token.token} cannot stand as a term. Put arithmetic inside I(), as in I(2 * x), and "
        "a column name that is a number or has spaces in backticks."
    )


def _literal(node: Node) -> str | None:
    return node.token if isinstance(node, Token) and node.kind is Token.Kind.VALUE else None


def _exponent(node: Node) -> int:
    if not re.fullmatch("[1-9][0-9]?", _literal(node) or ""):
        raise FormulaError(
            "** gives the interactions up to a whole number, as in (a + b + c) ** 2. "
            "For a power, write I(x ** 0.5)."
        )
    return int(node.token)


def _products(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct(tuple(dict.fromkeys(one + other)) for one in left for other in right)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    distinct: dict[frozenset[Factor], Term] = {}
    for term in terms:
        if len(term) > limits.INTERACTION_ORDER:
            raise FormulaError(
                f"The formula has an interaction of {len(term)} variables; the limit is "
                f"{limits.INTERACTION_ORDER}. (a + b + c) ** 2 gives only those of two."
            )
        distinct.setdefault(frozenset(term), term)
        _check_size(len(distinct))
    return list(distinct.values())


def _check_size(count: int) -> None:
    if count > limits.COLUMNS:
        raise FormulaError(f"The formula expands to over {limits.COLUMNS:,} terms, the limit.")
