"""The effects that were asked for, and a fit's overview, in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tallies.answers.estimates.result import Estimates
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.marginal.overview import Association, Estimate, Overview, Spread, one_by_one
from tallies.answers.presentation import in_a_row
from tallies.answers.words import Words, signed, spoken, to_precision, written
from tallies.design import Recipe

HEADLINES, MOST_ASKED = 6, 8


class Finding(NamedTuple):
    """A sentence, with its subject and its main number set apart."""

    subject: str
    number: str
    unit: str
    sentence: str
    is_clear: bool = True


@dataclass(frozen=True, eq=False)
class Wording:
    """Words and numbers on the outcome's scale.

    Attributes:
        asked: What the report is to lead with: estimates, or the names of predictors.
    """

    recipe: Recipe
    overview: Overview
    asked: Sequence[Estimates | str] = ()

    @property
    def speaker(self) -> Speaker:
        return self.overview.average.speaker

    @property
    def words(self) -> Words:
        return self.speaker.words

    @property
    def given(self) -> list[Estimates]:
        return [each for each in self.asked if isinstance(each, Estimates)]

    @property
    def exposures(self) -> list[str]:
        return [self.words.name(each) for each in self.recipe.offset_names]

    @cached_property
    def associations(self) -> list[Association]:
        """Those of the predictors whose effects were not given."""
        covered = {each.variable for each in self.given}
        return [each for each in self.overview.associations if each.variable not in covered]

    @cached_property
    def unasked(self) -> list[Association]:
        names = [each for each in self.asked if isinstance(each, str)]
        return [each for each in self.associations if each.variable not in names]

    def opening(self) -> str:
        whom = f" in {self.speaker.whom}" * bool(self.speaker.whom)
        averages = [
            f"the {self.speaker.measure.noun(self.words, each.cell.level)} averages "
            f"{self.speaker.amount(each.band)}"
            for each in one_by_one(self.overview.average)[:MOST_ASKED]
        ]
        return f"Over all rows{whom}, {in_a_row(averages)}."

    def findings(self) -> Iterator[Finding]:
        """What was asked for, the strongest associations, then how much the groups differ."""
        by_name = {each.variable: each for each in self.overview.associations}
        for each in self.asked:
            if isinstance(each, Estimates):
                yield from self._of_estimates(each.told, by_name.get(each.variable))
            elif each in by_name:
                yield from self._of_association(by_name[each])
        for association in self.unasked[:HEADLINES]:
            yield from self._of_association(association)
        yield from map(self._of_spread, self.overview.spreads)

    def closing(self) -> str:
        """What became of the predictors that have no sentence of their own."""
        rest = self.unasked[HEADLINES:]
        if not rest:
            return ""
        clear = sum(each.is_clear for each in rest)
        others = "One more predictor is" if len(rest) == 1 else f"{len(rest):,} more predictors are"
        return f"{others} listed under Effects, {clear or 'none'} with a clear direction."

    def caveat(self) -> str:
        """Which findings are effects, and which only associations."""
        variables = [each.variable for each in self.overview.associations]
        causes = [self.words.name(each) for each in variables if each in self.words.randomised]
        rest = "associations with the other variables held as they are, and need not be causes."
        if not causes:
            return f"These are {rest}" * bool(variables)
        declared = f"The values of {in_a_row(causes)} were assigned at random."
        return declared + f" The other findings are {rest}" * (len(causes) < len(variables))

    def whom(self) -> Iterator[str]:
        """Whom the predictors' changes describe, a sentence for each scope."""
        names: dict[str, list[str]] = {}
        for each in self.associations:
            names.setdefault(each.speaker.whom, []).append(self.words.name(each.variable))
        for whom, variables in names.items():
            if whom:
                which = f"Those by {in_a_row(variables)}" if len(names) > 1 else "The changes"
                yield f"{which} are averages in {whom}."

    def _of_estimates(self, found: Estimates, association: Association | None) -> Iterator[Finding]:
        estimates = one_by_one(found)
        for at, each in enumerate(estimates[:MOST_ASKED], 1):
            more = [found.remarks[at - 1]]
            if at == min(len(estimates), MOST_ASKED):
                more += found.notes
            if at == MOST_ASKED < len(estimates):
                more.append(f"{len(estimates) - at:,} more are listed under Effects.")
            if association and at == 1 and not each.cell.where:
                more.append(_split(association, whole=True))
            yield finding(found.speaker, each, more=more)

    def _of_association(self, association: Association) -> Iterator[Finding]:
        among, leading = len(association.contrasts), association.leading
        numeric = self.recipe.settable[association.variable].kind == "numeric"
        for each in association.contrasts if numeric and leading.cell.level is None else [leading]:
            more = []
            if among > 1 and not numeric and each.is_clear(among):
                start = spoken(each.cell.comparisons[0].start[0])
                more.append(f"Of {among:,} comparisons with {start}, it stands out most.")
            more += [_split(association)] * (each is leading)
            yield finding(association.speaker, each, among, more)

    def _of_spread(self, spread: Spread) -> Finding:
        speaker = self.speaker
        return Finding(
            f"Differences by {self.words.title(spread.factor)}",
            f"{speaker.amounts(spread.low)[0]} to {speaker.amounts(spread.high)[0]}",
            "low to high group",
            f"Other things being equal, the {self.overview.average.quantity} is "
            f"{speaker.amount(spread.low)} where {self.words.name(spread.factor)} is at the 10th "
            f"percentile of its groups, and {speaker.amount(spread.high)} at the 90th.",
        )


