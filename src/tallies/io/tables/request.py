"""What the caller of `read_table` knows about the table."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from tallies.errors import InputError, unknown

ROLES = ("number", "label", "either")
_CELL_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
MISSING_LABELS = frozenset(("NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "\\N", *_CELL_ERRORS))
MISSING_NUMBERS = MISSING_LABELS | {"na", "n.a.", "NAN", "null", "Null", "."}


class Request:
    """The arguments of `read_table`, checked. No `roles` means all columns.

    Those are read as labels if `columns` is an empty dict, so that none can be unclear.
    """

    def __init__(self, columns: Any, keep_others: bool = False, **given: Any) -> None:
        named = isinstance(columns, Mapping)
        self.roles = dict(columns) if named else dict.fromkeys(map(str, _listed(columns)), "either")
        self.others = "verbatim" if self.roles else "label" if named else "either"
        self.reads_all = keep_others or not self.roles
        self.sheet, self.encoding, self.decimal = map(given.get, ("sheet", "encoding", "decimal"))
        self.separator, self.date_order = given.get("separator"), given.get("date_order")
        self.skip, self.keep = _listed(given.get("skip")), _listed(given.get("keep"))
        only = given.get("only_missing")
        self.declared_missing = set(map(str, _listed(given.get("missing")) + _listed(only)))
        labels, numbers = (MISSING_LABELS, MISSING_NUMBERS) if only is None else ((), ())
        self.missing_labels = self.declared_missing.union([""], labels)
        self.missing_numbers = self.missing_labels.union(numbers)
        for role in set(self.roles.values()).difference(ROLES):
            raise unknown("kind of column", role, ROLES)
        for name, one, other in (("decimal", ".", ","), ("date_order", "dmy", "mdy")):
            if given.get(name) not in (None, one, other):
                raise InputError(f"{name} is {given[name]!r}; give {one!r} or {other!r}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"separator is {self.separator!r}; give one character, such as ';'.")
        if not all(isinstance(line, Integral) for line in self.skip + self.keep):
            raise InputError("skip and keep take the numbers of lines, such as [2, 40].")
        for line in set(self.skip).intersection(self.keep):
            raise InputError(f"Line {line} is in both skip and keep; choose one.")

    def role(self, name: str) -> str:
        """How to read a column. One that is only carried along stays as it is written."""
        return self.roles.get(name, self.others)


def _listed(items: Any) -> list[Any]:
    several = isinstance(items, Iterable) and not isinstance(items, str)
    return list(items) if several else [] if items is None else [items]
