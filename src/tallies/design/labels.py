"""Matching labels to known levels."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Integers
from tallies.design.column import Column
from tallies.design.table import Table
from tallies.errors import listing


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
