"""Which columns a sum of terms gives: formulaic's names, order and rank reduction.

Each column is a product of pieces of variables. Written with every categorical variable coded
without its intercept, the columns span a set of *atoms*: products that share no direction.
The atoms say which terms need all their levels, and which variables can be centred.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from tallies.errors import FormulaError, InputError
from tallies.formula import limits
from tallies.formula.algebra import Term
from tallies.formula.calls import Factor

FULL = 0  # in place of a power: a column of the coding that includes the intercept

type Shape = frozenset[tuple[str, int]]  # variables, each with its power
type Scoped = tuple[tuple[Factor, bool], ...]  # factors, each with whether it is full


class Piece(NamedTuple):
    """One column of a variable, raised to a power."""

    variable: str
    position: int
    power: int
    centred: bool = False


type Product = tuple[Piece, ...]
type Named = tuple[tuple[str, Product], ...]


class Coding(NamedTuple):
    """A factor's named columns. `full` is empty unless they can add up to the intercept."""

    reduced: Named
    full: Named = ()


@lru_cache(maxsize=32)
def lay_out(
    terms: tuple[Term, ...], coded: tuple[tuple[Factor, Coding], ...], *, centre: bool
) -> Mapping[str, Product]:
    """Each column's name and pieces, centred wherever that leaves their span as it is."""
    codings = dict(coded)
    spanning = frozenset(factor for term in terms for factor in term if codings[factor].full)
    blocks = [
        [codings[factor].full if full else codings[factor].reduced for factor, full in scoped]
        for scoped in _reduce_rank(terms, spanning)
    ]
    _check_width(blocks)
    columns: dict[str, Product] = {}
    for block in blocks:
        for backwards in product(*reversed(block)):  # the first factor changes fastest
            name = ":".join(label for label, _ in reversed(backwards)) or "Intercept"
            if name in columns:
                raise FormulaError(f"Two coefficients would be called {name!r}. Rename a column.")
            columns[name] = _multiply(piece for _, pieces in backwards for piece in pieces)
    atoms = _atoms_of(columns)
    if not centre:
        return columns
    centred = {shape: _centrable(shape, atoms) for shape in set(map(_shape, columns.values()))}
    return {
        name: tuple(
            Piece(*piece[:3], piece.variable in centred[_shape(pieces)]) for piece in pieces
        )
        for name, pieces in columns.items()
    }


def _reduce_rank(terms: tuple[Term, ...], spanning: frozenset[Factor]) -> list[Scoped]:
    """Give each term the atoms that no earlier one has, joined into as few blocks as can be."""
    spanned: set[frozenset[Factor]] = set()
    blocks = []
    for term in terms:
        choices = [[(factor,), ()] if factor in spanning else [(factor,)] for factor in term]
        atoms = [sum(choice, ()) for choice in product(*choices)]
        fresh = [atom for atom in atoms if frozenset(atom) not in spanned]
        spanned.update(map(frozenset, fresh))
        blocks += _join([tuple((factor, False) for factor in atom) for atom in fresh], spanning)
    return blocks


def _join(blocks: list[Scoped], spanning: frozenset[Factor]) -> list[Scoped]:
    """A block with a reduced factor and the same block without it make one with the full factor."""
    joined: list[Scoped] = []
    for block in sorted(blocks, key=len):
        for other in joined:
            extra = set(block) - set(other)
            if len(block) == len(other) + 1 and len(extra) == 1:
                factor, full = extra.pop()
                if factor in spanning and not full:
                    joined.remove(other)
                    wider = tuple((each, was or each == factor) for each, was in block)
                    joined = _join([*joined, wider], spanning)
                    break
        else:
            joined.append(block)
    return joined


def _check_width(blocks: list[list[Named]]) -> None:
    widths = [prod(map(len, block)) for block in blocks]
    if sum(widths) > limits.COLUMNS:
        widest = ":".join(columns[0][0] for columns in blocks[widths.index(max(widths))])
        raise InputError(
            f"The formula gives {sum(widths):,} columns, {max(widths):,} of them like {widest!r}; "
            f"the limit is {limits.COLUMNS:,}. A variable with many levels, such as an id, belongs "
            "in a group term: (1 | id)."
        )


def _multiply(pieces: Iterable[Piece]) -> Product:
    merged: dict[str, Piece] = {}
    for piece in pieces:
        other = merged.get(piece.variable)
        merged[piece.variable] = piece._replace(power=piece.power + other.power) if other else piece
    return tuple(sorted(merged.values()))


def _shape(pieces: Product) -> Shape:
    return frozenset((piece.variable, piece.power) for piece in pieces)


def _atoms(shape: Shape, centred: Sequence[str] = ()) -> Iterator[Shape]:
    """The atoms in the expansion of a product."""
    powers = [
        [
            (name, each)
            for each in range(0 if power == FULL or name in centred else power, max(power, 1) + 1)
        ]
        for name, power in shape
    ]
    return (frozenset(pair for pair in choice if pair[1]) for choice in product(*powers))


def _atoms_of(columns: Mapping[str, Product]) -> set[Shape]:
    """The atoms that the columns span. Spanning one twice, as x + I(x) does, is an error."""
    owners: dict[Shape, str] = {}
    seen: dict[Product, str] = {}
    shapes = set()
    for name, pieces in columns.items():
        rivals = [seen.setdefault(pieces, name)]
        if (shape := _shape(pieces)) not in shapes:
            shapes.add(shape)
            rivals += [owners.setdefault(atom, name) for atom in _atoms(shape)]
        for rival in rivals:
            if rival != name:
                raise FormulaError(f"{name!r} repeats {rival!r}. Leave one out of the formula.")
    return set(owners)


def _centrable(shape: Shape, atoms: set[Shape]) -> list[str]:
    centred: list[str] = []
    for name, power in sorted(shape):
        if power != FULL and all(atom in atoms for atom in _atoms(shape, [*centred, name])):
            centred.append(name)
    return centred
