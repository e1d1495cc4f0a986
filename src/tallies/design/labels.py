"""Matching labels to known levels, and catching columns that only look like labels."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Integers
from tallies.design.column import NUMBER, Column
from tallies.design.summaries import Levels
from tallies.design.table import Table
from tallies.errors import InputError, listing

FEW_LEVELS = 12
MANY_LEVELS = 200


def positions_among(labels: Sequence[str], known: Sequence[str]) -> Integers:
    """Each label's position among the known ones, or -1.

    Letter case is ignored, unless it is all that tells two known labels apart.
    """
    if labels == known:
        return np.arange(len(known))
    exact = {label: position for position, label in enumerate(known)}
    folded = {label.casefold(): position for label, position in exact.items()}
    if len(folded) < len(exact):
        folded = {}
    return np.array([exact.get(each, folded.get(each.casefold(), -1)) for each in labels], np.intp)


def encode(name: str, column: Column, known: Sequence[str], table: Table) -> Integers:
    """Each row's position among the known levels. Any other label is an error."""
    codes, labels = column.coded
    positions = positions_among(labels, known)[codes]
    table.refuse(
        positions < 0,
        lambda row: f"{name!r} is {labels[codes[row]]!r}",
        f"its levels are {listing(known)}",
    )
    return positions


def alike_in_case(labels: Sequence[str]) -> tuple[str, str] | None:
    """Two labels that differ only in letter case, if there are any."""
    seen: dict[str, str] = {}
    for label in labels:
        if (first := seen.setdefault(label.casefold(), label)) != label:
            return first, label
    return None


def has_stray_words(levels: Levels) -> bool:
    """Whether text looks like numbers with a few slips, unlike "1", "2", "3+" or "none", "10"."""
    numeric = np.array([bool(NUMBER.fullmatch(label)) for label in levels.labels])
    numbers, words = int(numeric.sum()), int((~numeric).sum())
    if levels.kind != "text" or not 0 < words < numbers:
        return False
    wordy_rows = np.sum(levels.weights, where=~numeric)
    return numbers > FEW_LEVELS or wordy_rows <= max(0.1 * sum(levels.weights), 1)


def check_implied_levels(name: str, levels: Levels) -> None:
    """Refuse a bare predictor whose values are dates, or measurements held as text."""
    if levels.kind == "date":
        raise InputError(
            f"{name!r} holds dates or times. Turn them into numbers, such as days since the "
            f"start, or write C({name}) for one effect each."
        )
    if levels.kind == "text" and all(map(NUMBER.fullmatch, levels.labels)):
        fractional = any("." in label for label in levels.labels)
        if fractional or len(levels.labels) > FEW_LEVELS:
            raise InputError(
                f"{name!r} holds numbers as text: {listing(levels.labels[:3])}. Convert the "
                f"column to numbers, or write C({name}) if they are labels."
            )


def check_not_an_id(name: str, levels: Levels) -> None:
    count, rows = len(levels.labels), sum(levels.weights)
    if count > MANY_LEVELS and count > 0.9 * rows:
        raise InputError(
            f"{name!r} has {count:,} levels in {rows:,.0f} rows, so it looks like an id. "
            f"Leave it out, or make it a group: (1 | {name})."
        )
