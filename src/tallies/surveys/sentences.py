"""A survey's estimates in words. A question is what is measured, not a cause of the answer."""

from dataclasses import replace

from tallies.answers.estimates.contrasts import Cell
from tallies.answers.estimates.sentences import Speaker, has_direction
from tallies.arrays import Floats

OUTCOME, QUESTION = "the answer", "question"


class QuestionSpeaker(Speaker):
    """Words a question's estimate, and a contrast of questions."""

    def sentence(self, cell: Cell, band: Floats, mass: float = 0.95, clear: bool = True) -> str:
        named = [name for name, _ in cell.where]
        named += [name for each in cell.comparisons for name in each.variables]
        if named != [QUESTION]:
            return super().sentence(cell, band, mass, clear)
        measure = replace(self.measure, template=self.measure.template.replace(" for {}", ""))
        if not cell.comparisons:
            noun = measure.noun(self.words, cell.level)
            return f"For “{cell.where[0][1]}”, the {noun} is {self.amount(band, mass)}."
        _, start, end, scale, _ = cell.comparisons[0]
        odds = scale == "odds_ratio"
        subject = f"For “{end[0]}”, the {measure.noun(self.words, cell.level, odds)}"
        other = f"for “{start[0]}”" if start else "for the average question"
        verb = "are" if odds else "is"
        if not (clear and has_direction(band, scale)):
            change = self.change(band, scale, mass)
            return f"{subject} {verb} not clearly higher or lower than {other}: {change}."
        direction = "higher" if band[0] > (scale != "difference") else "lower"
        size = self.change(band, scale, mass, directed=False)
        return f"{subject} {verb} {direction} than {other}, by {size}."
