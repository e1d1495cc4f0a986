"""An export's columns, read as answers on one scale."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.design import Table
from tallies.errors import InputError, listing
from tallies.families.supports import RatingSupport
from tallies.families.supports.labels import PLAIN_ANSWERS
from tallies.families.supports.scales import in_standard_order
from tallies.formula.expressions import named
from tallies.formula.matching import gist
from tallies.tables.column import Column, are_numbers
from tallies.tables.inputs import column_names
from tallies.tables.sample import in_one_part

FAR = 10  # a gap between numbers on a scale, such as parts the code -9 from 1
CODES = 7, 8, 9, 77, 88, 97, 98, 99  # for "don't know" and the like, as are negative numbers
NO_OPINION = {
    *("don't know", "dont know", "do not know", "i don't know", "not sure", "unsure", "can't say"),
    *("no opinion", "no answer", "refused", "prefer not to say", "prefer not to answer"),
    *("not applicable", "does not apply", "n/a"),
}
type Scale = tuple[str, ...]


def likely_questions(data: Any, levels: Scale | None) -> list[str]:
    """The columns whose answers are words of the scale. Numbers could be ages or codes."""
    found, others, words = [], {}, set(map(gist, levels or ()))
    for name in column_names(data):
        with suppress(InputError):  # a column that was not asked for causes no error
            column = Table.read(data, [name]).columns[name]
            if are_numbers(answers := _opinions(column.seen(), levels)):
                continue
            if words.issuperset(map(gist, answers)) if levels else in_standard_order(answers):
                found.append(name)
                words.update(map(gist, answers))
            else:
                others[name] = column
    for name, column in others.items():
        _refuse_near_miss(name, column, words, levels)
    if not found:
        raise InputError(
            "No column holds the words of a scale that is known. Name the columns that hold the "
            f"answers, among {listing(column_names(data))}."
        )
    return found


def _refuse_near_miss(name: str, column: Column, words: set[str], levels: Scale | None) -> None:
    """A column whose answers are mostly on the scale is a question, which a slip must not drop."""
    codes, labels = column.coded
    off = [label for label in _opinions(column.seen(), levels) if gist(label) not in words]
    on = np.array([gist(label) in words for label in labels])[codes[codes >= 0]]
    if off and 2 * on.sum() > on.size:
        raise InputError(
            f"{name!r} mostly holds words of the scale, but also {listing(off)}. Correct that, "
            "or make it missing (in a file, --missing), or name the questions without this one."
        )


def answered(
    table: Table, names: Sequence[str], levels: Scale | None
) -> tuple[dict[str, Table], list[str]]:
    """For each question, the rows that answer it; and notes on the rest."""
    found, undecided, blanks = {}, list[str](), 0
    for name in names:
        codes, labels = table.labels(name)
        off = np.append(~np.isin(labels, _opinions(labels, levels)), False)[codes]
        found[name] = Table.read(table, [name]).take(np.flatnonzero((codes >= 0) & ~off))
        if not len(found[name]):
            raise InputError(f"Nobody answered {name!r}. Leave it out of questions.")
        undecided += [labels[code] for code in codes[off]]
        blanks += int((codes < 0).sum())
    notes = [
        f"The answers {listing(dict.fromkeys(undecided))}, {len(undecided):,} in all, are off the "
        "scale, and left out of their own questions. To score one, put it in levels."
    ] * bool(undecided)
    if blanks:
        notes.append(f"Blank answers, {blanks:,} in all, are left out of their own questions.")
    return found, notes


def scale_of(answers: Mapping[str, Table]) -> tuple[Scale, list[str]]:
    """The levels that the columns declare, or that all answers show; and notes on them."""
    support, columns = RatingSupport(), {name: x.columns[name] for name, x in answers.items()}
    declared = {tuple(_opinions(x.labels, None)) for x in columns.values() if x.kind == "ordered"}
    if len(declared) == 1:
        return support.checked_levels(declared.pop()), []
    given = {name: column.seen() for name, column in columns.items()}
    used = list(dict.fromkeys(label for labels in given.values() for label in labels))
    if are_numbers(used):
        _refuse_strays({name: np.array(labels, float) for name, labels in given.items()})
    elif pair := next((x for x in PLAIN_ANSWERS if sorted(map(gist, used)) == sorted(x)), None):
        return tuple(sorted(used, key=lambda label: pair.index(gist(label)))), []
    elif not in_standard_order(used):
        raise _no_order(given, used)
    pooled = in_one_part(Table.read({"the questions": used}, ["the questions"]))
    learned, notes = support.learn(named("the questions"), pooled)
    return learned.levels or (), notes


def _opinions(labels: Sequence[str], levels: Scale | None) -> list[str]:
    """Without those such as "Don't know", unless they are among the levels."""
    off = NO_OPINION.difference(map(_plain, levels or ()))
    return [label for label in labels if _plain(label) not in off]


def _plain(label: str) -> str:
    return gist(label).replace("’", "'")


def _no_order(given: Mapping[str, list[str]], used: list[str]) -> InputError:
    first = next((name for name, labels in given.items() if in_standard_order(labels)), None)
    for name, labels in given.items():
        if first is not None and not in_standard_order(list({*given[first], *labels})):
            return InputError(
                f"{name!r} holds {listing(labels)}, and {first!r} holds {listing(given[first])}. "
                "Name the questions of one scale; or, if these are one, give its levels."
            )
    return InputError(
        f"The answers are text with no order: {listing(used)}. Give levels, from lowest to highest "
        "(levels=[...], or --levels a,b,c)."
    )


def _refuse_strays(numbers: Mapping[str, Any]) -> None:
    """A code such as 99, or a column of ages, would join the scale and move every score."""
    values = np.unique(np.hstack(list(numbers.values())))
    if (stray := _stray(values)) is not None:
        name = next(name for name, own in numbers.items() if stray in own)
        raise InputError(
            f"{name!r} holds {stray:g}, apart from the other answers. If that is a code for no "
            f"answer, make it missing (in a file, --missing {stray:g}). If it is on the scale, "
            "give levels."
        )
    short, long = (pick(numbers, key=lambda name: numbers[name].max()) for pick in (min, max))
    if numbers[short].max() <= FAR and numbers[long].max() > 2 * FAR:
        raise InputError(
            f"{long!r} runs up to {numbers[long].max():g}, and {short!r} only to "
            f"{numbers[short].max():g}. Name the questions of one scale; or, if these are one, "
            "give its levels."
        )


def _stray(values: Floats) -> float | None:
    """Among rising values, one that is far from the rest, or a usual code beyond any gap."""
    if len(values) <= 3:
        return None
    gaps = np.diff(values)
    if gaps.max() >= FAR and 2 * gaps.max() > gaps.sum():
        return float(min(np.split(values, [gaps.argmax() + 1])[::-1], key=len)[0])
    for at in np.flatnonzero(gaps > max(gaps.min(), 1)) + 1:
        below, above = values[:at], values[at:]
        if np.isin(above, CODES).all():
            return float(above[0])
        if below[-1] < 0 and above[0] >= 0 and -below[0] != above[-1]:  # unlike -2, -1, 1, 2
            return float(below[0])
    return None
