"""A fit and what was asked of it, as an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from tallies.answers.check.checks import Check
from tallies.answers.estimates.result import Estimates
from tallies.cli.output import Answer
from tallies.cli.table import OutputTable, rows_of
from tallies.errors import listing
from tallies.fitting.result import Fit
from tallies.text import bullets, equal_tailed, paragraph

PRINTED_MASS = 0.95
MOST_SENTENCES = 5


@dataclass(frozen=True)
class Findings:
    """A fit, with whatever else was asked for."""

    fit: Fit
    mass: float = PRINTED_MASS
    answers: Sequence[Estimates] = ()
    check: Check | None = None
    groups: pd.DataFrame | None = None
    sensitivity: pd.DataFrame | None = None
    exponentiate: bool = False

    def answer(self) -> Answer:
        notes = (*self.fit.notes, *self.remarks, *(self.check.findings if self.check else ()))
        return Answer(self.text, lambda: OutputTable.of_rows(self.rows()), self.document, notes)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.fit.summary(self.mass, exponentiate=self.exponentiate)

    @property
    def remarks(self) -> list[str]:
        notes = [note for each in self.answers for note in each.notes]
        if self.exponentiate:
            notes.append(
                f"These are exponentiated: {listing(self.summary.attrs['exponentiated'])}."
            )
        return list(dict.fromkeys(notes))

    def text(self) -> Iterator[str | OutputTable]:
        intervals = f"with {equal_tailed(self.mass)}s"
        yield str(self.fit)
        if self.mass != PRINTED_MASS or self.exponentiate:
            yield f"Estimates, {'with coefficients as ratios, ' * self.exponentiate}{intervals}"
            yield _brief(self.summary)
        if self.groups is not None:
            yield f"Group effects, {intervals}"
            yield _brief(self.groups)
        for each in self.answers:
            yield from estimates_text(each, self.mass)
        yield bullets("Keep in mind", self.remarks)
        if self.sensitivity is not None:
            yield "Sensitivity to the weight of the prior and of the data"
            yield OutputTable.of_rows(rows_of(self.sensitivity.round(3)))
        if self.check:
            yield str(self.check)

    def rows(self) -> Iterator[dict[str, Any]]:
        """The parameters, and under them any other estimates, each with a name of its own."""
        extra = None if self.sensitivity is None else self.sensitivity.add_prefix("sensitivity_")
        yield from rows_of(self.summary if extra is None else self.summary.join(extra))
        for row in () if self.groups is None else rows_of(self.groups):
            name = f"{row.pop('term')}|{row.pop('factor')}[{row.pop('group')}]"
            yield {"parameter": name, **row}
        for each in self.answers:
            yield from rows_of(each.rows(self.mass))

    def document(self) -> dict[str, Any]:
        fit = self.fit
        fields: dict[str, Any] = {
            "formula": fit.formula,
            "family": fit.family.name,
            "observations": round(fit.observations),
            "mass": self.mass,
            "parameters": by_parameter(self.summary),
            "priors": dict(fit.priors),
        }
        if self.groups is not None:
            fields["group_effects"] = rows_of(self.groups)
        for each in self.answers:
            is_effect = each.name.startswith("effect")
            kind, name = ("effects", each.variable) if is_effect else ("answers", each.name)
            fields.setdefault(kind, {}).setdefault(name, []).extend(estimates_rows(each, self.mass))
            if each.whom:
                fields.setdefault(f"{kind}_describe", {})[name] = each.whom
        if self.sensitivity is not None:
            fields["sensitivity"] = by_parameter(self.sensitivity)
        if self.check:
            fields["check"] = {
                "passed": self.check.passed,
                "verdict": self.check.verdict,
                "statistics": rows_of(self.check.table),
            }
        return fields


def estimates_text(found: Estimates, mass: float) -> Iterator[str | OutputTable]:
    """Sentences, if they are few; and a table, unless those say it all."""
    few = len(found.told.cells) <= MOST_SENTENCES
    if few:
        heading = (
            f"Effect of {found.variable}" if found.name.startswith("effect") else found.told.title
        )
        yield bullets(heading, found.sentences(mass))
    if not few or found.leads:
        yield paragraph(f"{found.title}, with {equal_tailed(mass)}s")
        rows = estimates_rows(found, mass)
        yield OutputTable.of_rows(
            {k: v for k, v in row.items() if k not in ("mean", "sd")} for row in rows
        )


def estimates_rows(found: Estimates, mass: float) -> list[dict[str, Any]]:
    """The summary's rows. A variable that is named like a statistic gets " (input)" after it."""
    summary = found.summary(mass)
    if not any(summary.index.names):
        return rows_of(summary.rename_axis("quantity"))
    names = [f"{name} (input)" if name in summary else name for name in summary.index.names]
    return rows_of(summary.rename_axis(names))


def by_parameter(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    return {row.pop("parameter"): row for row in rows_of(table)}


def _brief(summary: pd.DataFrame) -> OutputTable:
    return OutputTable.of_rows(rows_of(summary[["median", "lower", "upper"]]))
