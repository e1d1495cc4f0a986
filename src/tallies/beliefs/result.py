"""What an update gives."""

from dataclasses import dataclass
from functools import cached_property
from textwrap import indent
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.beliefs.conflict import conflict_notes
from tallies.beliefs.functions import LogFunction
from tallies.beliefs.observations import Events, Successes, Tally
from tallies.beliefs.priors import Belief
from tallies.distributions import Dirichlet, DirichletMultinomial, checks, display, parse_belief
from tallies.distributions.base import quietly
from tallies.errors import InputError
from tallies.text import label, paragraph
lazy from tallies.plots.updates import plot_update


@dataclass(frozen=True, eq=False, repr=False)
class Update:
    """A belief before and after some data.

    Attributes:
        prior: The prior. One that was cut to the support, or given as a proper function, is here
            a normalised distribution.
        posterior: The posterior, which can be the next prior.
        log_evidence: The log probability of the data under the prior, with the binomial, Poisson
            or multinomial constant; None if the prior is improper.
        data: The data, in words.
    """

    prior: Any
    posterior: Any
    log_evidence: float | None
    data: str
    belief: Belief | None = None
    log_likelihood: LogFunction | None = None
    tally: Tally | None = None

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know, such as that the prior and the data conflict."""
        if self.belief is None:
            return ()
        if self.tally is None or self.belief.distribution is None:
            return self.belief.notes
        return self.belief.notes + conflict_notes(self.belief.distribution, self.tally)

    @property
    def prior_name(self) -> str:
        """The prior, in a few words."""
        return self.belief.name if self.belief else repr(self.prior)

    def predictive(
        self, trials: ArrayLike | None = None, *, exposure: ArrayLike | None = None
    ) -> Any:
        """The distribution of the count in new trials or a new exposure, given the posterior.

        After a likelihood of your own, the unknown is read as the chance or the rate.
        """
        name = checks.chosen_form(
            "predictive", ("trials", "exposure"), trials=trials, exposure=exposure
        )
        size: Any = exposure if trials is None else trials
        if isinstance(self.posterior, Dirichlet):
            if name == "trials":
                return DirichletMultinomial(size, self.posterior.alpha, self.posterior.categories)
            raise InputError("These data are counts in categories; give predictive(trials=).")
        tally = self.tally or (Successes if name == "trials" else Events)(0, 0)
        if name != tally.size_name:
            raise InputError(f"These data are {tally}; give predictive({tally.size_name}=).")
        lower, upper = self.posterior.support()
        if lower < 0 or upper > tally.support[1]:
            raise InputError(
                f"The unknown runs from {lower:g} to {upper:g}, so it is not a {tally.unknown}."
            )
        return tally.predictive(self.posterior, size)

    def probability(self, *, above: float | None = None, below: float | None = None) -> float:
        """The posterior probability that the unknown is above one value, below another, or both."""
        checks.chosen_form(
            "probability", ("above", "below", "above, below"), above=above, below=below
        )
        if isinstance(self.posterior, Dirichlet):
            raise InputError("Shares have no one range. Ask posterior.marginal() or .score().")
        low = -np.inf if above is None else checks.single("above", checks.finite("above", above))
        high = np.inf if below is None else checks.single("below", checks.finite("below", below))
        if low >= high:
            raise InputError(f"Nothing is above {low:g} and below {high:g}; swap them for a range.")
        if self.posterior.cdf(low) > 0.5:  # the smaller tails keep their digits
            return float(self.posterior.sf(low) - self.posterior.sf(high))
        return float(self.posterior.cdf(high) - self.posterior.cdf(low))

    def bayes_factor(self, value: Any) -> float:
        """How many times as probable the data are under the prior as at exactly `value`.

        Above 1, they favour the prior; below 1, the value. For shares, give one for each category.
        """
        if self.log_evidence is None:
            raise InputError("The prior is improper, so it has no Bayes factor. Give a proper one.")
        with quietly():
            return float(np.exp(self.log_evidence - self._log_likelihood_at(value)))

    def _log_likelihood_at(self, value: Any) -> Any:
        if self.log_likelihood is None:  # shares, for which Bayes' rule gives it back
            ratio = self.posterior.logpdf(value) - self.prior.logpdf(value)
            if np.ndim(ratio) or not np.isfinite(ratio):
                raise InputError(f"value is {value!r}; give shares above 0 that sum to 1.")
            return self.log_evidence + ratio
        point = checks.single("value", checks.finite("value", value))
        lower, upper = self.tally.support if self.tally else (-np.inf, np.inf)
        found = self.log_likelihood(np.array([point]))[0] if lower <= point <= upper else np.nan
        if np.isnan(found):
            raise InputError(f"value is {point:g}, which the unknown cannot be.")
        return found

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the prior (dotted), the scaled likelihood (dashed) and the posterior (solid)."""
        return plot_update(self, ax)

    def describe(self, mass: float = 0.95) -> str:
        """The printed summary, with intervals that hold `mass`."""

        def summary(distribution: Any) -> list[str]:
            return [] if distribution is None else [indent(distribution.describe(mass), " " * 14)]

        lines = [
            f"Prior         {self.prior_name}",
            *summary(self.belief.distribution if self.belief else self.prior),
            f"Data          {self.data}",
            f"Posterior     {self.posterior!r}",
            *summary(self.posterior),
        ]
        if self.log_evidence is not None:
            lines.append(f"Log evidence  {display.number(self.log_evidence, 6)}")
        return "\n".join([*lines, *map(note_text, self.notes)])

    def __repr__(self) -> str:
        return self.describe()


def distribution_of(value: Any) -> Any:
    """A distribution, from itself, its text or the update that led to it."""
    value = value.posterior if isinstance(value, Update) else value
    return parse_belief(value) if isinstance(value, str) else value


def note_text(note: str) -> str:
    """A note as a paragraph below a summary."""
    return "\n" + paragraph(f"Note: {label(note)}")
