"""What `plan` gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.arrays import Floats
from tallies.beliefs.observations import Successes
from tallies.beliefs.result import note_text
from tallies.distributions import display
from tallies.experiments.numbers import amount, count, likelihood
from tallies.experiments.recursion import Truth
from tallies.experiments.rule import Stretch
from tallies.experiments.trial import Sizes, Trial, mean_of
from tallies.text import aligned, paragraph, percent
lazy from tallies.experiments.plan_figure import plot_plan

MOST_PRINTED_LOOKS = 31
_TOLERATED = 1.5  # false wins beyond this multiple of 1 - threshold get a note


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """A rule for stopping a test, and how it behaves.

    Attributes:
        trials: The trials or exposure of each arm at the last look; a pair (control, treatment)
            if the arms were given apart.
        threshold: The probability that the rule asks for.
        power: The chance of a win under the rates that were given. Over distributions, it is also
            called assurance.
        expected_trials: The average size at which the test then stops, in the form of `trials`.
    """

    trials: Any
    threshold: float
    power: float
    expected_trials: Any
    _trial: Trial
    _sizes: Sizes
    _solved: bool  # whether the threshold was found to hold the false wins
    _notes: tuple[str, ...]

    @property
    def false_wins(self) -> float:
        """The chance of a win if the treatment is better by just the margin."""
        return float(self._trial.false_wins(self._sizes, self.threshold)[-1])

    @property
    def looks(self) -> int:
        return self._trial.looks

    @property
    def margin(self) -> float:
        return self._trial.margin

    @property
    def priors(self) -> tuple[Any, Any]:
        """The priors of the analysis, (control, treatment)."""
        return self._trial.priors

    @property
    def size_name(self) -> str:
        """`"trials"` or `"exposure"`."""
        return self._trial.kind.size_name

    @cached_property
    def rows(self) -> tuple[dict[str, Any], ...]:
        """The rows of `table`, as plain values."""
        trial, sizes = self._trial, self._sizes
        schedule = trial.schedule(sizes)
        typical = np.rint(schedule[:, 0] * mean_of(trial.truths[0]))
        columns = {
            "look": np.arange(1, self.looks + 1),
            "control": schedule[:, 0],
            "treatment": schedule[:, 1],
            "power": trial.power(sizes, self.threshold),
            "false_wins": trial.false_wins(sizes, self.threshold),
            "control_count": typical,
            "count_to_win": self._counts_to_win(typical),
        }
        values = zip(*(each.tolist() for each in columns.values()), strict=True)
        return tuple(dict(zip(columns, row, strict=True)) for row in values)

    @property
    def table(self) -> pd.DataFrame:
        """By look: each arm's size, and the `power` and `false_wins` so far.

        If the control has its typical `control_count`, the treatment wins with `count_to_win` or
        better. That is missing where no count would win.
        """
        return pd.DataFrame(self.rows).set_index("look")

    @property
    def rule(self) -> str:
        """What to do, in words."""
        trial = self._trial
        first, last = map(self._in_arms, (trial.schedule(self._sizes)[0], self._sizes))
        gain = " - ".join(["treatment", "control"][:: trial.sign])
        test = f"P({gain} > {trial.margin:g}) is above {percent(self.threshold)}"
        if self.looks == 1:
            return f"Collect {last}, and look once. The treatment wins if {test}."
        return (
            f"Look {self.looks} times, after every {first}. Stop and choose the treatment as soon "
            f"as {test}. If it has not won at {count(self._sizes[0])}"
            f"{'' if len(set(self._sizes)) == 1 else ' in the control'}, keep the control."
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know, in plain sentences."""
        nominal = 1 - self.threshold
        if self._solved or self.false_wins <= _TOLERATED * nominal:
            return self._notes
        return (
            *self._notes,
            f"False wins come {likelihood(self.false_wins)} of the time, and not {percent(nominal)}"
            " as the threshold suggests. Give false_wins (--false-wins) to find one that holds "
            "them down.",
        )

    def curve(self, points: int = 16) -> dict[str, Floats]:
        """The control's `size`, with `power` and `false_wins`, up to twice the planned size."""
        sizes = np.outer(np.arange(1, points + 1) * 2 / points, self._sizes)
        if self._trial.kind is Successes:
            sizes = np.ceil(sizes[sizes.min(axis=1) >= self.looks])
        pairs = [(control, treatment) for control, treatment in sizes.tolist()]
        return {
            "size": sizes[:, 0],
            "power": np.array([self._trial.power(each, self.threshold)[-1] for each in pairs]),
            "false_wins": np.array(
                [self._trial.false_wins(each, self.threshold)[-1] for each in pairs]
            ),
        }

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the power and the false wins against the size, at this threshold."""
        return plot_plan(self.curve(), self.rows, self.threshold, self.size_name, ax)

    def __repr__(self) -> str:
        trial = self._trial
        control, treatment = map(self._assumed, trial.truths)
        exact = all(isinstance(each, float) for each in trial.truths)
        null = "better by just the margin" if self.margin else "no better"
        facts = [
            (
                "Power" if exact else "Assurance",
                likelihood(self.power),
                f"if the control is {control} and the treatment {treatment}",
            ),
            ("False wins", likelihood(self.false_wins), f"if the treatment is {null}"),
        ]
        if self.looks > 1:
            average = " and ".join(map(amount, np.ravel(self.expected_trials)))
            facts.insert(1, ("Average size", average, "at which it then stops"))
        first, second = self.priors
        priors = (
            f"The prior for each arm is {first!r}."
            if first == second
            else f"The priors are {first!r} for the control and {second!r} for the treatment."
        )
        parts = [paragraph(self.rule), aligned(facts, "<><"), self._looks_text(), paragraph(priors)]
        return "\n".join(["\n\n".join(parts), *map(note_text, self.notes)])

    def _looks_text(self) -> str:
        step = -(-self.looks // MOST_PRINTED_LOOKS)
        more = "or more" if self._trial.sign > 0 else "or fewer"
        header = "look", self.size_name, "wins so far", "false wins", "if the control has", "to win"
        rows = [
            (
                str(row["look"]),
                " and ".join(dict.fromkeys(map(count, (row["control"], row["treatment"])))),
                likelihood(row["power"]),
                likelihood(row["false_wins"]),
                count(row["control_count"]),
                "-" if np.isnan(needed := row["count_to_win"]) else f"{count(needed)} {more}",
            )
            for row in self.rows[::-step][::-1]
        ]
        return aligned([header, *rows], ">>>>>>")

    def _counts_to_win(self, control: Floats) -> Floats:
        trial = self._trial
        rule = trial.rule(self._sizes, self.threshold)
        most = trial.schedule(self._sizes)[:, 1] * trial.kind.support[1]
        if trial.sign > 0:
            needed = rule.needed([Stretch(i, int(k), int(k)) for i, k in enumerate(control)])
            counts = np.concatenate(needed)
        else:
            counts = rule.most_beaten(control)
        return np.where((counts >= 0) & (counts <= most), counts, np.nan)

    def _assumed(self, truth: Truth) -> str:
        if not isinstance(truth, float):
            return repr(truth)
        return percent(truth) if self._trial.kind is Successes else display.number(truth, 6)

    def _in_arms(self, sizes: Any) -> str:
        control, treatment = map(count, sizes)
        unit = "trials" if self._trial.kind is Successes else "units of exposure"
        if control == treatment:
            return f"{control} {unit} in each arm"
        return f"{control} {unit} in the control and {treatment} in the treatment"
