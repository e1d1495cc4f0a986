"""What each estimate is of, and which of them a contrast compares."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tallies.arrays import Floats
from tallies.design import label_of
from tallies.errors import InputError, unknown

SCALES = {"difference": "-", "ratio": "/", "odds_ratio": "/"}
MAX_CELLS = 50_000
# Each rule gives (start, end) for so many cells. The start -1 is their mean.
COMPARISONS: dict[str, Callable[[int], Iterable[tuple[int, int]]]] = {
    "first": lambda count: ((0, end) for end in range(1, count)),
    "pairs": lambda count: combinations(range(count), 2),
    "previous": lambda count: pairwise(range(count)),
    "mean": lambda count: ((-1, end) for end in range(count)),
}


class Compared(NamedTuple):
    """Some `variables` at the values `end`, against `start` or, without one, against their mean.

    `step` is the size of the change, where each row rises from its own value.
    """

    variables: tuple[str, ...]
    start: tuple[Any, ...]
    end: tuple[Any, ...]
    scale: str
    step: float | None = None

    @property
    def link(self) -> str:
        """The word between its scale and what it compares."""
        return {"difference": "in", "ratio": "of"}.get(self.scale, "for")

    @property
    def label(self) -> str:
        return f"{_side(self.end)} {SCALES[self.scale]} {_side(self.start) or 'mean'}"


class Cell(NamedTuple):
    """What one estimate is of.

    Attributes:
        where: Variables and their values.
        level: The outcome's level, if the quantity has one number for each.
        comparisons: The contrasts that have been taken, in order.
        far: Whether it rests on a value far outside the data.
        sides: The positions of the cells that the last contrast compared, if they are two.
        subject: Its name in a sentence, if it is no average of the outcome.
    """

    where: tuple[tuple[str, Any], ...] = ()
    level: Any = None
    comparisons: tuple[Compared, ...] = ()
    far: bool = False
    sides: tuple[int, ...] = ()
    subject: str = ""

    @property
    def key(self) -> tuple[Any, ...]:
        level = () if self.level is None else (self.level,)
        return (*(value for _, value in self.where), *(c.label for c in self.comparisons), *level)

    @property
    def names(self) -> list[str]:
        """Those of the parts of `key`. An earlier contrast goes under its variables."""
        contrasts = [", ".join(each.variables) for each in self.comparisons]
        names = [*(name for name, _ in self.where), *contrasts[:-1]]
        ours = ["contrast"] * bool(contrasts) + ["level"] * (self.level is not None)
        return names + [f"{name}_" if name in names else name for name in ours]


def index_of(cells: Sequence[Cell], alone: str) -> pd.Index:
    """A label for each cell; `alone` for one that has none."""
    names = cells[0].names
    if len(names) > 1:
        return pd.MultiIndex.from_tuples([cell.key for cell in cells], names=names)
    return pd.Index([cell.key[0] for cell in cells], name=names[0]) if names else pd.Index([alone])


def check_comparison(compare: str, scale: str, groups: int, size: int) -> None:
    """Refuse unknown rules, and more contrasts than a table can hold, before any work is done."""
    if scale not in list(SCALES):
        raise unknown("scale", scale, SCALES)
    if compare not in list(COMPARISONS):
        raise unknown("way to compare", compare, COMPARISONS)
    count = groups * (size * (size - 1) // 2 if compare == "pairs" else size - (compare != "mean"))
    if count > MAX_CELLS:
        raise InputError(
            f"That would be {count:,} contrasts; the limit is {MAX_CELLS:,}. Choose some "
            "with values=, or split by fewer variables."
        )


def contrasted(
    cells: Sequence[Cell], draws: Floats, over: Sequence[int], compare: str, scale: str
) -> tuple[list[Cell], Floats]:
    """Compare the cells that differ only in the parts of `where` at the positions `over`."""
    groups: dict[tuple[Any, ...], dict[Any, list[int]]] = {}
    for at, cell in enumerate(cells):
        kept = tuple(part for place, part in enumerate(cell.where) if place not in over)
        groups.setdefault((kept, cell.comparisons), {}).setdefault(cell.level, []).append(at)
    variables = tuple(cells[0].where[place][0] for place in over)
    sides = [tuple(cell.where[place][1] for place in over) for cell in cells]
    check_comparison(compare, scale, len(groups), len(cells) // len(groups) // _levels(cells))

    found, parts = [], []
    for (kept, earlier), by_level in groups.items():
        members = np.array(list(by_level.values())).T  # (value, level)
        pairs = list(COMPARISONS[compare](len(members))) if len(members) > 1 else []
        for start, end in pairs:
            first, last = int(members[start, 0]), int(members[end, 0])
            new = Compared(variables, () if start < 0 else sides[first], sides[last], scale)
            far = cells[first].far or cells[last].far
            found += [
                Cell(kept, level, (*earlier, new), far, () if start < 0 else (own[start], own[end]))
                for level, own in by_level.items()
            ]
        if pairs:
            values, (starts, ends) = draws[:, members], np.array(pairs).T
            before = values.mean(axis=1, keepdims=True) if compare == "mean" else values[:, starts]
            parts.append(_change(before, values[:, ends], scale, earlier).reshape(len(draws), -1))
    if not found:
        raise InputError("There is nothing to compare: each part of the table has one estimate.")
    return found, np.hstack(parts)


def _levels(cells: Sequence[Cell]) -> int:
    return len({cell.level for cell in cells})


def _change(before: Floats, after: Floats, scale: str, earlier: Sequence[Compared]) -> Floats:
    with np.errstate(all="ignore"):
        if scale == "difference":
            return after - before
        if scale == "odds_ratio" and not earlier:
            return after * (1 - before) / (before * (1 - after))
        return after / before


def _side(values: tuple[Any, ...]) -> str:
    text = ", ".join(map(label_of, values))
    return f"({text})" if len(values) > 1 or " - " in text or " / " in text else text
