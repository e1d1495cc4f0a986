"""The plain record of a posterior, of which every answer is a function."""

from collections.abc import Mapping
from dataclasses import dataclass

from tallies.arrays import Floats, frozen
from tallies.design import Design
from tallies.families import Family
from tallies.regression.parameters import Parameters
from tallies.regression.priors.joint import TopPrior


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """The draws of a model, and what they were made from.

    Attributes:
        family: The likelihood.
        design: The rows that were fitted, and how new rows are to be read.
        draws: An array (chain, draw) for each parameter, in the user's units.
        parameters: Joint draws of everything, group effects included, for predictions. They are
            every `thinning`-th of each chain's `draws`, chain after chain.
        thinning: 1, unless the group effects are too many to keep every draw of them.
        priors: The prior of each parameter, as text to read.
        given_priors: The priors that the user gave, as exact text.
        top_prior: The prior of the coefficients and cutpoints, exactly, for refits and figures.
        notes: What a reader must know, in plain sentences.
        method: How the draws were made, as a phrase.
        ess: The accuracy that was asked for.
        observations: The number of rows used, each counted as often as its weight says.
        prior_only: Whether the draws are from the prior.
        seed: The `rng` that gives these draws again; None if it was a Generator, or is not known.
        nodes: The number of nodes on which each group effect was integrated out; 0 if it was not.
    """

    family: Family
    design: Design
    draws: Mapping[str, Floats]
    parameters: Parameters
    thinning: int
    priors: Mapping[str, str]
    given_priors: Mapping[str, str]
    top_prior: TopPrior
    notes: tuple[str, ...]
    method: str
    ess: int
    observations: float
    prior_only: bool = False
    seed: int | None = None
    nodes: int = 0

    def __post_init__(self) -> None:
        draws = {name: frozen(values) for name, values in self.draws.items()}
        object.__setattr__(self, "draws", frozendict(draws))
        for name in ("priors", "given_priors"):
            object.__setattr__(self, name, frozendict(getattr(self, name)))

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self.design.recipe.formula
