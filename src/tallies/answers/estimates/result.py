"""The result of every mean, effect, total and hypothesis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from textwrap import fill
from typing import Self

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.answers.estimates.contrasts import Cell, check_comparison, contrasted, index_of
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.presentation import TEXT_WIDTH, Shown, in_a_row, names_in
from tallies.answers.quantity import Quantity, leads
from tallies.answers.words import Labels, Randomised, Words
from tallies.arrays import Floats, frozen, spans
from tallies.errors import InputError, unknown
from tallies.families.supports.labels import level_values
from tallies.regression.record import Fitted
from tallies.regression.summary import BATCH_CELLS, describe
lazy from tallies.plots.estimates import draw_estimates

BAND = ["median", "lower", "upper"]
PRINTED_SENTENCES = 8


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Shown):
    """Posterior draws of some labelled numbers: means, effects, totals or their contrasts.

    Attributes:
        draws: An array (draw, cell), with a cell for each row of `summary`.
        name: The call that made them, such as "effect(dose)".
        notes: What a reader must know, such as a value that lies far outside the data.
        cells: What each estimate is of.
        speaker: How they are worded.
        leads: For ordered levels, the summaries that sentences give in their place.
        source: The estimates that these are contrasts of.
    """

    draws: Floats
    name: str
    cells: Sequence[Cell]
    speaker: Speaker
    notes: tuple[str, ...] = ()
    leads: tuple[Estimates, ...] = ()
    source: Estimates | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "draws", frozen(self.draws))

    @cached_property
    def index(self) -> pd.Index:
        """The cells' labels."""
        return index_of(self.cells, self.speaker.measure.outcome or self.name)

    @property
    def quantity(self) -> str:
        """What is estimated, or what changes, in words."""
        return self.speaker.measure.noun(self.speaker.words)

    @property
    def whom(self) -> str:
        """The groups that it describes, in words. Empty for a model without groups."""
        return self.speaker.whom

    @property
    def scale(self) -> str | None:
        """That of the last contrast: "difference", "ratio" or "odds_ratio". None before any."""
        return next((each.scale for each in reversed(self.cells[0].comparisons)), None)

    @property
    def variable(self) -> str:
        """What the first contrast changes. Empty before any."""
        return ", ".join(next((each.variables for each in self.cells[0].comparisons), ()))

    @property
    def in_percent(self) -> bool:
        """Whether these are probabilities or shares, or differences of them."""
        differences = all(each.scale == "difference" for each in self.cells[0].comparisons)
        return self.speaker.measure.bounded and differences

    @property
    def heading(self) -> str:
        """What the numbers are."""
        comparisons, words = self.cells[0].comparisons, self.speaker.words
        text = ("average " * (self.speaker.averaged and not comparisons)) + self.quantity
        for each in comparisons:
            names = in_a_row([words.name(name) for name in each.variables])
            text = f"{each.scale.replace('_', ' ')} by {names} {each.link} the {text}"
        text = "average " * (self.speaker.averaged and self.scale == "difference") + text
        return text.replace("average mean ", "mean ")

    @property
    def title(self) -> str:
        """What the table holds, and whom it describes."""
        text = self.heading
        return text[0].upper() + text[1:] + f", in {self.whom}" * bool(self.whom)

    def summary(self, mass: float = 0.95, *, exponentiate: bool = False) -> pd.DataFrame:
        """Each cell's `median`, `lower`, `upper`, `mean` and `sd`.

        `lower` and `upper` bound the equal-tailed interval that holds `mass`. The index gives a
        contrast's direction, after any other variables and before a rating's level.
        `exponentiate` turns differences in log odds or log means into odds or rate ratios.
        """
        bounded, parts = self.in_percent and not exponentiate, []
        for span in spans(len(self.cells), BATCH_CELLS // len(self.draws)):
            draws = self.draws[:, span].T
            parts.append(describe(np.exp(draws) if exponentiate else draws, mass, bounded))
        columns = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
        return pd.DataFrame(columns, self.index)

    def probability(self, above: float | None = None, below: float | None = None) -> pd.Series:
        """The probability that each cell lies above one value, below one, or between the two."""
        given = [bound for bound in (above, below) if bound is not None]
        if not given or not all(isinstance(each, Real) and each == each for each in given):
            raise InputError(f"above is {above!r} and below is {below!r}; give a number, or two.")
        low, high = -np.inf if above is None else above, np.inf if below is None else below
        if low >= high:
            raise InputError(f"Nothing lies above {above!r} and below {below!r}. Swap them.")
        inside = (self.draws > low) & ((self.draws < high) | (below is None))
        return pd.Series(inside.mean(axis=0), self.index, name="probability")

    def contrast(
        self,
        compare: str = "first",
        scale: str = "difference",
        within: str | Sequence[str] | None = None,
    ) -> Estimates:
        """Compare the cells with one another, draw by draw.

        The levels of an outcome, and earlier contrasts, are kept apart. So a contrast of
        contrasts is an interaction.

        Args:
            compare: Each with the `"first"`, with the `"previous"` one or with the `"mean"` of
                all; or all `"pairs"`.
            scale: `"difference"`, `"ratio"` or, for probabilities, `"odds_ratio"`.
            within: One or more variables, within whose values to compare.
        """
        names, apart = [name for name, _ in self.cells[0].where], names_in(within)
        for name in apart:
            if name not in self.index.names:
                raise unknown("variable for within", name, filter(None, self.index.names))
        over = [place for place, name in enumerate(names) if name not in apart]
        if over:
            return self.compared(over, compare, scale)
        return self._unfolded(apart).compared([len(names)], compare, scale)

    def compared(self, over: Sequence[int], compare: str, scale: str) -> Estimates:
        """`contrast`, across the variables at these positions of the index."""
        check_comparison(compare, scale, 0, 0)
        if objection := self.objection_to(scale):
            raise InputError(objection)
        cells, draws = contrasted(self.cells, self.draws, over, compare, scale)
        suited = [
            lead
            for lead in self.leads
            if not lead.objection_to(scale)
            and (scale == "difference" or lead.speaker.measure.bounded)
        ]
        leads = tuple(lead.compared(over, compare, scale) for lead in suited)
        return Estimates(draws, self.name, cells, self.speaker, self.notes, leads, self)

    def objection_to(self, scale: str) -> str:
        """Why a contrast on this scale would mean nothing; empty if it is sound."""
        measure = self.speaker.measure
        if scale == "odds_ratio" and not (measure.bounded and self.scale in (None, "odds_ratio")):
            return f'An odds ratio needs probabilities, not the {self.heading}. Use "ratio".'
        if scale == "ratio" and not measure.has_zero:
            return f'The {self.quantity} can be negative, so it has no ratio. Use "difference".'
        return ""

    def _unfolded(self, apart: Sequence[str]) -> Estimates:
        """With the last contrast, or else the outcome's level, as a variable to compare over."""
        first, speaker = self.cells[0], self.speaker
        if first.comparisons and "contrast" not in apart:
            cells = [
                Cell((*where, ("contrast", last.label)), level, tuple(earlier))
                for where, level, (*earlier, last), *_ in self.cells
            ]
            around = f"{self.scale} in the {speaker.measure.around}".replace("_", " ", 1)
            speaker = replace(speaker, measure=speaker.measure.within(around, self.in_percent))
            return Estimates(self.draws, self.name, cells, speaker, self.notes)
        if first.level is not None and "level" not in apart:
            cells = [
                cell._replace(where=(*cell.where, ("level", cell.level)), level=None)
                for cell in self.cells
            ]
            return Estimates(self.draws, self.name, cells, speaker, self.notes)
        raise InputError("There is nothing to compare: each part of the table has one estimate.")

    def worded(self, labels: Labels = None, randomised: Randomised = None) -> Self:
        """The same numbers, with other names for columns, or with some declared as randomised."""
        return self.in_words(self.speaker.words.updated(labels, randomised))

    def in_words(self, words: Words) -> Self:
        """`worded`, from words that were checked elsewhere."""
        speaker = replace(self.speaker, words=self.speaker.words.joined(words))
        leads = tuple(lead.in_words(words) for lead in self.leads)
        return replace(self, speaker=speaker, leads=leads)

    def noted(self, *notes: str) -> Self:
        """The same numbers, with more notes."""
        leads = tuple(lead.noted(*notes) for lead in self.leads)
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])), leads=leads)

    def sentences(self, mass: float = 0.95, *, labels: Labels = None) -> list[str]:
        """Each cell in plain words, with its interval. `labels` renames columns.

        Ratings get one sentence for all levels: on the mean score or, for a ratio, on the
        probability of the level or above that splits the data most evenly.
        """
        told = self.told.worded(labels)
        bands = told.summary(mass)[BAND].to_numpy()
        return [
            f"{told.speaker.sentence(cell, band, mass)} {remark}".rstrip()
            for cell, band, remark in zip(told.cells, bands, told.remarks, strict=True)
        ]

    @property
    def remarks(self) -> list[str]:
        """What to add to each cell's sentence."""
        return [""] * len(self.cells)

    @property
    def told(self) -> Estimates:
        """The estimates that sentences are about."""
        return self.leads[0] if self.leads else self

    def rows(self, mass: float = 0.95) -> pd.DataFrame:
        """`summary`, with each row under one name such as "effect(dose)[high - low]"."""
        keys = (", ".join(map(str, cell.key)) for cell in self.cells)
        names = [f"{self.name}[{key}]" if key else self.name for key in keys]
        return self.summary(mass).set_axis(pd.Index(names, name="parameter"))

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = fill(f"{self.title}, with 95% equal-tailed intervals", TEXT_WIDTH)
        sentences = self.sentences() if len(self.told.cells) <= PRINTED_SENTENCES else []
        return heading, self.summary(), [*sentences, *self.notes]

    def plot(self, *, labels: Labels = None, sort: bool = False, ax: Axes | None = None) -> Figure:
        """Draw each cell's median and 95% interval, as a forest plot or along a number.

        Args:
            labels: Other names for columns.
            sort: Whether to put the rows in order of their medians.
            ax: The axes to draw on.
        """
        return draw_estimates(self.worded(labels), sort, ax)


def by_level(
    fit: Fitted,
    quantity: Quantity,
    draws: Floats,
    name: str,
    cells: list[Cell],
    speaker: Speaker,
    lead: bool = True,
) -> Estimates:
    """Estimates from (draw, ..., level), which may `lead` with a summary of ordered levels."""
    if not quantity.levels:
        return Estimates(draws.reshape(len(draws), -1), name, cells, speaker)
    summaries = tuple(
        Estimates(
            (draws @ each.scores).reshape(len(draws), -1),
            name,
            cells,
            replace(speaker, measure=each.measure),
        )
        for each in leads(quantity, fit)
        if lead
    )
    levels = level_values(quantity.levels).tolist()
    split = [cell._replace(level=level) for cell in cells for level in levels]
    return Estimates(draws.reshape(len(draws), -1), name, split, speaker, leads=summaries)
