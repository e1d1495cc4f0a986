"""What a model's formulas ask for, before any data are seen."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from tallies.errors import FormulaError
from tallies.formula import limits
from tallies.formula.algebra import (
    BARS,
    Node,
    Term,
    add_up,
    expand,
    factor_of,
    read_formula,
    squared,
    summands,
    symbol_of,
    tree_of,
)
from tallies.formula.calls import Factor, argument_of, read_expression
from tallies.formula.dates import OfDates
from tallies.formula.expressions import BareColumn, Expression, IsAmong, Operation, Transformed
from tallies.formula.term_calls import Kinds, Latent, Use, read_latent

BY_STEP = "cs"  # the part of a model whose terms have a coefficient at each cutpoint

type Summands = list[tuple[bool, Node]]  # each with whether it is added or taken away


class Further(NamedTuple):
    """The formula of a predictor beside the mean, and what its coefficients' names start with."""

    name: str
    text: str
    prefix: str


@dataclass(frozen=True)
class Varying:
    """A group term: the effects of `terms` vary by the combinations of the labels in `by`."""

    terms: tuple[Term, ...]
    by: Term
    correlated: bool
    predictor: str

    @property
    def factor(self) -> str:
        return ":".join(factor.name for factor in self.by)


@dataclass(frozen=True, eq=False)
class Formulas:
    """The parts of a model's formulas. `predictors` has the terms of each linear predictor.

    `counts` are the columns of any `cbind()`. The first is then the `outcome`, and unless `trials`
    are named they are the sum.
    `upto` is the highest count of a band, and `lowest` and `highest` are the bounds of `trunc()`.
    """

    formula: str
    further: tuple[Further, ...]
    outcome: Expression
    offsets: tuple[Expression, ...]
    predictors: Mapping[str, tuple[Term, ...]]
    groups: tuple[Varying, ...]
    latent: tuple[Latent, ...]
    counts: tuple[Expression, ...]
    trials: Expression | None = None
    weights: Expression | None = None
    upto: Expression | None = None
    lowest: Expression | None = None
    highest: Expression | None = None

    @cached_property
    def factors(self) -> list[Factor]:
        """The factors of every term, varying ones too."""
        sums = [*self.predictors.values(), *(group.terms for group in self.groups)]
        return list(dict.fromkeys(factor for terms in sums for term in terms for factor in term))

    @cached_property
    def squared(self) -> list[Factor]:
        """The factors that the formulas multiply by themselves."""
        sides = [read_formula(self.formula).args[1], *(_read_terms(x.text) for x in self.further)]
        found = [factor for side in sides for factor in squared(side)]
        return [factor for factor in self.factors if factor in found]

    @cached_property
    def grouping(self) -> list[Factor]:
        return list(dict.fromkeys(factor for group in self.groups for factor in group.by))

    @cached_property
    def inputs(self) -> dict[str, Use]:
        """The columns that a prediction reads, and what each must hold."""
        reads: list[tuple[Expression, Use]] = []
        reads += [(x.expression, "label" if x.contrast else "either") for x in self.factors]
        reads += [(each, "number") for each in (*self.offsets, self.lowest, self.highest) if each]
        reads += [(factor.expression, "label") for factor in self.grouping]
        return _uses([*reads, *(each for term in self.latent for each in term.reads())])

    @cached_property
    def variables(self) -> list[Expression]:
        """What the terms of every kind are made of. Offsets and bounds are not among them."""
        plain = [factor.expression for factor in (*self.factors, *self.grouping)]
        return plain + [expression for term in self.latent for expression, _ in term.reads()]

    @cached_property
    def columns(self) -> dict[str, Use]:
        """Every column that the formulas read, and what each must hold."""
        sizes = [each for each in (self.trials, self.weights, self.upto, *self.counts) if each]
        left = _uses([(self.outcome, "either"), *((each, "number") for each in sizes)])
        return left | {name: _stricter(use, left.get(name)) for name, use in self.inputs.items()}

    def may_be_labels(self, factor: Factor) -> bool:
        """Whether a factor is a bare column that nothing else needs as numbers."""
        column = factor.expression
        return isinstance(column, BareColumn) and self.inputs[column.name] != "number"


