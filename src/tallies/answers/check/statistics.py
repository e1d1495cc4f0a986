"""What a check has to say about one feature of the data, before it is judged among the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tallies.answers.check.tail_areas import upper_tail
from tallies.answers.presentation import figure
from tallies.arrays import Floats

QUANTILES = (0.5, 0.025, 0.975)


class Result(NamedTuple):
    """One row of a check's table.

    Attributes:
        topic: What is tested, in words. Results of one topic share their chance of a false alarm.
        replicated: The median of what chance gives; `lower` and `upper` hold 95% of it.
        sentence: What to say if the p-value is too small.
    """

    name: str
    topic: str
    observed: float
    replicated: float
    lower: float
    upper: float
    p_value: float
    sentence: str


class Lead(NamedTuple):
    """One of several tests of the same feature."""

    p_value: float
    sentence: str


def strongest(name: str, topic: str, leads: Iterable[Lead]) -> Iterator[Result]:
    """The best lead, if there is any, allowing for their number. Its size is in standard errors."""
    if tried := list(leads):
        best = min(tried)
        p_value = min(best.p_value * len(tried), 1)
        chances = np.array([max(p_value, np.finfo(float).tiny), 0.5, 1, 0.05])
        observed, median, lower, upper = np.abs(ndtri(chances / 2))
        yield Result(name, topic, observed, median, lower, upper, p_value, best.sentence)


@dataclass(frozen=True, eq=False)
class Statistic:
    """A feature of the observed table, and of each simulated one.

    Attributes:
        high: What it means if the observed value is too high. `{observed}`, `{expected}` and
            `{range}` stand for the numbers, and `{subject}` for the user's own words.
        low: The same if it is too low; None where that is no fault.
        resolution: The smallest difference that matters.
        sharper: A narrower reference than `replicated`, for whether the value is too high.
    """

    name: str
    topic: str
    observed: float
    replicated: Floats
    high: str
    low: str | None
    resolution: float = 1
    subject: str = ""
    sharper: Floats | None = None

    def result(self) -> Result:
        """Each end of the range is from the reference that judges that side."""
        reference = self.replicated if self.sharper is None else self.sharper
        median, lower, _ = np.quantile(self.replicated, QUANTILES, method="nearest").tolist()
        upper = max(float(np.quantile(reference, QUANTILES[-1], method="nearest")), median)
        p_value, sentence = upper_tail(self.observed, reference, self.resolution), self.high
        if self.low is not None:
            below = upper_tail(-self.observed, -self.replicated, self.resolution)
            sentence = self.high if p_value < below else self.low
            p_value = min(2 * p_value, 2 * below, 1)
        values = self.observed, median, lower, upper
        sentence = self._filled(sentence, values)
        return Result(self.name, self.topic, *values, p_value, sentence)

    def _filled(self, sentence: str, values: tuple[float, ...]) -> str:
        enough = (n for n in range(3, 9) if len({figure(x, n) for x in values}) == len(set(values)))
        digits = next(enough, 9)
        observed, expected, lower, upper = (figure(value, digits) for value in values)
        span = lower if lower == upper else f"{lower} to {upper}"
        return sentence.format(
            observed=observed, expected=expected, range=span, subject=self.subject
        )
