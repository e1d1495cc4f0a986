"""A fit's overview in plain sentences."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tallies.answers.marginal.overview import Association, Contrast, Overview, Spread
from tallies.answers.presentation import change_in_words, in_a_row, quantity_of
from tallies.arrays import Floats
from tallies.design import Recipe

HEADLINES = 6
FINEST = 1e-4  # of a number, so that it has at most six digits


class Finding(NamedTuple):
    """A sentence, with its subject and its main number set apart."""

    subject: str
    number: str
    unit: str
    sentence: str
    is_clear: bool = True


@dataclass(frozen=True, eq=False)
class Wording:
    """Words and numbers on the outcome's scale: percentages, or counts."""

    recipe: Recipe
    overview: Overview

    @property
    def quantity(self) -> str:
        level, levels = self.overview.threshold, self.recipe.levels
        if not levels:
            return quantity_of(self.recipe)
        above = "" if level == levels[-1] else " or above"
        return f"probability of {self.recipe.outcome_name} = {level}{above}"

    @property
    def in_percent(self) -> bool:
        return self.recipe.support.bounded

    def numbers(self, band: Floats, values: Iterable[float] = ()) -> list[str]:
        """A band's three numbers, or other `values`, with the decimals that its width deserves."""
        unit = 100 if self.in_percent else 1
        median, lower, upper = unit * band
        precision = max(min(median - lower, upper - median), abs(median) * FINEST)
        places = 1 - math.floor(math.log10(precision or 1))
        return [_in_places(unit * value, places) for value in values or band]

    def averages(self, band: Floats, values: Iterable[float] = ()) -> list[str]:
        return [f"{each}%" if self.in_percent else each for each in self.numbers(band, values)]

    def changes(self, band: Floats) -> list[str]:
        return [signed(number, "+") for number in self.numbers(band)]

    def ends(self, contrast: Contrast) -> list[str]:
        """The averages before and after, with as many decimals as their difference."""
        return self.averages(contrast.change, (contrast.before, contrast.after))

    def opening(self) -> str:
        average = self._average(self.overview.average)
        whom = self.overview.scope.opening("Over all rows")
        return f"{whom}, the {self.quantity} averages {average}."

    def findings(self) -> Iterator[Finding]:
        """The strongest associations, then how much the groups differ."""
        for association in self.overview.associations[:HEADLINES]:
            numeric = self.recipe.variables[association.variable].kind == "numeric"
            for contrast in association.contrasts if numeric else [association.leading]:
                yield self._of_contrast(association, contrast, numeric)
        yield from map(self._of_spread, self.overview.spreads)

    def closing(self) -> str:
        """What became of the predictors that have no sentence of their own."""
        rest = self.overview.associations[HEADLINES:]
        if not rest:
            return ""
        clear = sum(each.is_clear for each in rest)
        others = "One more predictor is" if len(rest) == 1 else f"{len(rest):,} more predictors are"
        return f"{others} listed under Effects, {clear or 'none'} with a clear direction."

    def whom(self) -> Iterator[str]:
        """Whom the predictors' changes describe, a sentence for each scope."""
        names: dict[str, list[str]] = {}
        for each in self.overview.associations:
            names.setdefault(each.scope.whom, []).append(each.variable)
        for whom, variables in names.items():
            if whom:
                which = f"Those by {in_a_row(variables)}" if len(names) > 1 else "The changes"
                yield f"{which} are averages in {whom}."

    def _of_contrast(self, association: Association, contrast: Contrast, numeric: bool) -> Finding:
        name, start, end = association.variable, label(contrast.start), label(contrast.end)
        before, after = self.ends(contrast)
        article = "a" if self.in_percent else "an"
        sentences = [
            f"{association.scope.opening()}, {name} = {end} rather than {start} is associated "
            f"with {article} {self.quantity} that is {self._change(contrast)}: {after} against "
            f"{before}."
        ]
        among = len(association.contrasts)
        if not contrast.is_clear():
            sentences.append("The data leave the direction open.")
        elif not contrast.is_clear(among):
            sentences.append(f"Among {among:,} comparisons, chance alone could give such a gap.")
        elif among > 1 and not numeric:
            sentences.append(f"Of {among:,} comparisons with {start}, it stands out most.")
        if association.partner:
            sentences.append(f"The model lets it vary with {association.partner}.")
        return Finding(
            f"{name}: {end} against {start}",
            self.changes(contrast.change)[0],
            "percentage points" if self.in_percent else self.recipe.outcome_name,
            " ".join(sentences),
            contrast.is_clear(among),
        )

    def _of_spread(self, spread: Spread) -> Finding:
        return Finding(
            f"Differences by {spread.factor}",
            f"{self.averages(spread.low)[0]} to {self.averages(spread.high)[0]}",
            "low to high group",
            f"Other things being equal, the {self.quantity} is {self._average(spread.low)} where "
            f"{spread.factor} is at the 10th percentile of its groups, and "
            f"{self._average(spread.high)} at the 90th.",
        )

    def _average(self, band: Floats) -> str:
        median, lower, upper = self.averages(band)
        return f"{median} (95% interval {lower} to {upper})"

    def _change(self, contrast: Contrast) -> str:
        unit = " percentage points" if self.in_percent else ""
        return change_in_words(contrast.change, self.numbers(contrast.change), unit, 0.95)


def _in_places(value: float, places: int) -> str:
    return f"{round(value, places):,.{max(places, 0)}f}" if abs(value) < 1e15 else f"{value:.2g}"


def signed(number: str, plus: str = "") -> str:
    """A rounded number with a true minus sign, and with no sign if it is zero."""
    size = number.removeprefix("-")
    if not size.strip("0."):
        return size
    return plus + size if size == number else f"−{size}"


def label(value: Any) -> str:
    """A level as it is, or a number in full, with commas unless it could be a year."""
    if isinstance(value, str):
        return value
    return signed(f"{value:,.12g}" if abs(value) >= 1e4 else f"{value:.12g}")