@lru_cache(maxsize=128)
def read_model(formula: str, further: tuple[Further, ...], intercept: bool, kinds: Any) -> Formulas:
    """`terms.parse_model`, which gives the `kinds` of term as pairs of a name and a class."""
    tree = read_formula(formula)
    if symbol_of(tree) != "~" or len(tree.args) != 2:
        raise FormulaError(
            f"The formula {formula!r} needs an outcome, a ~ and predictors, "
            "as in 'y ~ x' or 'y ~ 1'."
        )
    outcome, counts, additions = _left_side(tree.args[0])
    parts, latent = _without_latent(tree.args[1], dict(kinds))
    parts, by_step = _without_steps(parts)
    terms, offsets, groups = _right_side(parts)
    if intercept and () not in terms:
        terms = ((), *terms)
    if not terms and not groups and not latent:
        raise FormulaError(f"The formula {formula!r} leaves nothing to estimate. Try '~ 1'.")
    predictors = {"mean": terms} | ({BY_STEP: by_step} if by_step[1:] else {})
    for term in by_step[1:]:
        if set(term) in map(set, terms):
            name = ":".join(factor.name for factor in term)
            raise FormulaError(f"cs({name}) holds all of the effect of {name}. Leave one out.")
    for name, text, prefix in further:
        parts, found = _without_latent(_read_terms(text), dict(kinds), name, prefix)
        predictors[name], misplaced, varying = _right_side(parts, name)
        if misplaced or not predictors[name]:
            raise FormulaError(
                f"{name}={text!r} cannot be used: it takes an intercept, predictors and group "
                "terms, as in '1' or '~ x + (1 | g)'. An offset belongs in the main formula."
            )
        groups, latent = groups + varying, latent + found
    for each in latent:
        own = predictors[each.predictor]
        grouped = [x.by for x in groups if x.predictor == each.predictor and () in x.terms]
        needed = each.plain_terms([*own, *grouped])
        predictors[each.predictor] = tuple(sorted(dict.fromkeys([*own, *needed]), key=len))
    for expression in [outcome, *additions.values(), *counts, *offsets]:
        if any(isinstance(part, Transformed) for part in expression.walk()):
            raise FormulaError(f"{expression.text} can only be a predictor.")
    return Formulas(
        formula, further, outcome, offsets, predictors, groups, latent, counts, **additions
    )


def _left_side(node: Node) -> tuple[Expression, tuple[Expression, ...], dict[str, Expression]]:
    usage = FormulaError(
        "Left of the ~ stands one outcome, as in 'y', 'y | trials(n)', 'y | trunc(lb=1)', "
        "'low | upto(high)' or 'y | trials(n) + weights(w)'. "
        "A name with spaces or signs goes in backticks."
    )
    additions: dict[str, Expression] = {}
    if symbol_of(node) == "|":
        node, extras = node.args
        for added, extra in summands(extras):
            found = _call_to("trials", extra) | _call_to("weights", extra)
            found |= _call_to("upto", extra) | _bounds(extra)
            if not added or not found or found.keys() & additions.keys():
                raise usage
            additions |= found
    if symbol_of(node) is not None:
        raise usage
    tree = tree_of(node)
    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "cbind":
        counts, total = _bound(tree)
        return counts[0], counts, {"trials": total} | additions
    outcome = factor_of(node).expression if tree is None else read_expression(tree)
    return outcome, (), additions


def _bounds(node: Node) -> dict[str, Expression]:
    """Those that the node gives, if it calls trunc()."""
    call = tree_of(node)
    if not isinstance(call, ast.Call) or ast.unparse(call.func) != "trunc":
        return {}
    names = {"lb": "lowest", "ub": "highest"}
    given = dict(zip(names, call.args, strict=False)) | {str(k.arg): k.value for k in call.keywords}
    if not given or given.keys() - names.keys() or len(given) < len(call.args + call.keywords):
        raise FormulaError(
            "trunc() takes the lowest count that could be recorded, the highest, or both, as in "
            f"trunc(lb=1) or trunc(lb=1, ub=n); not {ast.unparse(call)}."
        )
    return {names[key]: read_expression(value) for key, value in given.items()}


