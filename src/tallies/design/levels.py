"""Learning each column's levels, and refusing columns that only look like labels."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from tallies.design.state import Learned
from tallies.errors import InputError, listing
from tallies.families.supports.labels import count_levels
from tallies.formula.calls import Factor
from tallies.formula.expressions import Expression, IsAmong, States, named
from tallies.formula.matching import SLIPS, gist, near_twins
from tallies.formula.parsing import Formulas
from tallies.tables.column import NUMBER
from tallies.tables.dates import DATE
from tallies.tables.sample import Gather, Sample, ones
from tallies.tables.summaries import FEW_LEVELS, Levels
from tallies.tables.table import Table

MANY_LEVELS = 200
AMOUNT = re.compile(r"[-+$€£ ]{0,3}[0-9][0-9.,' ]*(?:[eE][+-]?[0-9]+)?[%€]?")


def learn_levels(model: Formulas, learned: Learned, gather: Gather, groups: Gather) -> list[str]:
    """Fill in `learned.levels`, and return notes on them. Groups are those found by `groups`."""
    declared = {
        f.expression.text: f.expression for f in (*model.factors, *model.grouping) if f.contrast
    }
    wanted = declared | {factor.expression.text: factor.expression for factor in model.grouping}
    columns = {name: use for name, use in model.inputs.items() if use != "number"}

    of_groups = {text for x in model.grouping for text in (x.expression.text, *_columns_of(x))}
    of_groups -= {text for x in model.factors for text in (x.expression.text, *_columns_of(x))}

    is_whole = groups is gather

    def count(is_group: bool, sample: Sample) -> dict[str, Levels]:
        table = sample.table
        textual = [
            named(name)
            for name, use in columns.items()
            if use == "label" or table.columns[name].kind != "number"
        ]
        return {
            text: Levels.of(expression.column(table, learned.states), sample.weights)
            for text, expression in ({each.text: each for each in textual} | wanted).items()
            if is_whole or (text in of_groups) == is_group
        }

    found = [gather(partial(count, False)), *([] if is_whole else [groups(partial(count, True))])]
    for parts in found:
        for text in parts[0]:
            learned.levels[text] = Levels.combine([part[text] for part in parts]).observed()

    notes = []
    for factor in model.factors:
        if levels := learned.levels_of(model, factor):
            if not factor.contrast:
                _check_implied_levels(factor.expression, levels, gather)
            _check_not_an_id(factor.expression.text, levels)
            if len(levels.labels) == 1:
                notes.append(
                    f"{factor.expression.title!r} is {levels.labels[0]!r} in every row, so the "
                    "data say nothing about its effect."
                )
    for text, levels in learned.levels.items():
        if levels.kind != "number":
            notes += on_twins(text, levels.labels, text in declared)
    return notes


def _columns_of(factor: Factor) -> list[str]:
    return [named(name).text for name in factor.expression.names]


def on_twins(text: str, labels: Sequence[str], is_declared: bool) -> list[str]:
    """Labels that are nearly alike are refused, unless they were declared as levels."""
    if not (twins := near_twins(labels)):
        return []
    if not is_declared:
        raise InputError(
            f"{text} has {twins}. Spell them alike, or write C({text}) if they differ."
        )
    return [f"{text} has {twins}; they count as two levels."]


def check_comparisons(
    expressions: Sequence[Expression], states: States, gather: Gather
) -> list[str]:
    """Catch a comparison, such as status == 'Yes', with a label that no row has."""
    notes = []
    for part in dict.fromkeys(part for each in expressions for part in each.walk()):
        if isinstance(part, IsAmong):
            labels = count_levels(part.operands[0], states, gather).observed().labels
            gists = {gist(label) for label in part.labels}
            for label in labels:
                if label not in part.labels and gist(label) in gists:
                    raise InputError(
                        f"{part.text} would miss the label {label!r}, which differs only in "
                        f"{SLIPS}. Spell them alike, or compute the comparison as a column."
                    )
            if absent := sorted(part.labels.difference(labels)):
                notes.append(
                    f"No row has {listing(absent)}, which {part.text} looks for; the labels are "
                    f"{listing(labels)}."
                )
    return notes


def check_whole_columns(model: Formulas, table: Table) -> None:
    """A stray word turns a whole column of numbers into text, even from a row that is not used."""
    for name, use in model.inputs.items():
        if use == "either" and table.columns[name].kind == "text":
            present = Table.read(table, [name]).complete()
            if Levels.of(present.columns[name], ones(len(present))).observed().has_stray_words():
                _refuse_words(named(name), present)


def _refuse_words(expression: Expression, table: Table) -> None:
    codes, labels = expression.column(table, {}).coded
    table.refuse(
        np.array([not NUMBER.fullmatch(label) for label in labels])[codes],
        lambda row: expression.describe(table, row, np.nan),
        "most of the column is numbers. Correct the value, make it missing to leave the row out, "
        f"or write C({expression.text}) if these are labels",
    )


def _check_implied_levels(expression: Expression, levels: Levels, gather: Gather) -> None:
    """Refuse a bare predictor whose values are dates, or measurements held as text."""
    name, labels = expression.text, levels.labels
    if levels.has_stray_words():
        gather(lambda sample: _refuse_words(expression, sample.table))
    if levels.kind == "date" or (levels.kind == "text" and _mostly_dates(labels)):
        raise InputError(
            f"{name!r} holds dates or times. Write years({name}) for a trend, s({name}) for a "
            f"curve, rw({name}) for a drifting level, or C({name}) for one effect each."
        )
    if levels.kind != "text" or not all(map(AMOUNT.fullmatch, labels)):
        return
    if len(labels) > FEW_LEVELS or any("." in x and NUMBER.fullmatch(x) for x in labels):
        raise InputError(
            f"{name!r} holds numbers as text: {listing(labels[:3])}. Convert the column to "
            f"numbers, or write C({name}) if they are labels."
        )


def _mostly_dates(labels: Sequence[str]) -> bool:
    return 2 * sum(bool(re.fullmatch(DATE, label)) for label in labels) > len(labels)


def _check_not_an_id(name: str, levels: Levels) -> None:
    count, rows = len(levels.labels), sum(levels.weights)
    if count > MANY_LEVELS and count > 0.9 * rows:
        raise InputError(
            f"{name!r} has {count:,} levels in {rows:,.0f} rows, so it looks like an id. "
            f"Leave it out, or make it a group: (1 | {name})."
        )
