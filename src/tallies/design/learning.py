"""Learning a recipe from training rows, which may lie in many parts on many machines."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from tallies.arrays import Floats
from tallies.design.basis import Basis
from tallies.design.column import NUMBER
from tallies.design.expressions import Expression, Name, Transformed, named
from tallies.design.formula import Model
from tallies.design.grouping import distinct_cells
from tallies.design.labels import (
    alike_in_case,
    check_implied_levels,
    check_not_an_id,
    has_stray_words,
)
from tallies.design.learned import Learned
from tallies.design.outcomes import Outcome, describe_gaps, rating_levels, title
from tallies.design.recipe import Recipe
from tallies.design.sample import Sample
from tallies.design.summaries import Levels, Moments
from tallies.design.table import RowError
from tallies.design.transforms import Polynomial
from tallies.design.variables import Numeric
from tallies.errors import InputError

T = TypeVar("T")


class Gather(Protocol):
    """Applies a function to each part of the training rows, none of them empty, in order."""

    def __call__(self, summary: Callable[[Sample], T], /) -> list[T]: ...


def learn_recipe(model: Model, outcome: Outcome, gather: Gather) -> Recipe:
    """Learn transforms, levels, groups and scales, each in a pass over the parts."""
    learned, notes = Learned(), []
    if outcome.support == "ratings" and outcome.levels is None:
        outcome, notes = _learn_scale(model, outcome, gather)
    _learn_transforms(model, learned, gather)
    notes += _learn_levels(model, learned, gather)
    _learn_groups(model, learned, gather)

    codings, sources = learned.code(model)
    numeric = {x.text: x for x in map(named, model.inputs) if _is_numeric(model, learned, x)}
    expressions: dict[str, Expression] = {
        **numeric,
        **{
            each.expression.text: each.expression
            for each in sources.values()
            if isinstance(each, Numeric)
        },
    }
    parts = gather(partial(_moments, list(expressions.values()), learned))
    for text, *moments in zip(expressions, *parts, strict=True):
        learned.moments[text] = [Moments.combine(column) for column in zip(*moments, strict=True)]

    bases = learned.bases(model, codings, sources)
    weights, sums = zip(*gather(partial(_sums, bases)), strict=True)
    learned.means = [
        (np.sum(each, axis=0) / sum(weights)).tolist() for each in zip(*sums, strict=True)
    ]
    return Recipe.assemble(model, outcome, learned, bases, tuple(notes))


def _is_numeric(model: Model, learned: Learned, column: Name) -> bool:
    use, levels = model.inputs[column.name], learned.levels.get(column.text)
    return use == "number" or (use == "either" and (levels is None or levels.kind == "number"))


def _moments(
    expressions: list[Expression], learned: Learned, sample: Sample
) -> list[list[Moments]]:
    return [
        [
            Moments.of(column, sample.weights)
            for column in np.atleast_2d(each.numbers(sample.table, learned.states))
        ]
        for each in expressions
    ]


def _sums(bases: list[Basis], sample: Sample) -> tuple[float, list[list[float]]]:
    return float(sample.weights.sum()), [
        basis.sums(sample.table, sample.weights) for basis in bases
    ]


def _count_levels(expression: Expression, learned: Learned, sample: Sample) -> Levels:
    return Levels.of(expression.column(sample.table, learned.states), sample.weights)


def _learn_scale(model: Model, outcome: Outcome, gather: Gather) -> tuple[Outcome, list[str]]:
    levels = Levels.combine(gather(partial(_count_levels, model.outcome, Learned())))
    if has_stray_words(levels.observed()):
        gather(lambda sample: model.outcome.numbers(sample.table, {}).size)
    labels = rating_levels(title(model.outcome), levels)
    return replace(outcome, levels=labels), [] if levels.kind == "ordered" else describe_gaps(
        labels
    )


def _learn_transforms(model: Model, learned: Learned, gather: Gather) -> None:
    def summarise(x: Expression, summary: Callable[[Floats, Floats], T]) -> list[T]:
        return gather(
            lambda sample: summary(x.numbers(sample.table, learned.states), sample.weights)
        )

    for factor in (*model.factors, *model.grouping):
        for part in factor.expression.walk():
            if not isinstance(part, Transformed) or part.text in learned.states:
                continue
            if isinstance(part.transform, Polynomial) and part.transform.raw:
                continue
            try:
                learned.states[part.text] = part.transform.learn(
                    partial(summarise, part.operands[0])
                )
            except RowError:
                raise
            except InputError as error:
                raise InputError(f"Cannot use {part.text}: {error}.") from None


def _learn_levels(model: Model, learned: Learned, gather: Gather) -> list[str]:
    declared = [factor for factor in (*model.factors, *model.grouping) if factor.contrast]
    labelled = {
        factor.expression.text: factor.expression for factor in (*declared, *model.grouping)
    }
    columns = [named(name) for name, use in model.inputs.items() if use != "number"]

    def count(sample: Sample) -> dict[str, Levels]:
        textual = {
            x.text: x
            for x in columns
            if sample.table.columns[x.name].kind != "number" or model.inputs[x.name] == "label"
        }
        return {text: _count_levels(x, learned, sample) for text, x in (textual | labelled).items()}

    parts = gather(count)
    for text in parts[0]:
        learned.levels[text] = Levels.combine([part[text] for part in parts]).observed()

    notes = []
    for factor in model.factors:
        if levels := learned.levels_of(model, factor):
            if not factor.contrast:
                _check_stray_words(factor.expression, levels, gather)
                check_implied_levels(factor.expression.text, levels)
            check_not_an_id(factor.expression.text, levels)
            if len(levels.labels) == 1:
                notes.append(
                    f"{title(factor.expression)!r} is {levels.labels[0]!r} in every row, so the "
                    "data say nothing about its effect."
                )
    exact = {factor.expression.text for factor in declared}
    for text, levels in learned.levels.items():
        if levels.kind != "number" and (pair := alike_in_case(levels.labels)):
            found = f"{text} has the labels {pair[0]!r} and {pair[1]!r}, which differ only in case"
            if text not in exact:
                raise InputError(f"{found}. Spell them alike, or write C({text}) if they differ.")
            notes.append(f"{found}; they count as two levels.")
    return notes


def _check_stray_words(expression: Expression, levels: Levels, gather: Gather) -> None:
    def refuse(sample: Sample) -> None:
        codes, labels = expression.column(sample.table, {}).coded
        sample.table.refuse(
            np.array([not NUMBER.fullmatch(label) for label in labels])[codes],
            lambda row: expression.describe(sample.table, row, np.nan),
            "most of the column is numbers. Correct the value, make it missing to leave the row "
            f"out, or write C({expression.text}) if these are labels",
        )

    if has_stray_words(levels):
        gather(refuse)


def _learn_groups(model: Model, learned: Learned, gather: Gather) -> None:
    for group in model.groups:
        grouping = learned.grouping(group)
        if len(group.by) == 1:
            cells = np.arange(len(grouping.levels[0]))[None]
        else:
            parts = gather(lambda sample, g=grouping: g.cells_in(sample.table, learned.states))
            cells = distinct_cells(np.concatenate(parts, axis=1))
        learned.cells[group.factor] = cells
        if cells.shape[1] == 1:
            raise InputError(
                f"{group.factor!r} is {learned.grouping(group).labels[0]!r} in every row. A group "
                "term needs two groups or more; leave it out."
            )
