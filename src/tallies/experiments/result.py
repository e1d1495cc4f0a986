"""What `experiment` gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from os import PathLike
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure

from tallies.beliefs.result import note_text
from tallies.distributions import Continuous, checks
from tallies.experiments import arguments
from tallies.experiments.sentences import Telling
from tallies.text import aligned, harmless, paragraph
lazy from tallies.experiments.assurance import chances_of_success
lazy from tallies.experiments.figure import plot_experiment
lazy from tallies.experiments.report import sections
lazy from tallies.report.page import write_page

MOST_PRINTED_ROWS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """How the arms of a test compare with its control.

    Attributes:
        arms: Each arm's overall posterior, with the control's first.
        priors: Each arm's prior.
        by: The columns that make the segments.
        notes: What a reader must know, in plain sentences.
    """

    arms: Mapping[Any, Continuous]
    priors: Mapping[Any, Any]
    by: tuple[str, ...]
    notes: tuple[str, ...]
    _told: Telling

    @property
    def threshold(self) -> float:
        """What a winner's `p_better` must exceed."""
        return self._told.aim.threshold

    @property
    def control(self) -> Any:
        """The name of the arm that the others are compared with."""
        return self._told.seen.arms[0]

    @property
    def overall(self) -> pd.DataFrame:
        """`table` for all segments together. Every arm is given the same mix of them."""
        index = pd.Index(self._told.seen.arms, name="arm")
        size = self._told.seen.plain.size.sum(axis=0)
        return pd.DataFrame(self._told.overall, index).assign(size=size)

    @property
    def table(self) -> pd.DataFrame:
        """By arm, after `by`: the columns of `compare_arms`, and those against the control.

        `p_better` is the probability of being better than the control by more than the margin.
        `lift` is the median of arm / control - 1, and `difference` that of arm - control; each has
        an interval from `_lower` to `_upper`. `size` is the trials, exposure or ratings.
        """
        if not self.by:
            return self.overall
        keys = [(*segment, arm) for segment in self._told.seen.segments for arm in self.arms]
        index = pd.MultiIndex.from_tuples(keys, names=[*self.by, "arm"])
        rows = [row for segment in self._told.segments for row in segment]
        return pd.DataFrame(rows, index).assign(size=self._told.seen.plain.size.ravel())

    @property
    def winner(self) -> Any:
        """The most probably best of the arms that pass the threshold; None if none does."""
        return None if (at := self._told.winner) is None else self._told.seen.arms[at]

    @property
    def decision(self) -> str:
        """What to do and what that risks, in words."""
        return " ".join([self._told.headline, self._told.evidence, self._told.risk])

    def chance_of_success(self, more: float, threshold: float | None = None) -> pd.Series:
        """For each arm but the control, the probability that it passes after more data.

        Args:
            more: The further trials, exposure or ratings in each arm.
            threshold: What `p_better` must then exceed; by default, the experiment's.
        """
        measure, aim = self._told.seen.measure, self._told.aim
        more = checks.single("more", measure.kind.checked_size(checks.not_negative("more", more)))
        if threshold is not None:
            aim = aim._replace(threshold=arguments.fraction("threshold", threshold))
        chances = chances_of_success(measure, list(self.arms.values()), more, aim)
        index = pd.Index(self._told.seen.arms[1:], name="arm")
        return pd.Series(chances, index, name="chance_of_success")

    def plot(self) -> Figure:
        """Draw the arms, and their lifts against the control, overall and by segment."""
        return plot_experiment(self._told)

    def report(self, path: str | PathLike[str], *, command: str | None = None) -> None:
        """Write one self-contained HTML page, which opens with the decision and its risk.

        Args:
            path: The file to write. It is replaced only once the report is whole.
            command: What the report shows as the way to reproduce it.
        """
        write_page("experiment.html", lambda: sections(self._told, self.notes, command), path)

    def __repr__(self) -> str:
        told = self._told
        parts = [
            paragraph(harmless(self.decision)),
            harmless(told.heading),
            _text(told.arm_rows(), 1),
        ]
        if self.by:
            parts += [paragraph(harmless(told.on_segments)), _text(told.segment_rows(), 2)]
        parts.append(paragraph(*map(harmless, told.closing)))
        return "\n".join(["\n\n".join(parts), *map(note_text, self.notes)])

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(repr(self))}</pre>'


def _text(rows: list[list[str]], labels: int) -> str:
    shown, rest = rows[: MOST_PRINTED_ROWS + 1], len(rows) - MOST_PRINTED_ROWS - 1
    text = aligned(shown, "<" * labels + ">" * (len(rows[0]) - labels))
    return f"{text}\nand {rest:,} more rows, in the table or the CSV" if rest > 0 else text
