"""The named columns of a table of users, orders, days or studies, checked and as numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers, without_rounding_error
from tallies.distributions import checks
from tallies.distributions.categories import checked_scores
from tallies.errors import InputError, listing
from tallies.families.supports import RatingSupport, Support, TrialSupport
from tallies.families.supports.labels import plain_answers
from tallies.families.supports.ratings import learn_ratings
from tallies.families.supports.ticks import check_column
from tallies.formula import limits
from tallies.formula.expressions import named
from tallies.formula.matching import encode, near_twins
from tallies.tables.column import NUMBER, label_of
from tallies.tables.inputs import notes_on
from tallies.tables.sample import in_one_part
from tallies.tables.table import Table

BLANK = "(missing)"


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table, and the name of the column for each role, such as `arm` or `trials`.

    `notes` gathers what was left out or assumed in reading it.
    """

    table: Table
    names: Mapping[str, str]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, data: Any, roles: Mapping[str, Any]) -> Sheet:
        """Roles whose column is None are left out."""
        given = {role: checks.column_name(role, name) for role, name in roles.items()}
        names = {role: name for role, name in given.items() if name is not None}
        table = Table.read(data, list(dict.fromkeys(names.values())))
        if not len(table):
            raise InputError("The table has no rows.")
        return cls(table, names, list(notes_on(data)))

    def take(self, rows: Integers) -> Sheet:
        return replace(self, table=self.table.take(rows))

    def complete(self, roles: Iterable[str], levels: Any) -> Sheet:
        """The rows that have a value in each of these roles, with a note on the rest."""
        for role in {"successes", "events"} & self.names.keys():
            answers = _declared(TrialSupport(), levels) if role == "successes" else None
            check_column(self.names[role], self.table, answers)
        needed = Table.read(self.table, [self.names[role] for role in roles if role in self.names])
        if not (lacking := needed.incomplete()).any():
            return self
        blank = listing(name for name, each in needed.columns.items() if each.missing is not None)
        if lacking.all():
            raise InputError(f"No row is complete: values are missing in {blank}.")
        self.notes.append(
            f"Left out for a missing value in {blank}: {lacking.sum():,} of {lacking.size:,} rows."
        )
        return self.take(np.flatnonzero(~lacking))

    def require_complete(self, fix: str) -> None:
        def found(row: int) -> str:
            columns = self.table.columns.items()
            blank = [name for name, x in columns if x.missing is not None and x.missing[row]]
            return f"{listing(blank)} is missing"

        self.table.refuse(self.table.incomplete(), found, f"it is needed. {fix}")

    def labels(self, role: str) -> tuple[Integers, list[Any]]:
        """Each row's position among the values that occur, and those values in order.

        Missing values are one more, the last.
        """
        name = self.names[role]
        codes, labels = self.table.labels(name)
        column = self.table.columns[name]
        if column.missing is not None:
            codes, labels = np.where(codes < 0, len(labels), codes), (*labels, BLANK)
        if column.kind == "number":
            spelt = {"True": True, "False": False, BLANK: BLANK}
            return codes, [spelt[each] if each in spelt else _number(each) for each in labels]
        used = np.bincount(codes, minlength=len(labels)) > 0
        values = [label for label, occurs in zip(labels, used, strict=True) if occurs]
        if role != "item" and (twins := near_twins(values)):
            raise InputError(f"{name!r} has {twins}. Spell them alike, or more differently.")
        return codes if used.all() else (used.cumsum() - 1)[codes], values

    def successes(self, levels: Any) -> tuple[Floats, Floats | None]:
        """Each row's successes, and its trials unless each is one trial."""
        name = self.names["successes"]
        if "trials" in self.names:
            if levels is not None:
                raise InputError("levels is for ratings, or for an outcome of two labels.")
            counts, trials = self.whole("successes"), self.whole("trials")
            self.table.refuse(
                counts > trials,
                lambda row: f"{name!r} is {counts[row]:.0f} of {trials[row]:.0f} trials",
                "successes cannot exceed the trials",
            )
            return counts, trials * 1.0
        if answers := self._two_answers(name, levels):
            return encode(name, self.table.columns[name], answers, self.table) * 1.0, None
        counts = self.whole("successes")
        if counts.max() > 1:
            rule = "without trials it must be 0 or 1. Give trials, or give counts as events"
            self.table.refuse_values(name, counts > 1, rule)
        return counts, None

    def events(self) -> tuple[Floats, Floats | None]:
        """Each row's events, and its exposure unless each has one unit."""
        counts = self.whole("events")
        if (name := self.names.get("exposure")) is None:
            return counts, None
        exposure = self.table.numbers(name)
        refuse = partial(self.table.refuse_values, name)
        refuse((exposure < 0) | (exposure == np.inf), "it must be finite, and 0 or more")
        refuse((exposure == 0) & (counts > 0), "nothing can be counted without exposure")
        return counts, exposure

    def ratings(self, levels: Any, scores: Any) -> tuple[Integers, tuple[str, ...], Floats]:
        """Each row's position among the levels, the levels, and the score of each."""
        name = self.names["rating"]
        if levels is None and isinstance(scores, Mapping):
            levels = list(scores)
        if (labels := _declared(RatingSupport(), levels)) is None:
            labels, notes = learn_ratings(named(name), in_one_part(self.table))
            self.notes.extend(notes)
        positions = encode(name, self.table.columns[name], labels, self.table)
        if isinstance(scores, Mapping):
            scores = {label_of(level): score for level, score in scores.items()}
        return positions, labels, checked_scores(scores, labels, len(labels))

    def _two_answers(self, name: str, levels: Any) -> tuple[str, ...] | None:
        """Failure and success, if they are given or the column holds words."""
        if levels is not None:
            return _declared(TrialSupport(), levels)
        if (column := self.table.columns[name]).kind == "number":
            return None
        seen = column.seen()
        return None if any(map(NUMBER.fullmatch, seen)) else plain_answers(name, seen)

    def whole(self, role: str) -> Floats:
        """A column of counts."""
        name = self.names[role]
        column = self.table.columns[name]
        values = column.values
        if column.kind != "number" or values.dtype.kind == "f":
            values = without_rounding_error(self.table.numbers(name))
        fractions = values != np.floor(values) if values.dtype.kind == "f" else np.False_
        if values.min() < 0 or float(values.max()) > limits.COUNT or fractions.any():
            rule = f"{role} must be whole numbers from 0 to {limits.COUNT:g}"
            wrong = (values < 0) | (values * 1.0 > limits.COUNT) | fractions
            self.table.refuse_values(name, wrong, rule)
        return values


def _number(label: str) -> float:
    return int(label) if label.lstrip("-").isdecimal() else float(label)


def _declared(support: Support, levels: Any) -> tuple[str, ...] | None:
    return None if levels is None else support.checked_levels(levels)
