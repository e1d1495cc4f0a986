"""What the caller of `read_table` knows about the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tallies.errors import InputError, unknown

ROLES = ("number", "label", "either")


@dataclass(frozen=True)
class Request:
    """The columns wanted, by name and role, and how to read them. No names means all columns."""

    roles: Mapping[str, str] = field(default_factory=dict)
    keep_others: bool = False
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    missing: frozenset[str] | None = None

    def __post_init__(self) -> None:
        for role in self.roles.values():
            if role not in ROLES:
                raise unknown("kind of column", role, ROLES)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal is {self.decimal!r}; give '.' or ','.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"separator is {self.separator!r}; give one character, such as ';'.")

    @property
    def reads_all(self) -> bool:
        return self.keep_others or not self.roles

    def role(self, name: str) -> str:
        """How to read a column. One that is only carried along stays as it is written."""
        return self.roles.get(name, "verbatim" if self.roles else "either")

    def may_be_numbers(self, name: str) -> bool:
        return self.role(name) in ("number", "either")
