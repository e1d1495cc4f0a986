"""One estimate in words."""

from dataclasses import dataclass

import numpy as np

from tallies.answers.estimates.contrasts import Cell, Compared
from tallies.answers.presentation import in_a_row
from tallies.answers.words import Measure, Words, signed, spoken, to_precision, written
from tallies.arrays import Floats
from tallies.text import percent

DOUBLE = 2  # from this ratio on, a factor reads better than a percentage


@dataclass(frozen=True, eq=False)
class Speaker:
    """Words the estimates of one measure.

    Attributes:
        whom: The groups that they describe; empty for a model without groups.
        averaged: Whether they are averages over rows.
    """

    measure: Measure
    words: Words
    whom: str = ""
    averaged: bool = True

    def sentence(self, cell: Cell, band: Floats, mass: float = 0.95, clear: bool = True) -> str:
        """`band` is the median and the interval. Without `clear`, no direction is claimed."""
        if not cell.comparisons:
            subject = cell.subject or f"the {self.measure.noun(self.words, cell.level)}"
            verb = "averages" if self.averaged else "is" if cell.subject else "comes to"
            clause = f"{subject} {verb} {self.amount(band, mass)}"
        elif len(cell.comparisons) == 1:
            clause = self._effect(cell, band, mass, clear)
        else:
            clause = self._interaction(cell, band, mass, clear)
        opening = "" if cell.subject else self._opening(cell)
        text = f"{opening}, {clause}." if opening else f"{clause}."
        return text[0].upper() + text[1:]

    def amount(self, band: Floats, mass: float = 0.95) -> str:
        """As in "12% (95% interval 10% to 14%)"."""
        median, lower, upper = self.amounts(band)
        return f"{median} ({percent(mass)} interval {lower} to {upper})"

    def amounts(self, band: Floats, values: tuple[float, ...] = ()) -> list[str]:
        """A band's numbers, or other `values` to its precision."""
        factor, unit = (100, "%") if self.measure.bounded else (1, "")
        numbers = to_precision(factor * band, [factor * value for value in values])
        return [signed(number) + unit for number in numbers]

    def change(self, band: Floats, scale: str, mass: float = 0.95, directed: bool = True) -> str:
        """As in "3 percentage points lower (95% interval 1 to 5)", or without the "lower"."""
        interval = f"{percent(mass)} interval"
        if scale != "difference" and band[0] >= DOUBLE:
            median, lower, upper = to_precision(band)
            size = f"{median} times as high" if directed else f"a factor of {median}"
            return f"{size} ({interval} {lower} to {upper})"
        if scale != "difference":
            band, unit, end_unit = 100 * (band - 1), "%", "%"
        elif self.measure.bounded:
            band, unit, end_unit = 100 * band, " percentage points", ""
        else:
            unit = end_unit = ""
        size, low, high = (number.lstrip("-") for number in to_precision(band))
        if band[1] < 0 < band[2]:
            ends = f"{low}{end_unit} lower to {high}{end_unit} higher"
        else:
            ends = " to ".join([low + end_unit, high + end_unit][:: -1 if band[0] < 0 else 1])
        direction = (" lower" if band[0] < 0 else " higher") * directed
        return f"{size}{unit}{direction} ({interval} {ends})"

    def cause(self, comparison: Compared) -> str:
        """As in: plan “Free” rather than “Pro”."""
        variables, start, end, _, step = comparison
        if step is not None:
            return f"a rise of {written(step)} in {self.words.name(variables[0])}"
        if len(variables) == 1:
            other = f"rather than {spoken(start[0])}" if start else ""
            named = self.words.choice(variables[0], f"{spoken(end[0])} {other}".rstrip())
            return named if start else f"{named}, against the mean of all its values,"
        after, before = (
            " with ".join(map(self.words.choice, variables, map(spoken, side), strict=False))
            for side in (end, start)
        )
        return f"{after}, rather than {before or 'the mean of all combinations'},"

    def _opening(self, cell: Cell) -> str:
        where = in_a_row([self.words.state(*part) for part in cell.where]) if cell.where else ""
        parts = ["on average"] * (self.averaged and bool(cell.comparisons) and not where)
        parts += [f"in {self.whom}"] * bool(self.whom)
        return ", ".join(filter(None, [" ".join(parts), where and f"where {where}"]))

    def _effect(self, cell: Cell, band: Floats, mass: float, clear: bool) -> str:
        (comparison,) = cell.comparisons
        scale, cause = comparison.scale, self.cause(comparison)
        if cell.far:
            cause = f"{cause.rstrip(',')}, far outside the data,"
        noun = self.measure.noun(self.words, cell.level, odds=scale == "odds_ratio")
        caused = self.words.randomised.issuperset(comparison.variables)
        median = band[0] - (scale != "difference")
        if not (clear and has_direction(band, scale)):
            verb = "makes no clear difference to" if caused else "has no clear association with"
            return f"{cause} {verb} the {noun}: {self.change(band, scale, mass)}"
        size = self.change(band, scale, mass, directed=False)
        if caused:
            return f"{cause} {'lowers' if median < 0 else 'raises'} the {noun} by {size}"
        direction = "a " * (scale != "odds_ratio") + ("lower" if median < 0 else "higher")
        return f"{cause} is associated with {direction} {noun}, by {size}"

    def _interaction(self, cell: Cell, band: Floats, mass: float, clear: bool) -> str:
        first, *later = cell.comparisons
        kind = first.scale.replace("_", " ")
        noun = self.measure.noun(self.words, cell.level)
        caused = self.words.randomised.issuperset(first.variables)
        source = f"{'due to' if caused else 'for'} {self.cause(first)}"
        subject = f"the {kind} {first.link} the {noun} {source}"
        for each in later[:-1]:
            subject = f"the change, with {self.cause(each).rstrip(',')}, in {subject}"
        plain = first.scale != "difference" and later[-1].scale == "difference"
        speaker = Speaker(Measure(""), self.words) if plain else self
        change = speaker.change(np.asarray(band), later[-1].scale, mass)
        cause = self.cause(later[-1]).rstrip(",")
        if clear and has_direction(band, later[-1].scale):
            return f"{subject} is {change} with {cause}"
        return f"{subject} does not clearly change with {cause}: {change}"


def has_direction(band: Floats, scale: str) -> bool:
    """Whether a contrast's interval leaves out no change."""
    _, lower, upper = band - (scale != "difference")
    return bool(lower > 0 or upper < 0)
