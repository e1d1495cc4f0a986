"""Matching labels to known levels."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tallies.arrays import Integers
from tallies.errors import listing
from tallies.formula.expressions import Expression
from tallies.tables.column import Column
from tallies.tables.table import Table
from tallies.text import folded

SLIPS = "case, spacing or a final dot"


def gist(label: str) -> str:
    """What is left of a label without the differences that are usually slips of typing."""
    return folded(unicodedata.normalize("NFKC", label)).rstrip(".")


def near_twins(labels: Sequence[str]) -> str | None:
    """Words on two labels that have the same gist, if there are any."""
    seen: dict[str, str] = {}
    for label in labels:
        if (first := seen.setdefault(gist(label), label)) != label:
            return f"the labels {first!r} and {label!r}, which differ only in {SLIPS}"
    return None


def positions_among(labels: Sequence[str], known: Sequence[str]) -> Integers:
    """Each label's position among the known ones, or -1."""
    if tuple(labels) == tuple(known):
        return np.arange(len(known))
    exact = {label: position for position, label in enumerate(known)}
    return np.array([exact.get(label, -1) for label in labels], np.intp)


def lookalikes(labels: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """For each label that is not known but has the gist of one that is, that one."""
    if not (unknown := set(labels).difference(known)):
        return {}
    by_gist = {gist(label): label for label in known}
    return {label: by_gist[gist(label)] for label in unknown if gist(label) in by_gist}


def respelt(labels: Iterable[str], declared: Sequence[str]) -> dict[str, str]:
    """The labels of the training data that are plainly other spellings of declared levels."""
    return {} if near_twins(declared) else lookalikes(labels, declared)


def encode(
    name: str,
    column: Column,
    known: Sequence[str],
    table: Table,
    spellings: Mapping[str, str] | None = None,
) -> Integers:
    """Each row's position among the known levels. Any other label is an error.

    `spellings` are the other labels that stand for levels; by default, all that look like one.
    """
    codes, labels = column.coded
    if spellings is None:
        spellings = respelt(labels, known)
    positions = positions_among([spellings.get(label, label) for label in labels], known)[codes]
    table.refuse(
        positions < 0,
        lambda row: f"{name!r} is {labels[codes[row]]!r}",
        f"its levels are {listing(known)}",
    )
    return positions


def number_groups(
    part: Expression, column: Column, known: Sequence[str], table: Table, *, exact: bool = False
) -> Integers:
    """Each row's position among the known groups. New ones are numbered on from those.

    A label that is nearly a known group's may be that group or a new one, and only users know. So
    it is refused, unless they have said that labels are `exact`.
    """
    codes, labels = column.coded
    found = positions_among(labels, known)
    new = np.flatnonzero(found < 0)
    if len(new) and not exact and (twins := lookalikes(labels, known)):

        def describe(row: int) -> str:
            label = labels[codes[row]]
            return f"{part.title!r} is {label!r}, which is nearly the group {twins[label]!r},"

        table.refuse(
            np.array([label in twins for label in labels])[codes],
            describe,
            f"they differ in {SLIPS}. Spell them alike, or fit with C({part.text}) if they differ",
        )
    found[new] = len(known) + np.arange(len(new))
    return found[codes]
