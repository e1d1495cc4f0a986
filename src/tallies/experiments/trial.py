"""A trial whose size or threshold may still be open, and the solving for them."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from tallies.arrays import Floats
from tallies.beliefs.averaging import weighted_nodes
from tallies.beliefs.contrasts import Difference
from tallies.beliefs.observations import Successes, Tally
from tallies.distributions import Continuous
from tallies.distributions.base import quietly
from tallies.errors import InputError
from tallies.experiments.recursion import Truth, wins
from tallies.experiments.rule import Rule
from tallies.experiments.search import SearchScale, first_passing

Sizes = tuple[float, float]

_CELLS = ndtr([-5, -3, -1.5, 0, 1.5, 3, 5])  # of the control's distribution, for false wins
_MOST_STEPS = 10**13


@dataclass(frozen=True, eq=False)
class Trial:
    """All pairs are (control, treatment).

    Attributes:
        truths: The rates that are assumed.
        sign: 1 where higher is better, and -1 where lower is.
    """

    kind: type[Tally]
    truths: tuple[Truth, Truth]
    priors: tuple[Continuous, Continuous]
    margin: float
    looks: int
    sign: int
    _known: dict[tuple[Sizes, float, bool], Floats] = field(default_factory=dict)
    _latest: dict[tuple[Sizes, float], Rule] = field(default_factory=dict)

    def schedule(self, sizes: Sizes) -> Floats:
        """The size of each arm at each look."""
        even = np.outer(np.arange(1, self.looks + 1), sizes) / self.looks
        return np.floor(even + 0.5) if self.kind is Successes else even

    def rule(self, sizes: Sizes, threshold: float) -> Rule:
        """Where lower is better, the arms change places in it. It keeps its boundary for reuse."""
        if (rule := self._latest.get((sizes, threshold))) is None:
            first, second = self.priors[:: self.sign]
            schedule = self.schedule(sizes)[:, :: self.sign]
            rule = Rule(self.kind, (first, second), schedule, self.margin, threshold)
            self._latest.clear()
            self._latest[sizes, threshold] = rule
        return rule

    def power(self, sizes: Sizes, threshold: float) -> Floats:
        """The chance of a win by each look."""
        return self._wins(sizes, threshold, null=False)

    def false_wins(self, sizes: Sizes, threshold: float) -> Floats:
        """The same, if the treatment were better by just the margin."""
        return self._wins(sizes, threshold, null=True)

    def threshold_for(self, sizes: Sizes, false_wins: float, near: float | None = None) -> float:
        """The lowest threshold, to the digits that are printed, with no more false wins."""
        decimals = 3 - math.floor(math.log10(false_wins))
        whole = 10**decimals

        def excess(tail: int) -> float:
            found = self.false_wins(sizes, (whole - tail) / whole)[-1]
            return _score(found) - _score(false_wins) - 1e-12

        scale = SearchScale(lambda tail: ndtri(tail / whole), lambda z: ndtr(z) * whole, 1)
        guess = 1 - near if near else false_wins / self.looks**0.66  # about Pocock's boundary
        tail = first_passing(excess, guess * whole, whole - 1, scale) - 1
        if not tail:
            raise InputError(
                f"No threshold up to {1 - 1 / whole:.{decimals}f} holds false wins to "
                f"{false_wins:g}, because the priors favour the treatment. Weaken them, or allow "
                "more false wins."
            )
        return (whole - tail) / whole

    def sizes_for(self, power: float, threshold: float, allocation: float) -> Sizes:
        """Sizes that have the power, while the next smaller do not."""
        self._check_reachable(power)
        guess = self.rough_sizes(power, threshold, allocation)
        exponent = 0 if self.kind is Successes else math.floor(math.log10(min(guess))) - 3

        def sizes(step: int) -> Sizes:
            """The smaller arm gains a whole number of units at each look."""
            shares = np.array([1, allocation]) / min(1, allocation)
            units = np.ceil(np.round(shares * step, 6)) * self.looks
            control, treatment = (float(f"{each:.0f}e{exponent}") for each in units)
            return control, treatment

        def excess(step: int) -> float:
            return _score(self.power(sizes(step), threshold)[-1]) - _score(power)

        scale = SearchScale(math.log, math.exp, max(ndtri(power) + ndtri(threshold), 1) / 2)
        return sizes(first_passing(excess, min(guess) / min(sizes(1)), _MOST_STEPS, scale))

    def solved(self, power: float, false_wins: float, allocation: float) -> tuple[Sizes, float]:
        """Sizes and a threshold that meet both aims."""
        self._check_reachable(power)
        threshold = self.threshold_for(
            self.rough_sizes(power, 1 - false_wins, allocation), false_wins
        )
        while True:  # the threshold only rises, to the highest that sizes near the answer need
            sizes = self.sizes_for(power, threshold, allocation)
            threshold = self.threshold_for(sizes, false_wins, threshold)
            if self.power(sizes, threshold)[-1] >= power:
                return sizes, threshold

    def rough_sizes(self, power: float, threshold: float, allocation: float) -> Sizes:
        """By the normal approximation, with a little more for each look."""
        means = np.array([mean_of(each) for each in self.truths])
        spread = sum(0 if isinstance(each, float) else each.var() for each in self.truths)
        gain = max(self.sign * (means[1] - means[0]) - self.margin, math.sqrt(spread))
        variance = (means * (1 - means / self.kind.support[1])) @ [1, 1 / allocation]
        size = variance * (max(ndtri(power) + ndtri(threshold), 1) / gain) ** 2 / self.looks**0.05
        control, treatment = np.array([size, size * allocation])
        if self.kind is Successes:
            control, treatment = np.ceil([control, treatment]).clip(self.looks)
        return float(control), float(treatment)

    @cached_property
    def ceiling(self) -> float:
        """The chance that the treatment is better by more than the margin."""
        worse, better = self.truths[:: self.sign]
        if isinstance(worse, float):
            if isinstance(better, float):
                return float(better - worse - self.margin > 1e-12 * better)
            return float(better.sf(worse + self.margin))
        if isinstance(better, float):
            return float(worse.cdf(better - self.margin))
        return float(Difference(better, worse, ("", "")).sf(self.margin))

    def _check_reachable(self, power: float) -> None:
        if not self.ceiling:
            direction = "above" if self.sign > 0 else "below"
            raise InputError(
                f"No size has that power, because the treatment's rate is not {direction} the "
                f"control's{' by more than the margin' if self.margin else ''}. Give the smallest "
                "gain worth finding, and say if lower is better."
            )
        if power >= self.ceiling:
            raise InputError(
                f"No size has a power of {power:g}: under these distributions the treatment is "
                f"better with a probability of only {self.ceiling:.3g}. Ask for less."
            )

    def _wins(self, sizes: Sizes, threshold: float, null: bool) -> Floats:
        if (key := (sizes, threshold, null)) not in self._known:
            cases, weights = self._null_cases if null else ([self.truths], np.ones(1))
            in_order = [pair[:: self.sign] for pair in cases]
            self._known[key] = wins(self.rule(sizes, threshold), in_order, weights)
        return self._known[key]

    @cached_property
    def _null_cases(self) -> tuple[list[tuple[Truth, Truth]], Floats]:
        control = self.truths[0]
        if isinstance(control, float):
            rates, weights = np.array([control]), np.ones(1)
        else:
            with quietly():
                rates, logs = map(np.ravel, weighted_nodes(control, control.ppf(_CELLS)))
            weights = np.exp(logs) / np.exp(logs).sum()
        shifted = (rates + self.sign * self.margin).clip(*self.kind.support)
        return list(zip(rates.tolist(), shifted.tolist(), strict=True)), weights


def mean_of(truth: Truth) -> float:
    return truth if isinstance(truth, float) else float(truth.mean())


def _score(chance: float) -> float:
    return float(ndtri(min(max(chance, 1e-15), 1 - 1e-15)))
