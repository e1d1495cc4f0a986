"""A fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from tallies.arrays import Floats, Seed
from tallies.design import Design
from tallies.families import Family
from tallies.regression import display, summary
from tallies.regression.parameters import Parameters

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A checked posterior, from `fit`; or draws from the prior, from `simulate_prior`.

    Attributes:
        family: The likelihood.
        design: The rows that were fitted, and how new rows are to be read.
        draws: An array (chain, draw) for each parameter, in the user's units.
        parameters: Joint draws of everything, group effects included, for predictions. They are
            every `thinning`-th of each chain's `draws`, chain after chain.
        thinning: 1, unless the group effects are too many to keep every draw of them.
        priors: The prior of each parameter, as text to read.
        given_priors: The priors that the user gave, as exact text.
        notes: What a reader must know, in plain sentences.
        method: How the draws were made, as a phrase.
        ess: The accuracy that was asked for.
        observations: The number of rows used, each counted as often as its weight says.
        prior_only: Whether the draws are from the prior.
    """

    family: Family
    design: Design
    draws: Mapping[str, Floats]
    parameters: Parameters
    thinning: int
    priors: Mapping[str, str]
    given_priors: Mapping[str, str]
    notes: tuple[str, ...]
    method: str
    ess: int
    observations: float
    prior_only: bool = False

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self.design.recipe.formula

    def summary(self, mass: float = 0.95) -> "pd.DataFrame":
        """Each parameter's `median`, `lower`, `upper`, `mean`, `sd`, `ess` and `rhat`.

        `lower` and `upper` bound the equal-tailed interval that holds `mass`. `mean` and `sd`
        are missing where a tail is too heavy to estimate them.
        """
        return summary.parameter_table(self.draws, mass)

    def group_effects(self, mass: float = 0.95) -> "pd.DataFrame":
        """Each group's departure from the typical one, with the columns of `summary`.

        The index is (`factor`, `group`, `term`), under the data's own labels.
        """
        return summary.group_table(self.design.recipe.groups, self.parameters, mass)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)
