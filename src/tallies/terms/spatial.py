"""spatial(area): the BYM2 model of Riebler, Sørbye, Simpson and Rue (2016).

An area's effect is sd × (√(1 - share) × independent + √share × field). In the field, neighbours
are alike. Each connected piece of the map sums to zero and is scaled so that the geometric mean
of its variances is 1, and an island is standard normal (Freni-Sterrantino, Ventrucci, Rue 2018).
"""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components, laplacian

from tallies.arrays import Floats, Integers
from tallies.errors import InputError, listing
from tallies.formula import limits
from tallies.formula.matching import SLIPS, encode, lookalikes, near_twins
from tallies.tables.column import in_order
from tallies.tables.inputs import column_names
from tallies.tables.table import Table
from tallies.terms.base import State, Term, Training, indexed
from tallies.terms.parameters import Hyperparameter, Sd, Share
from tallies.terms.structures import Spectral, Structure
from tallies.text import plural

CLOSE = 0.8  # the share of two labels' letters that must agree for one to be suggested
COMPARED = 50  # the most areas without rows for which such a label is looked for


class Spatial(Term):
    use = "label"
    role = "index"
    figure = "ranks"
    needs_map = is_noise = True
    guide = "The share of spatial is the part of the areas' variance that neighbours have alike."

    def learn(self, data: Training) -> State:
        if data.neighbours is None:
            raise InputError(
                f"{self.text} needs `neighbours`: a table of two columns, with a row for each "
                "pair of areas that touch."
            )
        observed = self.subject.column(data.table, self.states).seen()
        pairs = _pairs(data.neighbours)
        mapped = in_order((label for pair in pairs for label in pair), "text")
        areas = in_order([*observed, *mapped], "text")
        if len(areas) > limits.AREAS:
            raise InputError(
                f"{self.text} has {len(areas):,} areas; the limit is {limits.AREAS:,}. Merge "
                "areas, or fit each region apart."
            )
        for slip, meant in sorted(lookalikes(mapped, observed).items()):
            raise InputError(
                f"`neighbours` has {slip!r} where the data have {meant!r}, which differs only in "
                f"{SLIPS}. Spell them alike."
            )
        codes = {label.lstrip("0"): label for label in observed if label.isdigit()}
        for slip in sorted(set(mapped).difference(observed)):
            if code := codes.get(slip.lstrip("0")):
                raise InputError(
                    f"`neighbours` has {slip!r} where the data have {code!r}, which differs only "
                    "in its leading zeros. Read both columns as text."
                )
        if twins := near_twins(sorted(set(mapped).difference(observed))):
            raise InputError(f"`neighbours` has {twins}. Spell them alike.")
        if set(mapped).isdisjoint(observed):
            raise InputError(
                f"No area of {self.subject.title!r} is in `neighbours`. The data have "
                f"{listing(observed[:3])}, and `neighbours` has {listing(mapped[:3]) or 'none'}."
            )
        number = {label: at for at, label in enumerate(areas)}
        edges = {tuple(sorted((number[a], number[b]))) for a, b in pairs if a != b}
        notes = list(_notes(observed, mapped))
        return {"levels": list(areas), "pairs": sorted(map(list, edges)), "notes": notes}

    @property
    def size(self) -> int:
        return len(self.levels)

    def place(self, table: Table) -> tuple[Integers, Floats]:
        column = self.subject.column(table, self.states)
        return indexed(encode(self.subject.title, column, self.levels, table, {}))

    def hyperparameters(self) -> Sequence[Hyperparameter]:
        return [Sd(f"sd({self.name})"), Share(f"share({self.name})")]

    def structure(self) -> Structure:
        axes, variances = _field(self.size, np.array(self.state["pairs"], int).reshape(-1, 2))
        return Spectral(axes, partial(_sds, variances))


def _sds(variances: Floats, hyper: Floats) -> Floats:
    sd, share = hyper[:, :1], hyper[:, 1:]
    return sd * np.sqrt(1 - share + share * variances)


def _field(size: int, pairs: Integers) -> tuple[Floats, Floats]:
    """The eigenvectors of the map's Laplacian, and the field's variance along each."""
    touching = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (size, size))
    touching = touching + touching.T
    count, piece_of = connected_components(touching)
    axes, variances = np.eye(size), np.ones(size)
    for piece in range(count):
        if len(areas := np.flatnonzero(piece_of == piece)) > 1:
            values, vectors = np.linalg.eigh(laplacian(touching[areas][:, areas]).toarray())
            own = np.append(0, 1 / values[1:])
            by_area = np.einsum("ij,ij,j->i", vectors, vectors, own)
            axes[np.ix_(areas, areas)] = vectors
            variances[areas] = own / np.exp(np.log(by_area).mean())
    return axes, variances


def _pairs(neighbours: Any) -> list[tuple[str, str]]:
    """The rows of a table of two columns. One with a blank only names an area."""
    if isinstance(neighbours, list | tuple) and all(np.shape(x) == (2,) for x in neighbours):
        neighbours = {"a": [a for a, _ in neighbours], "b": [b for _, b in neighbours]}
    names = column_names(neighbours)
    if len(names) != 2:
        raise InputError(
            "`neighbours` must be a table of two columns, with a row for each pair of areas that "
            f"touch, but it has {plural(len(names), 'column')}."
        )
    table = Table.read(neighbours, names)
    a, b = (np.array([*labels, ""], object)[codes] for codes, labels in map(table.labels, names))
    return [(one or other, other or one) for one, other in zip(a, b, strict=True) if one or other]


def _notes(observed: Sequence[str], mapped: Sequence[str]) -> Iterator[str]:
    islands = in_order(set(observed).difference(mapped), "text")
    empty = in_order(set(mapped).difference(observed), "text")
    if islands:
        yield f"These areas are not in `neighbours`, so they are islands: {listing(islands)}."
    if empty:
        yield (
            f"These areas of `neighbours` have no rows, so their effects follow from their "
            f"neighbours': {listing(empty)}."
        )
    for label in empty[:COMPARED]:
        if not any(map(str.isdigit, label)):  # codes are alike by design
            for meant in get_close_matches(label, observed, 1, CLOSE):
                yield f"If {label!r} in `neighbours` is the area {meant!r}, spell them alike."
