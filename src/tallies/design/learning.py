"""Learning a recipe from training rows, which may lie in many parts on many machines."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design.columns.basis import Basis
from tallies.design.columns.variables import Numeric, Source
from tallies.design.grouping import distinct_cells
from tallies.design.intent import check_intent
from tallies.design.levels import check_comparisons, learn_levels
from tallies.design.recipe import Recipe
from tallies.design.state import Learned, terms_of
from tallies.errors import InputError
from tallies.families.supports import Support
from tallies.formula.expressions import BareColumn, Expression, Transformed, named
from tallies.formula.parsing import Formulas, Varying
from tallies.formula.transforms import Polynomial
from tallies.tables.sample import Gather, Sample
from tallies.tables.summaries import Histogram, Moments
from tallies.tables.table import RowError
from tallies.terms.base import Training


def learn_recipe(
    model: Formulas,
    support: Support,
    gather: Gather,
    neighbours: Any = None,
    groups: Gather | None = None,
) -> Recipe:
    """Learn transforms, levels, groups and scales, each in a pass over the parts.

    `groups` has the rows of the only groups that the recipe is to know, if not all.
    """
    groups = groups or gather
    support, notes = support.learn(model.outcome, gather)
    learned = Learned()
    _learn_transforms(model.variables, learned, gather)
    notes += learn_levels(model, learned, gather, groups)
    compared = [*model.variables, model.outcome] if support.observed else model.variables
    notes += check_comparisons(compared, learned.states, gather)
    if support.has_exposure:
        notes += _unlogged_exposures(model, gather)
    for group in model.groups:
        _learn_cells(group, learned, groups)
    notes += _learn_terms(model, learned, gather, neighbours)
    codings, sources = learned.code(model)
    _learn_moments(model, sources.values(), learned, gather)
    bases = learned.bases(model, codings, sources)
    _learn_means(bases, learned, gather)
    recipe = Recipe.assemble(model, support, learned, bases, tuple(notes))
    check_intent(recipe)
    return recipe


def _unlogged_exposures(model: Formulas, gather: Gather) -> Iterator[str]:
    """A note for each offset that is a column of positive whole numbers, as a log hardly is."""

    def is_tally(column: BareColumn, sample: Sample) -> bool:
        values = column.numbers(sample.table, {})
        return bool(((values > 0) & (values == np.floor(values))).all())

    for offset in model.offsets:
        if isinstance(offset, BareColumn) and all(gather(partial(is_tally, offset))):
            yield (
                f"The offset {offset.name!r} holds whole numbers, but is added to the log of the "
                f"mean. If it is an exposure, write offset(log({offset.text}))."
            )


def _learn_transforms(expressions: list[Expression], learned: Learned, gather: Gather) -> None:
    def summarise[T](x: Expression, summary: Callable[[Floats, Floats], T]) -> list[T]:
        return gather(
            lambda sample: summary(x.numbers(sample.table, learned.states), sample.weights)
        )

    for part in (part for expression in expressions for part in expression.walk()):
        if not isinstance(part, Transformed) or part.text in learned.states:
            continue
        if isinstance(part.transform, Polynomial) and part.transform.raw:
            continue  # plain powers
        try:
            learned.states[part.text] = part.transform.learn(partial(summarise, part.operands[0]))
        except RowError:
            raise
        except InputError as error:
            raise InputError(f"Cannot use {part.text}: {error}.") from None


def _learn_cells(group: Varying, learned: Learned, gather: Gather) -> None:
    grouping = learned.grouping(group)
    if len(group.by) == 1:
        learned.cells[group.factor] = np.arange(len(grouping.levels[0]))[None]
    else:
        parts = gather(lambda part: distinct_cells(grouping.positions(part.table, learned.states)))
        learned.cells[group.factor] = distinct_cells(np.concatenate(parts, axis=1))
    if learned.cells[group.factor].shape[1] == 1:
        raise InputError(
            f"{group.factor!r} is {learned.grouping(group).labels[0]!r} in every row. A group "
            "term needs two groups or more; leave it out."
        )


def _learn_terms(model: Formulas, learned: Learned, gather: Gather, neighbours: Any) -> list[str]:
    """Such terms are never spread over parts, so one holds all the rows."""
    terms = terms_of(model)
    if neighbours is not None and not any(term.needs_map for term in terms):
        raise InputError("`neighbours` is given, but no term reads it. Add spatial(area).")
    for term in terms:
        (data,) = gather(lambda sample: Training(sample.table, sample.weights, neighbours))
        learned.terms.append(term.knowing({}, learned.states).learn(data))
    return [note for state in learned.terms for note in state.get("notes", ())]


def _learn_moments(
    model: Formulas, sources: Iterable[Source], learned: Learned, gather: Gather
) -> None:
    """Of each numeric column, and of each numeric variable made from them."""

    def is_numeric(column: BareColumn) -> bool:
        use, levels = model.inputs[column.name], learned.levels.get(column.text)
        return use == "number" or (use == "either" and (not levels or levels.kind == "number"))

    made = [source.expression for source in sources if isinstance(source, Numeric)]
    numeric = {x.text: x for x in (*filter(is_numeric, map(named, model.inputs)), *made)}

    def summaries(sample: Sample) -> list[list[tuple[Moments, Histogram]]]:
        values = (np.atleast_2d(x.numbers(sample.table, learned.states)) for x in numeric.values())
        weights = sample.weights
        return [[(Moments.of(x, weights), Histogram.sketch(x, weights)) for x in v] for v in values]

    def combined(parts: Iterable[tuple[Moments, Histogram]]) -> Moments:
        moments, sketches = zip(*parts, strict=True)
        return replace(Moments.combine(moments), bulk=Histogram.combine(sketches).bulk())

    if numeric:
        for text, *parts in zip(numeric, *gather(summaries), strict=True):
            learned.moments[text] = [combined(each) for each in zip(*parts, strict=True)]


def _learn_means(bases: list[Basis], learned: Learned, gather: Gather) -> None:
    def sums(sample: Sample) -> tuple[float, list[list[float]]]:
        return sample.weights.sum(), [basis.sums(sample.table, sample.weights) for basis in bases]

    learned.means = [[] for _ in bases]
    if any(basis.off_centre for basis in bases):
        weights, parts = zip(*gather(sums), strict=True)
        totals = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        learned.means = [(total / sum(weights)).tolist() for total in totals]
