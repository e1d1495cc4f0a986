"""What columns, their values and a predicted quantity are called in sentences and figures."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tallies.arrays import Floats
from tallies.errors import InputError, unknown

Labels = Mapping[str, str] | None
Randomised = str | Collection[str] | None

LONGEST_BARE_NAME = 4  # words; a longer name would run into the sentence around it
COUNT_WORDS = {"count", "counts", "n", "num", "number", "total"}
EXACT = 1e-12  # an interval this narrow, beside its median, is rounding error
LAST_YEAR = 2500
FINEST = 1e-4  # of a number, so that it has at most six digits


@dataclass(frozen=True)
class Words:
    """The user's names for `columns`, and those of them whose values were assigned at random.

    `others` may be named too, but are no causes: the outcome, for one.
    """

    columns: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    randomised: frozenset[str] = frozenset()

    def updated(self, labels: Labels = None, randomised: Randomised = None) -> Words:
        if labels is not None and not isinstance(labels, Mapping):
            raise InputError(f"labels is {labels!r}; give a dict from columns to their names.")
        if randomised is not None and not isinstance(randomised, Collection):
            raise InputError(f"randomised is {randomised!r}; name the column, or give a list.")
        names = [randomised] if isinstance(randomised, str) else list(randomised or ())
        for name in names:
            if name not in self.columns:
                raise unknown("randomised column", name, self.columns)
        given = {str(name): str(text) for name, text in (labels or {}).items()}
        for name in given:
            if name not in (known := (*self.columns, *self.others)):
                raise unknown("column in labels:", name, dict.fromkeys(known))
        return self.joined(Words(labels=given, randomised=frozenset(names)))

    def joined(self, other: Words) -> Words:
        """With the names and the declarations of other words, which win."""
        labels, randomised = {**self.labels, **other.labels}, self.randomised | other.randomised
        return Words(
            self.columns, (*self.others, *other.columns, *other.others), labels, randomised
        )

    def title(self, column: str) -> str:
        """A column's name where it stands alone, as on an axis."""
        return self.labels.get(column, column)

    def parameter(self, name: str) -> str:
        """A parameter's name with its columns renamed, but not their levels."""
        if not self.labels:
            return name
        columns = "|".join(map(re.escape, sorted(self.labels, key=len, reverse=True)))
        pattern = rf"(?<![\w.])`?({columns})`?(?![\w.(])|\[[^\]]*\]"
        return re.sub(pattern, lambda found: self.labels.get(found[1], found[0]), name)

    def is_question(self, column: str) -> bool:
        return self.title(column).rstrip().endswith("?")

    def name(self, column: str) -> str:
        """A column's name within a sentence."""
        text = self.title(column)
        bare = len(text.split()) <= LONGEST_BARE_NAME and not re.search("[?!:;]|, ", text)
        return text if bare else f"“{text}”"

    def state(self, column: str, value: Any) -> str:
        """As in: plan is “Free”."""
        answer = "the answer to " * self.is_question(column)
        return f"{answer}{self.name(column)} is {spoken(value)}"

    def choice(self, column: str, values: str) -> str:
        """A column at some values, as the subject of a sentence."""
        if self.is_question(column):
            return f"answering {values} to {self.name(column)}"
        return f"{self.name(column)} {'' if values.startswith('“') else '= '}{values}"


@dataclass(frozen=True)
class Measure:
    """What a number measures.

    Attributes:
        template: Its name, with {} for the outcome's.
        outcome: The outcome's column.
        bounded: Whether it lies from 0 to 1, and so is given as a percentage.
        event: The outcomes that it is the probability of, in words; or none.
        around: A phrase for the whole name to stand in, such as "total {}".
        has_zero: Whether zero means none, so that a ratio has a meaning.
    """

    template: str
    outcome: str = ""
    bounded: bool = False
    event: str = ""
    around: str = "{}"
    has_zero: bool = True

    def noun(self, words: Words, level: Any = None, odds: bool = False) -> str:
        """As in: probability that rating is “good” or above."""
        name, event = words.name(self.outcome), self.event if level is None else spoken(level)
        if level is not None and not self.template.startswith("probability"):
            text = self.template.replace("each level of {}", "{}").format(f"{event} for {name}")
        elif event and words.is_question(self.outcome):
            text = f"probability of answering {event} to {name}"
        elif event and not (event in ("1", "“True”") and self.outcome in words.labels):
            text = f"probability that {name} is {event}"
        elif COUNT_WORDS & set(name.casefold().replace("_", " ").split()):
            text = self.template.replace("number of {}", "{}").format(name)
        elif words.is_question(self.outcome):
            text = self.template.replace("number of {}", "answer to {}").format(name)
        else:
            text = self.template.format(name)
        if odds:
            chance = text.startswith("probability")
            text = text.replace("probability", "odds", 1) if chance else f"odds of the {text}"
        return self.around.format(text)

    def within(self, around: str, bounded: bool) -> Measure:
        return replace(self, around=around, bounded=bounded)


def written(value: Any) -> str:
    """A level as it is, or a number in full, with commas unless it could be a year."""
    if isinstance(value, str | bool):
        return str(value)
    return signed(f"{value:,.12g}" if abs(value) >= LAST_YEAR else f"{value:.12g}")


def spoken(value: Any) -> str:
    """`written`, with words in quotes."""
    text = written(value)
    return text if text.lstrip("-−").replace(",", "").replace(".", "").isdecimal() else f"“{text}”"


def signed(number: str, plus: str = "") -> str:
    """A rounded number with a true minus sign, and with no sign if it is zero."""
    size = number.removeprefix("-")
    if not size.strip("0."):
        return size
    return plus + size if size == number else f"−{size}"


def to_precision(band: Floats, values: Iterable[float] = ()) -> list[str]:
    """A median and its interval, or other `values`, with the decimals that its width deserves."""
    median, lower, upper = band
    if upper - lower <= EXACT * abs(median) and not values:
        return [f"{value:,.6g}" for value in band]
    precision = max(min(median - lower, upper - median), abs(median) * FINEST)
    places = 1 - math.floor(math.log10(precision)) if 0 < precision < math.inf else 1
    return [
        f"{round(value, places):,.{max(places, 0)}f}"
        if abs(value) < 1e15 and places < 12
        else f"{value:.2g}"
        for value in values or band
    ]
