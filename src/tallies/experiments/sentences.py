"""An experiment's result in words and in tables of text, for the terminal and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tallies.errors import listing
from tallies.experiments.numbers import Row, Scale, count, likelihood
from tallies.experiments.posteriors import Aim
from tallies.experiments.reading import Readings
from tallies.tables.column import are_numbers
from tallies.text import label, percent


@dataclass(frozen=True, eq=False)
class Telling:
    """Arms are known by position, and the control is at 0."""

    seen: Readings
    aim: Aim
    overall: Sequence[Row]
    segments: Sequence[Sequence[Row]]
    by: tuple[str, ...]
    priors: Mapping[Any, Any]

    @property
    def scale(self) -> Scale:
        return self.seen.measure.scale

    @property
    def names(self) -> list[str]:
        """A number or a truth value says nothing without its column, as in "Choose 1"."""
        plain = not {str(arm).lower() for arm in self.seen.arms} <= {"true", "false"}
        plain &= not are_numbers(list(map(str, self.seen.arms)))
        return [label(arm if plain else f"{self.seen.column} = {arm}") for arm in self.seen.arms]

    @property
    def segment_names(self) -> list[str]:
        return [", ".join(map(label, each)) for each in self.seen.segments]

    @property
    def winner(self) -> int | None:
        passing = [at for at, row in enumerate(self.overall) if self._passes(row)]
        return max(passing, key=lambda at: self.overall[at]["p_best"], default=None)

    @property
    def leader(self) -> int:
        """The winner, or else the arm that comes nearest."""
        others = range(1, len(self.overall))
        return self.winner or max(others, key=lambda at: self.overall[at]["p_better"])

    @property
    def headline(self) -> str:
        if self.winner:
            return f"Choose {self.names[self.winner]}."
        hopeless = self.overall[self.leader]["p_better"] < 1 - self.aim.threshold
        return f"Keep {self.names[0]}." if hopeless else "No winner yet."

    @property
    def claim(self) -> str:
        """What `p_better` is the probability of being."""
        margin = self.aim.margin
        by = f" by more than {self.scale.gap(abs(margin))}" if margin else ""
        return f"{'better' if margin >= 0 else 'not worse'} than {self.names[0]}{by}"

    @property
    def evidence(self) -> str:
        row = self.overall[self.leader]
        return (
            f"The probability that {self.names[self.leader]} is {self.claim} is "
            f"{likelihood(row['p_better'])}, {'above' if self.winner else 'short of'} the "
            f"threshold of {percent(self.aim.threshold)}. The {self.scale.contrast} is "
            f"{self.scale.change(row)} ({percent(self.aim.mass)} interval {self.scale.range(row)})."
        )

    @property
    def risk(self) -> str:
        choose, keep = (self.overall[at] for at in (self.leader, 0))
        return (
            f"Choosing {self.names[self.leader]} has an expected loss of "
            f"{self.scale.gap(choose['expected_loss'], 2)}, and keeping {self.names[0]} one of "
            f"{self.scale.gap(keep['expected_loss'], 2)}."
        )

    @property
    def heading(self) -> str:
        lower = ", where lower is better" if self.aim.sign < 0 else ""
        return f"{self.seen.measure.name}{lower}, with {percent(self.aim.mass)} intervals"

    @property
    def on_segments(self) -> str:
        named = list(zip(self.segment_names, self.segments, strict=True))
        at, bar = self.leader, 1 - self.aim.threshold
        ahead = [name for name, rows in named if self._passes(rows[at])]
        behind = [name for name, rows in named if rows[at]["p_better"] < bar]
        short = f"is clearly {'short of the margin' if self.aim.margin else 'no better'}"
        where = "every segment" if len(ahead) == len(named) else listing(ahead) or "no segment"
        return (
            f"By {' and '.join(self.by)}, {self.names[at]} passes the threshold in {where}"
            f"{f', and {short} in {listing(behind)}' if behind else ''}. Segments "
            "borrow from one another, so a fluke in one is pulled towards the rest."
        )

    @property
    def closing(self) -> list[str]:
        priors = list(map(repr, self.priors.values()))
        each = (f"{prior} for {name}" for name, prior in zip(self.names, priors, strict=True))
        return [
            "The expected loss is how far an arm falls short of the best, on average.",
            f"The prior for every arm is {priors[0]}."
            if len(set(priors)) == 1
            else f"The priors are {', '.join(each)}.",
            "False wins grow with every look: plan gives the threshold that holds them.",
        ]

    def arm_rows(self) -> list[list[str]]:
        """A header, and a row for each arm."""
        measure, scale = self.seen.measure, self.scale
        header = ["arm", measure.size_name, "mean", "interval", *self._contrast_header(), "p_best"]
        sizes = self.seen.plain.size.sum(axis=0)
        narrowest = min(self.overall, key=lambda row: row["upper"] - row["lower"])
        return [header] + [
            [
                name,
                count(size),
                *scale.levels(row, narrowest),
                *(self._contrast(row) if at else [""] * 3),
                likelihood(row["p_best"]),
            ]
            for at, (name, size, row) in enumerate(
                zip(self.names, sizes, self.overall, strict=True)
            )
        ]

    def segment_rows(self) -> list[list[str]]:
        """A header, and a row for each segment and treatment."""
        measure, level = self.seen.measure, self.scale.levels
        header = [", ".join(self.by), "arm", measure.size_name, self.names[0], "mean"]
        return [header + self._contrast_header()] + [
            [
                name,
                arm,
                count(size),
                level(rows[0])[0],
                level(row, rows[0])[0],
                *self._contrast(row),
            ]
            for name, sizes, rows in zip(
                self.segment_names, self.seen.plain.size, self.segments, strict=True
            )
            for arm, size, row in zip(self.names[1:], sizes[1:], rows[1:], strict=True)
        ]

    def _passes(self, row: Row) -> bool:
        return row["p_better"] > self.aim.threshold

    def _contrast_header(self) -> list[str]:
        return [self.scale.contrast, "interval", "p_better"]

    def _contrast(self, row: Row) -> list[str]:
        return [self.scale.change(row), self.scale.range(row), likelihood(row["p_better"])]
