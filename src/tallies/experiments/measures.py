"""What an experiment measures: conversions, counts or ratings."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tallies.arrays import Floats
from tallies.beliefs import update
from tallies.beliefs.observations import Events, Successes, Tally
from tallies.beliefs.priors import vague_prior
from tallies.distributions import Continuous, Dirichlet
from tallies.distributions.categories import PRIOR_RATINGS, in_order, level_weight
from tallies.errors import InputError
from tallies.experiments.numbers import Scale
from tallies.experiments.sums import Sums, divided

Posterior = tuple[Continuous, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class ArmMeasure(ABC):
    """The outcome, summed by segment and arm.

    Attributes:
        name: What is measured, in the data's words.
        by_user: Whether the units are known to be users.
    """

    name: str
    sums: Sums
    by_user: bool

    kind: ClassVar[type[Tally]] = Successes
    size_name: ClassVar[str]

    @property
    def scale(self) -> Scale:
        return Scale()

    @abstractmethod
    def vague_prior(self) -> Any: ...

    @abstractmethod
    def variance(self) -> Floats:
        """That of one trial, unit of exposure or rating in each cell, if all were independent."""

    def dispersion(self, axis: int = 0) -> tuple[Floats, Floats]:
        """`Sums.dispersion`, with no freedom if each unit is a single trial or rating."""
        ratio, freedom = self.sums.dispersion(self.variance(), axis)
        return ratio, freedom * (self.sums.size_squares != self.sums.size).any()

    def notes(self) -> list[str]:
        """On what is assumed of the rows."""
        return []

    def posterior(self, prior: Any, arm: int, weights: Floats) -> Posterior:
        """From the arm's cells, each counted `weights` times; and notes on the prior."""
        count, size = self.whole(
            weights @ self.sums.total[:, arm], weights @ self.sums.size[:, arm]
        )
        names = ("successes", "trials") if self.kind is Successes else ("events", "exposure")
        result = update(prior, **dict[str, Any](zip(names, (count, size), strict=True)))
        return result.posterior, result.notes

    def whole(self, total: Floats, size: Floats) -> tuple[Floats, Floats]:
        """The nearest whole counts."""
        return np.rint(total), np.rint(total) + np.rint(size - total)

    # What follows lets the methods for successes and events serve any measure.

    @property
    def span(self) -> tuple[float, float]:
        """The measure at a chance or a rate of 0, and its rise up to 1."""
        return 0.0, 1.0

    def trials_per_unit(self, axis: int = 0) -> Floats:
        """How many of `kind`'s trials tell as much as one of the measure's own."""
        return np.ones(self.sums.size.shape[1 - axis])


class Conversions(ArmMeasure):
    size_name = "trials"

    @property
    def scale(self) -> Scale:
        return Scale(in_percent=True)

    def vague_prior(self) -> Continuous:
        return vague_prior(Successes)

    def variance(self) -> Floats:
        return self.sums.rate * (1 - self.sums.rate)

    def notes(self) -> list[str]:
        if self.by_user or self.sums.within_strata is not None or not self.dispersion()[1].any():
            return []
        return [
            "Each row is taken to have been put in its arm as a whole, as a user is, so the "
            "intervals allow for how much the rows differ. If they are days that the arms shared, "
            "add a column that names the day, or add them up."
        ]


class CountMeasure(ArmMeasure):
    kind, size_name = Events, "exposure"

    def vague_prior(self) -> Continuous:
        return vague_prior(
            Events, (self.sums.size.sum(axis=0) / self.dispersion()[0].clip(1)).min()
        )

    def variance(self) -> Floats:
        return self.sums.rate

    def dispersion(self, axis: int = 0) -> tuple[Floats, Floats]:
        return self.sums.dispersion(self.variance(), axis)

    def notes(self) -> list[str]:
        if (self.sums.units > 1).any(axis=0).all():
            return []
        return [
            "One row cannot show how much users differ, so the events are taken to be Poisson. "
            "If some users have many, the intervals are too narrow: give several rows for each arm "
            "and segment, such as users or days."
        ]

    def whole(self, total: Floats, size: Floats) -> tuple[Floats, Floats]:
        count = np.maximum(np.rint(total), total > 0)
        return count, np.where(total > 0, size * divided(count, total), size)


@dataclass(frozen=True, eq=False)
class RatingMeasure(ArmMeasure):
    """Its sums are of the scores, moved and stretched to run from 0 to 1.

    Attributes:
        counts: The ratings at each level, (segment, arm, level).
    """

    levels: tuple[str, ...]
    scores: Floats
    counts: Floats

    size_name = "ratings"

    @property
    def scale(self) -> Scale:
        return Scale(has_lift=bool(self.scores.min() >= 0))

    @property
    def span(self) -> tuple[float, float]:
        return float(self.scores.min()), float(np.ptp(self.scores))

    def vague_prior(self) -> Dirichlet:
        return Dirichlet(np.full(len(self.levels), level_weight(len(self.levels))))

    def variance(self) -> Floats:
        squares = divided(self.counts @ unit_scores(self.scores) ** 2, self.sums.size)
        return (squares - self.sums.rate**2).clip(0)

    def posterior(self, prior: Any, arm: int, weights: Floats) -> Posterior:
        if not isinstance(prior, Dirichlet) or prior.alpha.shape != self.scores.shape:
            raise InputError(
                f"The prior is {prior!r}; ratings need a Dirichlet with {self.scores.size} levels."
            )
        alpha = prior.alpha
        if prior.categories:
            alpha = in_order("prior", dict(zip(prior.categories, alpha, strict=True)), self.levels)
        return Dirichlet(alpha + weights @ self.counts[:, arm]).score(self.scores), ()

    def trials_per_unit(self, axis: int = 0) -> Floats:
        """Ratings vary less than trials of the same mean, which only ever score 0 or 1."""
        shares = self.vague_prior().alpha / PRIOR_RATINGS + self.counts
        shares, unit = shares / shares.sum(axis=-1, keepdims=True), unit_scores(self.scores)
        mean, size = shares @ unit, self.sums.size + 1
        return (size * mean * (1 - mean)).sum(axis) / (size * (shares @ unit**2 - mean**2)).sum(
            axis
        )


def unit_scores(scores: Floats) -> Floats:
    return (scores - scores.min()) / np.ptp(scores)
