"""One column of a table: numbers, or codes with their labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.arrays import Booleans, Integers

# Text and dates are sorted. Categories keep the order that they came in, which for "ordered"
# ones also means low to high.
type Kind = Literal["number", "text", "date", "category", "ordered"]

SHORT = 1_000  # up to this many rows, a method's overhead matters more than its speed
NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
WHOLE_WITH_ZEROS = re.compile(r"(-?[0-9]+)\.0+")


def label_of(value: object) -> str:
    """Spell a value as a level: without surrounding spaces, and a whole number without `.0`."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    text = str(value).strip()
    whole = WHOLE_WITH_ZEROS.fullmatch(text)
    return whole[1] if whole else text


def are_numbers(labels: Iterable[str]) -> bool:
    return all(map(NUMBER.fullmatch, labels))


def in_order(labels: Iterable[str], kind: Kind) -> tuple[str, ...]:
    """The distinct labels, in the order of their levels."""
    distinct = dict.fromkeys(labels)
    if kind in ("category", "ordered"):
        return tuple(distinct)
    ordered = sorted(distinct)
    return tuple(sorted(ordered, key=float) if are_numbers(ordered) else ordered)


def common_kind(kind: Kind, labels: Sequence[tuple[str, ...]]) -> Kind:
    """Categories keep their order only if every part of the table declares the same."""
    return "text" if kind in ("category", "ordered") and len(set(labels)) > 1 else kind


@dataclass(frozen=True, eq=False)
class Column:
    """The values of one column.

    Attributes:
        values: Booleans, integers or floats; for any kind but "number", positions in `labels`.
        missing: Which values are missing; None where none is.
        source: The series whose memory `values` shares. While it lives, pandas copies that
            memory before writing to it.
        zone: The name of the times' zone, such as Europe/Paris. Labels hold only their offsets.
    """

    values: NDArray[Any]
    missing: Booleans | None = None
    kind: Kind = "number"
    labels: tuple[str, ...] = ()
    source: object = field(default=None, repr=False)
    zone: str | None = None

    @classmethod
    def of_numbers(
        cls, values: NDArray[Any], missing: Booleans | None = None, source: object = None
    ) -> Column:
        """A column of numbers, in which NaN is missing too."""
        if values.dtype.kind == "f":
            if values.itemsize not in (4, 8):
                values = values.astype(float)
            missing = np.isnan(values) if missing is None else missing | np.isnan(values)
        return cls(values, _if_any(missing), source=source)

    @classmethod
    def of_labels(
        cls, codes: Integers, levels: Sequence[object], kind: Kind, zone: str | None = None
    ) -> Column:
        """A column of positions in `levels`. A code of -1 or a blank label is missing."""
        spelt = [label_of(level) for level in levels]
        labels = in_order(filter(None, spelt), kind)
        position = {label: code for code, label in enumerate(labels)}
        values = np.array([*(position.get(label, -1) for label in spelt), -1], np.int32)[codes]
        return cls(values, _if_any(values < 0), kind, labels, zone=zone)

    @classmethod
    def join(cls, parts: Sequence[Column]) -> Column:
        """Complete columns, end to end."""
        if parts[0].kind == "number":
            return cls(np.concatenate([part.values for part in parts]))
        starts = accumulate((len(part.labels) for part in parts), initial=0)
        codes = [part.values + start for part, start in zip(parts, starts, strict=False)]
        labels = [label for part in parts for label in part.labels]
        kind = common_kind(parts[0].kind, [part.labels for part in parts])
        return cls.of_labels(np.concatenate(codes), labels, kind, parts[0].zone)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: slice | Integers) -> Column:
        missing = None if self.missing is None else _if_any(self.missing[rows])
        source = self.source if isinstance(rows, slice) else None
        return Column(self.values[rows], missing, self.kind, self.labels, source, self.zone)

    def trimmed(self) -> Column:
        """Without unused labels, if there are many and they are not a scale."""
        if len(self.labels) <= SHORT or self.kind == "ordered":
            return self
        codes, used = pd.factorize(self.values, sort=True)
        return Column.of_labels(
            codes, [self.labels[at] if at >= 0 else "" for at in used], self.kind, self.zone
        )

    def to_list(self) -> list[Any]:
        """The numbers or labels, with None where one is missing."""
        values = self.values.tolist()
        present = [True] * len(self) if self.missing is None else ~self.missing
        return [
            (value if self.kind == "number" else self.labels[value]) if there else None
            for value, there in zip(values, present, strict=True)
        ]

    @cached_property
    def coded(self) -> tuple[Integers, tuple[str, ...]]:
        """Each value's position among the labels (-1 if it is missing), and the labels."""
        if self.kind != "number":
            return self.values, self.labels
        present = slice(None) if self.missing is None else ~self.missing
        codes = np.full(len(self), -1)
        codes[present], numbers = pd.factorize(self.values[present], sort=True)
        spelt = map(label_of, numbers) if numbers.dtype.kind == "f" else map(str, numbers.tolist())
        return codes, tuple(spelt)

    def seen(self) -> list[str]:
        """The labels that some row has, in order."""
        codes, labels = self.coded
        return list(compress(labels, np.bincount(codes + 1)[1:].tolist()))


def _if_any(mask: Booleans | None) -> Booleans | None:
    return mask if mask is not None and mask.any() else None