def _bound(call: ast.Call) -> tuple[tuple[Expression, ...], Expression]:
    """The columns of `cbind()`, and their sum. That of y and n - y is n, which new rows have."""
    counts = tuple(map(read_expression, call.args))
    if len(set(counts)) < max(len(counts), 2) or call.keywords:
        raise FormulaError(
            f"cbind() takes two or more different columns, unlike {ast.unparse(call)}."
        )
    match call.args:
        case [first, ast.BinOp(whole, ast.Sub(), part)] if ast.dump(first) == ast.dump(part):
            return counts, read_expression(whole)
    return counts, Operation(" + ".join(each.text for each in counts), counts, _added)


def _added(*values: Any) -> Any:
    return sum(values)


def _call_to(function: str, node: Node) -> dict[str, Expression]:
    """{function: its argument} if the node calls it."""
    tree = tree_of(node)
    argument = None if tree is None else argument_of(function, tree)
    return {} if argument is None else {function: read_expression(argument)}


def _without_steps(parts: Summands) -> tuple[Summands, tuple[Term, ...]]:
    """The summands that are not in `cs()`; and an intercept with the terms that are."""
    others, inside = [], []
    for added, part in parts:
        tree = tree_of(part)
        if added and tree is not None and argument_of(BY_STEP, tree) is not None:
            inside += summands(_read_terms(part.token.partition("(")[2].rpartition(")")[0]))
        else:
            others.append((added, part))
    return others, ((), *filter(None, _by_degree(inside)))


def _without_latent(
    side: Node, kinds: Kinds, predictor: str = "mean", prefix: str = ""
) -> tuple[Summands, tuple[Latent, ...]]:
    """The summands that are not calls to these kinds of term; and the terms that are."""
    others, found = [], dict[str, Latent]()
    for added, part in summands(side):
        if (term := read_latent(part, kinds)) is None:
            others.append((added, part))
            continue
        term.predictor, term.name, term.text = predictor, prefix + term.name, prefix + term.text
        if not added:
            found.pop(term.text, None)
        elif term.text not in found:
            for other in [each for each in found.values() if each.name == term.name]:
                renamed = other if term.text == term.name else term
                renamed.name = renamed.text
            found[term.text] = term
    return others, tuple(found.values())


def _right_side(
    parts: Summands, predictor: str = "mean"
) -> tuple[tuple[Term, ...], tuple[Expression, ...], tuple[Varying, ...]]:
    plain: Summands = []
    offsets: list[Expression] = []
    groups: list[Varying] = []
    for added, part in parts:
        if added and symbol_of(part) in BARS:
            groups += _group_terms(part, predictor)
        elif added and (offset := _call_to("offset", part)):
            offsets += offset.values()
        else:
            plain.append((added, part))
        if len(groups) > limits.VARYING_EFFECTS:
            raise FormulaError(
                f"The formula has over {limits.VARYING_EFFECTS} group terms, the limit."
            )
    return _by_degree(plain), tuple(dict.fromkeys(offsets)), tuple(dict.fromkeys(groups))


def _by_degree(parts: Summands) -> tuple[Term, ...]:
    return tuple(sorted(add_up(parts, intercept=True), key=len))


def _group_terms(node: Node, predictor: str) -> list[Varying]:
    terms, groupings = _by_degree(summands(node.args[0])), expand(node.args[1])
    if not terms or not groupings or not all(groupings):
        raise FormulaError("A group term needs effects and a group, as in (1 + x | group).")
    for factor in (factor for by in groupings for factor in by):
        if isinstance(factor.expression, Transformed):
            raise FormulaError(f"{factor.name} cannot name groups. Give a column of labels.")
    return [Varying(terms, by, symbol_of(node) == "|", predictor) for by in groupings]


def _read_terms(text: str) -> Node:
    return read_formula("~ " + text.strip().removeprefix("~")).args[-1]


def _uses(expressions: Iterable[tuple[Expression, Use]]) -> dict[str, Use]:
    uses: dict[str, Use] = {}

    def visit(expression: Expression, use: Use) -> None:
        if isinstance(expression, BareColumn):
            uses[expression.name] = _stricter(use, uses.get(expression.name))
        for operand in expression.operands:
            if isinstance(expression, OfDates):
                visit(operand, "either")
            else:
                visit(operand, "label" if isinstance(expression, IsAmong) else "number")

    for expression, use in expressions:
        visit(expression, use)
    return uses


def _stricter(use: Use, other: Use | None) -> Use:
    return max(use, other or use, key=("label", "either", "number").index)
