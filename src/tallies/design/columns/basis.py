"""Standardised columns, and the exact way back to the user's coefficients."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats
from tallies.design.columns.indexing import Slot, lift_of, slots_of
from tallies.design.columns.products import FULL, Piece, Product
from tallies.design.columns.variables import Coded, Source
from tallies.design.matrices import Indexed, Matrix
from tallies.design.rows import LevelTerm
from tallies.errors import InputError
from tallies.formula.expressions import States
from tallies.special.operators import Operator
from tallies.tables.summaries import Moments, weighted_sum
from tallies.tables.table import Table

FAR = 25.0  # a product of standardised variables that one row in millions would reach
# A slot of an indexed matrix costs as much as this many dense columns, and its fixed cost in
# every product is that of this many cells.
SLOT_COLUMNS, INDEXED_CELLS = 8, 100_000
COLUMN_CELLS = 500  # take as long to write as Python takes over one dense column


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns of one sum of terms, as products of centred and scaled variables.

    Attributes:
        columns: Each column's name and pieces.
        sources: The variables by name.
        moments: Those of each variable's columns.
        centred: Whether each product then loses its own mean, which takes an intercept.
        means: Those of the columns that are `off_centre`, once they have been measured.
    """

    columns: Mapping[str, Product]
    sources: Mapping[str, Source]
    moments: Mapping[str, Sequence[Moments]]
    states: States
    centred: bool
    means: Sequence[float] = ()

    @cached_property
    def off_centre(self) -> list[int]:
        """The columns whose mean has to be measured: all but single centred variables."""
        return [
            position
            for position, pieces in enumerate(self.columns.values())
            if self.centred and pieces and not (len(pieces) == pieces[0].power == 1)
        ]

    def sums(self, table: Table, weights: Floats) -> list[float]:
        """The weighted sums of the columns that are off centre, without their far tails."""
        products, out = list(self.columns.values()), np.empty(len(table))
        wanted = [(products[position], out) for position in self.off_centre]
        sums = []
        for (pieces, _), column in zip(wanted, self._write(table, wanted), strict=True):
            if all(piece.centred or piece.power == FULL for piece in pieces):
                column.clip(-FAR, FAR, out=column)
            sums.append(weighted_sum(column, weights))
        return sums

    def compact(self, table: Table) -> Matrix:
        """The standardised columns, indexed if that makes their products cheaper."""
        width = len(self.columns)
        is_small = width * (len(table) + COLUMN_CELLS) < INDEXED_CELLS
        if is_small or width < SLOT_COLUMNS * (len(self._slots) + 1):
            return self.matrix(table)
        return self.indexed(table)

    def indexed(self, table: Table) -> Indexed:
        slots, sizes = self._slots, self._factor_sizes
        codes = {name: self.sources[name].read(table, self.states) for name in sizes}
        index = np.empty((len(table), len(slots)), np.intp)
        for at, (slot, first) in enumerate(slots.items()):
            cells: Any = 0
            for name in slot.factors:
                cells = cells * sizes[name] + codes[name].astype(np.intp)
            index[:, at] = first + cells
        values = self._products(table, [slot.numbers for slot in slots])
        return Indexed(self._lift, index, np.ascontiguousarray(values.T))

    @cached_property
    def _lift(self) -> Any:
        def by_level(piece: Piece) -> Floats:
            out = np.empty(self._factor_sizes[piece.variable])
            self.sources[piece.variable].write(np.arange(len(out)), piece, self._line(piece), out)
            return out

        means = np.zeros(len(self.columns))
        means[self.off_centre] = self.means
        return lift_of(self.columns.values(), means, self._slots, self._factor_sizes, by_level)

    @cached_property
    def _factor_sizes(self) -> dict[str, int]:
        """The number of levels of each factor that has three or more."""
        used = {p.variable: self.sources[p.variable] for ps in self.columns.values() for p in ps}
        return {
            name: len(source.levels)
            for name, source in used.items()
            if isinstance(source, Coded) and len(source.levels) > 2
        }

    @cached_property
    def _slots(self) -> dict[Slot, int]:
        return slots_of(self.columns.values(), self._factor_sizes)

    def matrix(self, table: Table) -> Floats:
        """The standardised columns, (column, row)."""
        if list(self.columns.values()) == [()]:
            return np.broadcast_to(1.0, (1, len(table)))
        matrix = self._products(table, list(self.columns.values()))
        for position, mean in zip(self.off_centre, self.means, strict=True):
            matrix[position] -= mean
        return matrix

    def to_user(self) -> Floats:
        """Each standardised column in terms of the user's columns, by expanding its product.

        A variable's pieces are combinations of its coordinates: 1, then its columns or powers.
        The share of user's column i in standardised column j is the product, over variables,
        of how much of i's piece there is in j's. A column without the variable has the piece 1.
        """
        result = np.ones((len(self.columns), len(self.columns)))
        holders: dict[str, dict[int, Piece]] = {}
        for position, pieces in enumerate(self.columns.values()):
            for piece in pieces:
                holders.setdefault(piece.variable, {})[position] = piece
        with np.errstate(all="ignore"):
            for variable, held in holders.items():
                shares, constants, ones = self._shares(variable, list(held.values()))
                rows = list(held)
                block = result[rows]
                result[:, rows] *= constants
                scaled = block * ones[:, None]
                scaled[:, rows] = block[:, rows] * shares
                result[rows] = scaled
        result[:1, self.off_centre] -= np.array(self.means)
        if not (np.isfinite(result).all() and result.any(axis=0).all()):
            raise InputError("Products of the predictors are too large or too small. Rescale them.")
        return result

    def levels(self) -> tuple[LevelTerm, ...]:
        """See `Columns.levels`."""
        terms: dict[tuple[Any, ...], dict[int, Product]] = {}
        for position, pieces in enumerate(self.columns.values()):
            if any(map(self._is_contrast, pieces)):
                shape = (p.variable if self._is_contrast(p) else p for p in pieces)
                terms.setdefault(tuple(shape), {})[position] = pieces
        found = []
        for members in terms.values():
            distances = np.ones((1, len(members)))
            for axis in zip(*members.values(), strict=True):
                if self._is_contrast(axis[0]):
                    coding: Any = self.sources[axis[0].variable].coding
                    units = [self._line(p)[1] for p in axis]
                    effects = coding[:, [p.position for p in axis]] / units
                    distances = distances[:, None] * (effects - effects.mean(axis=0))
                    distances = distances.reshape(-1, len(members))
            found.append(LevelTerm(list(members), distances))
        return tuple(found)

    def _is_contrast(self, piece: Piece) -> bool:
        """Whether it compares some of three levels or more."""
        coding = self.sources[piece.variable].coding
        return coding is not None and len(coding) > 2 and piece.power != FULL

    def _line(self, piece: Piece) -> tuple[float, float]:
        """The centre and the unit of a piece."""
        if piece.power == FULL:
            return 0.0, 1.0
        moments = self.moments[piece.variable][piece.position]
        moments = moments.bulk or moments
        return moments.mean if piece.centred else 0.0, moments.unit

    def _shares(self, variable: str, pieces: list[Piece]) -> tuple[Floats, Floats, Floats]:
        """How much there is of: user's pieces in standardised ones; 1 in those; the first in 1."""
        size = max(len(self.moments[variable]), *(piece.power for piece in pieces)) + 1
        user, standardised = np.zeros((2, len(pieces), size))
        coding = self.sources[variable].coding
        if coding is not None and any(piece.power == FULL for piece in pieces):
            levels = np.column_stack([np.ones(size), coding])
            indicators = np.linalg.inv(levels).T
        for row, piece in enumerate(pieces):
            if piece.power == FULL:
                user[row], standardised[row] = levels[piece.position], indicators[piece.position]
                continue
            centre, unit = np.array(self._line(piece))
            user[row, piece.position + piece.power] = 1
            for k in range(piece.power + 1):
                share = comb(piece.power, k) * (-centre / unit) ** (piece.power - k) / unit**k
                standardised[row, k and piece.position + k] = share
        return Operator(standardised).forward(user), standardised[:, 0], user[:, 0]

    def _products(self, table: Table, products: Sequence[Product]) -> Floats:
        matrix = np.empty((len(products), len(table)))
        list(self._write(table, list(zip(products, matrix, strict=True))))
        return matrix

    def _write(self, table: Table, wanted: Sequence[tuple[Product, Floats]]) -> Iterator[Floats]:
        """Fill each array with its product, keeping a variable only while it is needed."""
        last_use = {
            piece.variable: step for step, (pieces, _) in enumerate(wanted) for piece in pieces
        }
        values: dict[str, NDArray[Any]] = {}
        for step, (pieces, out) in enumerate(wanted):
            if not pieces:
                out.fill(1)
            for count, piece in enumerate(pieces):
                name, source = piece.variable, self.sources[piece.variable]
                if name not in values:
                    values[name] = source.read(table, self.states)
                target = np.empty_like(out) if count else out
                source.write(values[name], piece, self._line(piece), target)
                if count:
                    out *= target
                if last_use[name] == step:
                    del values[name]
            yield out
