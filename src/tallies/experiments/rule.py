"""A rule for stopping, and the counts at which it is met."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import ndtri

from tallies.arrays import Booleans, Floats, Integers
from tallies.beliefs.conjugate import chance_above, posteriors
from tallies.beliefs.observations import Tally
from tallies.distributions import Continuous
from tallies.distributions.base import quietly
from tallies.special.roots import first_integer

_ANCHORS = chebyshev.chebpts2(8)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_ANCHORS, _ANCHORS.size - 1))
_FEW = 24  # so many counts are solved one by one
_SMOOTH = 2e-3  # in counts: a series whose last terms are smaller stands for the boundary
_DOUBT = 2e-3  # a boundary this near to a whole count is decided by the probability itself
_SETTLED = 1e-2  # a secant step this small leaves an error far below that
_TIE = 1e-9  # a probability that equals the threshold does not exceed it
_MOST_STEPS = 120
_MOST_EVENTS = 1e15


class Stretch(NamedTuple):
    """The control's counts from `first` to `last`, at one look."""

    look: int
    first: int
    last: int


@dataclass(frozen=True, eq=False)
class Rule:
    """The treatment wins at the first look where P(treatment - control > margin) > threshold.

    Attributes:
        kind: Successes or events.
        priors: Those of the control and the treatment, which are conjugate.
        sizes: The trials or exposure so far, (look, arm).
    """

    kind: type[Tally]
    priors: tuple[Continuous, Continuous]
    sizes: Floats
    margin: float
    threshold: float
    _known: dict[tuple[Stretch, ...], list[Integers]] = field(default_factory=dict)

    def chance(self, looks: Integers, control: Floats, treatment: Floats) -> Floats:
        """The probability that the rule watches, after these counts."""
        counts: tuple[Any, Any] = control, treatment
        before, after = (
            posteriors(prior, self.kind(count, size))
            for prior, count, size in zip(self.priors, counts, self.sizes[looks].T, strict=True)
        )
        return chance_above(after, before, self.margin)

    def needed(self, stretches: list[Stretch]) -> list[Integers]:
        """For each of the control's counts, the treatment's least count that wins.

        Under any prior the probability rises with the treatment's count, so there is one. It is
        past the number of trials where no count wins.
        """
        if (key := tuple(stretches)) not in self._known:
            self._known[key] = self._needed(stretches)
        return self._known[key]

    def _needed(self, stretches: list[Stretch]) -> list[Integers]:
        with quietly():
            curves = self._curves(stretches)
            crossings = np.concatenate(curves)
            looks = np.repeat([each.look for each in stretches], [each.size for each in curves])
            control = np.concatenate([np.arange(each.first, each.last + 1.0) for each in stretches])
            needed, nearest = np.floor(crossings) + 1, np.rint(crossings)
            if (close := abs(crossings - nearest) < _DOUBT).any():
                chance = self.chance(looks[close], control[close], nearest[close])
                needed[close] = nearest[close] + (chance <= self._bar)
        return np.split(needed.astype(np.int64), np.cumsum([each.size for each in curves])[:-1])

    def most_beaten(self, treatment: Floats) -> Integers:
        """At each look, the control's highest count that this count beats; -1 if there is none."""
        looks = np.arange(len(self.sizes))
        level = (treatment + 100) / self.sizes[:, 1] + abs(self.margin) + self.priors[1].mean()
        top = (self.sizes[:, 0] * (100 * level).clip(max=self.kind.support[1])).astype(np.int64)

        def holds_out(control: Integers) -> Booleans:
            return self.chance(looks, control.clip(0, top) * 1.0, treatment) <= self._bar

        with quietly():
            return first_integer(holds_out, np.full(looks.size, -1), top + 1) - 1

    @property
    def _bar(self) -> float:
        return self.threshold + _TIE * (1 - self.threshold)

    def _curves(self, stretches: list[Stretch]) -> list[Floats]:
        """The crossings are smooth in the control's count: interpolate, halving where need be."""
        points = [
            np.arange(first, last + 1.0)
            if last - first < _FEW
            else first + (last - first) * (_ANCHORS + 1) / 2
            for _, first, last in stretches
        ]
        lengths = [each.size for each in points]
        looks = np.repeat([each.look for each in stretches], lengths)
        curves = np.split(self._crossings(looks, np.concatenate(points)), np.cumsum(lengths)[:-1])
        rough, halves = [], []
        for i, (look, first, last) in enumerate(stretches):
            if last - first < _FEW:
                continue
            series = _TO_SERIES @ curves[i]
            if abs(series[-2:]).sum() < _SMOOTH:
                curves[i] = chebyshev.chebval(np.linspace(-1, 1, last - first + 1), series)
            else:
                middle = (first + last) // 2
                rough.append(i)
                halves += [Stretch(look, first, middle), Stretch(look, middle + 1, last)]
        finer = self._curves(halves) if halves else []
        for i, left, right in zip(rough, finer[::2], finer[1::2], strict=True):
            curves[i] = np.concatenate([left, right])
        return curves

    def _crossings(self, looks: Integers, control: Floats) -> Floats:
        """The treatment's count, as a real number, at which the probability meets the threshold.

        Secant steps on the normal score, inside a bracket. Half a count beyond the possible ones
        stands for "always" or "never".
        """
        top = np.minimum(self.sizes[looks, 1] * self.kind.support[1], _MOST_EVENTS)
        now, slope = self._guess(looks, control)
        now, active = now.clip(0, top), np.arange(now.size)
        result, low, high = now.copy(), np.full(now.size, -np.inf), np.full(now.size, np.inf)
        before = miss_before = np.full(now.size, np.nan)
        for _ in range(_MOST_STEPS):
            miss = ndtri(self.chance(looks[active], control[active], now)) - ndtri(self._bar)
            low, high = np.where(miss > 0, low, now), np.where(miss > 0, now, high)
            secant = (miss - miss_before) / (now - before)
            measured = (secant > 0) & (secant < np.inf)
            slope = np.where(measured, secant, np.where(np.isnan(before), slope, slope / 2))
            step = -miss.clip(-8, 8) / slope
            settled = measured & (abs(step) < _SETTLED) & (abs(miss * miss_before) < 1e-5)
            inside = settled | ((now + step >= low) & (now + step <= high))
            following = np.where(inside, now + step, (low + high) / 2).clip(0, top)
            result[active] = np.where(high == 0, -0.5, np.where(low == top, top + 0.5, following))
            going = ~(settled | (high == 0) | (low == top) | (abs(following - now) < 1e-7))
            if not going.any():
                break
            before, miss_before, now, active, low, high, slope, top = (
                each[going] for each in (now, miss, following, active, low, high, slope, top)
            )
        return result

    def _guess(self, looks: Integers, control: Any) -> tuple[Floats, Floats]:
        """A crossing and the normal score's slope there, if the posteriors were normal."""
        sizes = self.sizes[looks].T
        _, base = posteriors(self.priors[0], self.kind(control, sizes[0]))[0]
        count = sizes[1] * (base.mean() + self.margin).clip(0, self.kind.support[1])
        _, other = posteriors(self.priors[1], self.kind(count, sizes[1]))[0]
        _, empty = posteriors(self.priors[1], self.kind(0 * count, sizes[1]))[0]
        sd = np.sqrt(base.var() + other.var())
        rise = np.where(count > 1e-3, (other.mean() - empty.mean()) / count, 1 / sizes[1])
        short = base.mean() + self.margin + ndtri(self.threshold) * sd - other.mean()
        return count + short / rise, rise / sd
