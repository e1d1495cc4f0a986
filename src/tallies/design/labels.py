"""Matching labels to known levels."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from tallies.arrays import Integers
from tallies.design.column import Column
from tallies.design.table import Table
from tallies.errors import listing

SLIPS = "case, spacing or a final dot"


def gist(label: str) -> str:
    """What is left of a label without the differences that are usually slips of typing."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def near_twins(labels: Sequence[str]) -> str | None:
    """Words on two labels that have the same gist, if there are any."""
    seen: dict[str, str] = {}
    for label in labels:
        if (first := seen.setdefault(gist(label), label)) != label:
            return f"the labels {first!r} and {label!r}, which differ only in {SLIPS}"
    return None


def positions_among(labels: Sequence[str], known: Sequence[str]) -> Integers:
    """Each label's position among the known ones, or -1.

    Their gist is enough, unless two known labels have the same.
    """
    if tuple(labels) == tuple(known):
        return np.arange(len(known))
    exact = {label: position for position, label in enumerate(known)}
    positions = np.array([exact.get(label, -1) for label in labels], np.intp)
    if unmatched := np.flatnonzero(positions < 0).tolist():
        loose = {gist(label): position for label, position in exact.items()}
        if len(loose) == len(exact):
            positions[unmatched] = [loose.get(gist(labels[at]), -1) for at in unmatched]
    return positions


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
