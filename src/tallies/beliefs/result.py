"""What an update gives."""

from dataclasses import dataclass
from functools import cached_property
from textwrap import indent
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from tallies.beliefs.conflict import conflict_notes
from tallies.beliefs.functions import LogFunction
from tallies.beliefs.observations import Events, Successes, Tally
from tallies.beliefs.priors import Belief
from tallies.distributions import Dirichlet, DirichletMultinomial, checks, display
from tallies.errors import InputError
from tallies.text import label, paragraph

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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
                return DirichletMultinomial(size, self.posterior.alpha)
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

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the prior (dotted), the scaled likelihood (dashed) and the posterior (solid)."""
        from tallies.plots.updates import plot_update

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


def note_text(note: str) -> str:
    """A note as a paragraph below a summary."""
    return "\n" + paragraph(f"Note: {label(note)}")
