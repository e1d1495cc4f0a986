"""A/B tests, with any number of arms."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd
lazy from matplotlib.figure import Figure

from tallies.beliefs.contrasts import Difference, Ratio
from tallies.beliefs.priors import belief_from
from tallies.beliefs.ranking import chances_and_losses
from tallies.beliefs.result import Update, distribution_of, note_text
from tallies.distributions import Beta, Continuous, Gamma, checks, display
from tallies.errors import InputError, unknown
from tallies.text import aligned, label, percent
lazy from tallies.plots.arms import plot_arms


class Arm(NamedTuple):
    """One row of a comparison."""

    name: Hashable
    mean: float
    lower: float
    upper: float
    p_best: float
    expected_loss: float


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How independent arms compare, where a larger value is better.

    Attributes:
        rows: The rows of `table`, as plain tuples.
        mass: The mass of the equal-tailed intervals.
        arms: The distribution of each arm, by name.
    """

    rows: tuple[Arm, ...]
    mass: float
    arms: Mapping[Any, Continuous]
    _updates: dict[Any, Update]

    @property
    def table(self) -> pd.DataFrame:
        """By arm: `mean`, `lower`, `upper`, `p_best` and `expected_loss`.

        `p_best` is the probability that the arm is the largest. `expected_loss` is how far it falls
        short of the largest on average: the cost of choosing it.
        """
        return pd.DataFrame(self.rows).set_index("name").rename_axis("arm")

    @property
    def best(self) -> Any:
        """The name of the arm that is most probably the largest."""
        return max(self.rows, key=lambda row: row.p_best).name

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes of the arms' updates."""
        return tuple(f"{name}: {note}" for name, arm in self._updates.items() for note in arm.notes)

    def difference(self, a: Hashable, b: Hashable) -> Difference:
        """The distribution of arm `a` minus arm `b`."""
        return Difference(*self._pair(a, b), names=(a, b))

    def ratio(self, a: Hashable, b: Hashable) -> Ratio:
        """The distribution of arm `a` divided by arm `b`."""
        return Ratio(*self._pair(a, b), names=(a, b))

    def plot(self, control: Hashable = None) -> Figure:
        """Draw the arms, and each one's difference from the arm `control`.

        Without a control, the difference is between the two that are most probably best.
        """
        return plot_arms(self, control)

    def __repr__(self) -> str:
        digits = max(display.digits_between(row.lower, row.upper) for row in self.rows)
        cells = [
            (
                str(row.name),
                *(display.number(value, digits) for value in row[1:4]),
                display.chance(row.p_best),
                display.number(row.expected_loss, 3),
            )
            for row in self.rows
        ]
        best = max(self.rows, key=lambda row: row.p_best)
        lines = [
            aligned([("arm", *Arm._fields[1:]), *cells], "<>>>>>"),
            "",
            f"{label(best.name)} is the highest with probability {display.chance(best.p_best)}.",
            f"Intervals are {percent(self.mass)} equal-tailed.",
            *self._sources(),
        ]
        return "\n".join([*lines, *map(note_text, self.notes)])

    def _sources(self) -> list[str]:
        priors = {update.prior_name for update in self._updates.values()}
        if len(self._updates) == len(self.arms) and len(priors) == 1:
            return [f"The prior for every arm is {priors.pop()}."]
        origins = {
            name: f", from the prior {update.prior_name}" for name, update in self._updates.items()
        }
        return [f"{label(name)}: {arm!r}{origins.get(name, '')}" for name, arm in self.arms.items()]

    def _pair(self, a: Hashable, b: Hashable) -> tuple[Continuous, Continuous]:
        for name in (a, b):
            if name not in self.arms:
                raise unknown("arm", name, self.arms)
        if a == b:
            raise InputError(f"Both arms are {a!r}; name two different arms.")
        return self.arms[a], self.arms[b]


def compare_arms(arms: Mapping[Any, Any], mass: float = 0.95) -> Comparison:
    """Compare independent chances or rates, by quadrature and so without random noise.

    Args:
        arms: For each name, a posterior or the result of `update`.
        mass: The mass of the equal-tailed intervals.
    """
    if not isinstance(arms, Mapping) or len(arms) < 2:
        raise InputError(f"arms is {brief(arms)}; give two or more as {{name: posterior}}.")
    mass = checks.mass(mass)
    beliefs = {name: _posterior(name, arm) for name, arm in arms.items()}
    kinds = {kind for kind in (Beta, Gamma) for arm in beliefs.values() if isinstance(arm, kind)}
    if len(kinds) > 1:
        raise InputError("The arms mix chances (Beta) and rates (Gamma); compare like with like.")
    chances, losses = chances_and_losses(list(beliefs.values()))
    rows = tuple(
        Arm(name, *map(float, (arm.mean(), *arm.interval(mass), chance, loss)))
        for (name, arm), chance, loss in zip(beliefs.items(), chances, losses, strict=True)
    )
    updates = {name: arm for name, arm in arms.items() if isinstance(arm, Update)}
    return Comparison(rows, mass, frozendict(beliefs), updates)


def _posterior(name: Hashable, arm: Any) -> Continuous:
    arm = distribution_of(arm)
    if not isinstance(arm, Continuous) and hasattr(arm, "logpdf") and hasattr(arm, "support"):
        arm = belief_from(arm, None).distribution
    if not isinstance(arm, Continuous) or arm.batch_shape:
        raise InputError(
            f"Arm {name!r} is {brief(arm)}; give one continuous distribution or update."
        )
    if not np.isfinite(arm.mean()):
        raise InputError(f"Arm {name!r} has no finite mean, so no loss can be expected of it.")
    return arm
