"""A fit and what was asked of it, as an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tallies.cli.output import Answer
from tallies.cli.table import Table, rows_of
from tallies.text import bullets, equal_tailed, paragraph

if TYPE_CHECKING:
    import pandas as pd

    from tallies.answers.check.checks import Check
    from tallies.answers.estimates.result import Estimates
    from tallies.fitting.result import Fit

PRINTED_MASS = 0.95
MOST_SENTENCES = 5


@dataclass(frozen=True)
class Findings:
    """A fit, with any effects, model check and group effects that were asked for."""

    fit: "Fit"
    mass: float = PRINTED_MASS
    effects: "Sequence[Estimates]" = ()
    check: "Check | None" = None
    groups: "pd.DataFrame | None" = None

    def answer(self) -> Answer:
        notes = (*self.fit.notes, *self.far, *(self.check.findings if self.check else ()))
        return Answer(self.text, lambda: Table.of_rows(self.rows()), self.document, notes)

    @property
    def far(self) -> list[str]:
        return [note for effect in self.effects for note in effect.notes]

    def text(self) -> Iterator[str | Table]:
        intervals = f"with {equal_tailed(self.mass)}s"
        yield str(self.fit)
        if self.mass != PRINTED_MASS:
            yield f"Estimates, {intervals}"
            yield _brief(self.fit.summary(self.mass).rename_axis("parameter"))
        if self.groups is not None:
            yield f"Group effects, {intervals}"
            yield _brief(self.groups)
        for effect in self.effects:
            if len(effect.index) <= MOST_SENTENCES:
                yield bullets(f"Effect of {effect.variable}", effect.sentences(self.mass))
            else:
                yield paragraph(f"{effect.title}, {intervals}")
                yield _brief(effect.summary(self.mass))
        yield bullets("Far outside the data", self.far)
        if self.check:
            yield str(self.check)

    def rows(self) -> Iterator[dict[str, Any]]:
        """The parameters, and under them any other estimates, each with a name of its own."""
        for name, row in parameters(self.fit, self.mass).items():
            yield {"parameter": name, **row}
        for row in () if self.groups is None else rows_of(self.groups):
            name = f"{row.pop('term')}|{row.pop('factor')}[{row.pop('group')}]"
            yield {"parameter": name, **row}
        for effect in self.effects:
            for row in rows_of(effect.summary(self.mass)):
                labels = ", ".join(str(row.pop(name)) for name in effect.index.names)
                yield {"parameter": f"effect({effect.variable})[{labels}]", **row}

    def document(self) -> dict[str, Any]:
        fit = self.fit
        fields = {
            "formula": fit.formula,
            "family": fit.family.name,
            "observations": round(fit.observations),
            "mass": self.mass,
            "parameters": parameters(fit, self.mass),
            "priors": dict(fit.priors),
        }
        if self.groups is not None:
            fields["group_effects"] = rows_of(self.groups)
        if self.effects:
            fields["effects"] = {
                effect.variable: rows_of(effect.summary(self.mass)) for effect in self.effects
            }
            if whom := {effect.variable: effect.whom for effect in self.effects if effect.whom}:
                fields["effects_describe"] = whom
        if self.check:
            fields["check"] = {
                "passed": self.check.passed,
                "verdict": self.check.verdict,
                "statistics": rows_of(self.check.table),
            }
        return fields


def parameters(fit: "Fit", mass: float) -> dict[str, dict[str, Any]]:
    """The summary, by parameter and then by column."""
    return {row.pop("name"): row for row in rows_of(fit.summary(mass).rename_axis("name"))}


def _brief(summary: "pd.DataFrame") -> Table:
    return Table.of_rows(rows_of(summary[["median", "lower", "upper"]]))