def finding(
    speaker: Speaker, estimate: Estimate, among: int = 1, more: Sequence[str] = ()
) -> Finding:
    cell, clear = estimate.cell, estimate.is_clear(among)
    sentences = [speaker.sentence(cell, estimate.band, clear=clear)]
    if estimate.ends:
        before, after = ends(speaker, estimate)
        sentences.append(f"The averages are {after} and {before}.")
    if cell.comparisons and estimate.is_clear() and not clear:
        sentences.append(f"Among {among:,} comparisons, chance alone could give such a gap.")
    scale = cell.comparisons[-1].scale if cell.comparisons else None
    unit = "percentage points" if in_points(speaker, estimate) else ""
    if scale and not unit:
        unit = scale.replace("_", " ")
    text = " ".join(filter(None, [*sentences, *more]))
    subject = ": ".join(filter(None, names(speaker, estimate)))
    return Finding(subject, numbers(speaker, estimate)[0], unit, text, clear or not scale)


def names(speaker: Speaker, estimate: Estimate) -> tuple[str, str]:
    """What varies, and the values that the estimate is of."""
    cell, words = estimate.cell, speaker.words
    details = [
        f"{written(each.step)} more"
        if each.step
        else f"{', '.join(map(written, each.end))} against "
        f"{', '.join(map(written, each.start)) or 'the mean'}"
        for each in cell.comparisons
    ]
    variables = [name for each in cell.comparisons for name in each.variables]
    if variables:
        details += [f"where {words.state(*part)}" for part in cell.where]
    else:
        variables = [name for name, _ in cell.where]
        details += [written(value) for _, value in cell.where]
    details += [] if cell.level is None else [f"for {spoken(cell.level)}"]
    alone = speaker.measure.noun(words)
    return ", ".join(map(words.title, variables)) or alone, ", ".join(details)


def in_points(speaker: Speaker, estimate: Estimate) -> bool:
    scales = {each.scale for each in estimate.cell.comparisons}
    return speaker.measure.bounded and scales == {"difference"}


def numbers(speaker: Speaker, estimate: Estimate) -> list[str]:
    """The median and the interval's ends."""
    if not estimate.cell.comparisons:
        return speaker.amounts(estimate.band)
    plus = "+" * (estimate.cell.comparisons[-1].scale == "difference")
    band = estimate.band * (100 if in_points(speaker, estimate) else 1)
    return [signed(number, plus) for number in to_precision(band)]


def ends(speaker: Speaker, estimate: Estimate) -> list[str]:
    """The averages before and after, with as many decimals as their difference."""
    if not estimate.ends:
        return []
    ratio = estimate.cell.comparisons[-1].scale != "difference"
    return speaker.amounts(estimate.change * (estimate.ends[0] if ratio else 1), estimate.ends)


def _split(association: Association, whole: bool = False) -> str:
    """A clear interaction in words; or else that the model allows for one."""
    speaker, words = association.speaker, association.speaker.words
    if not association.split:
        partner = association.partner
        return f"The model lets it vary with {words.name(partner)}." if partner else ""
    first = association.split[0].cell
    parts = [
        f"{speaker.change(each.band, 'difference')} where {words.state(*each.cell.where[0])}"
        for each in association.split
    ]
    subject = f"With {speaker.cause(first.comparisons[0])}, it" if whole else "It"
    return f"This depends on {words.name(first.where[0][0])}. {subject} is {in_a_row(parts)}."
