"""What is learned from the training data, and the columns and groups that follow from it."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np

from tallies.arrays import Integers
from tallies.design.columns.basis import Basis
from tallies.design.columns.products import Coding, lay_out
from tallies.design.columns.variables import Source, code_factor
from tallies.design.grouping import Grouping
from tallies.formula.calls import Factor
from tallies.formula.parsing import Formulas, Varying
from tallies.formula.transforms import State
from tallies.tables.summaries import Levels, Moments
from tallies.terms.base import State as TermState
from tallies.terms.base import Term


def terms_of(model: Formulas) -> tuple[Term, ...]:
    """Those with a prior of their own, before they have learned anything."""
    return cast("tuple[Term, ...]", model.latent)


@dataclass(eq=False)
class Learned:
    """Summaries of the training data, filled in the order of these fields.

    Attributes:
        states: By the text of each transform.
        levels: By the text of each expression that is used as labels.
        cells: By grouping factor: the combinations of levels that occur.
        moments: By the text of each numeric variable: those of its columns.
        means: For each basis, the means of its columns that are off centre.
        terms: What each term with a prior of its own has learned.
    """

    states: dict[str, State] = field(default_factory=dict)
    levels: dict[str, Levels] = field(default_factory=dict)
    cells: dict[str, Integers] = field(default_factory=dict)
    moments: dict[str, list[Moments]] = field(default_factory=dict)
    means: list[list[float]] = field(default_factory=list)
    terms: list[TermState] = field(default_factory=list)

    def levels_of(self, model: Formulas, factor: Factor) -> Levels | None:
        """A factor's levels, or None if it is numeric."""
        levels = self.levels.get(factor.expression.text)
        if levels is None or factor.contrast:
            return levels
        return levels if levels.kind != "number" and model.may_be_labels(factor) else None

    def code(self, model: Formulas) -> tuple[dict[Factor, Coding], dict[str, Source]]:
        """Each factor's columns, and all the variables that they are made of."""
        codings, sources = {}, {}
        for factor in model.factors:
            codings[factor], variables = code_factor(factor, self.levels_of(model, factor))
            sources.update(variables)
        return codings, sources

    def bases(
        self, model: Formulas, codings: dict[Factor, Coding], sources: dict[str, Source]
    ) -> list[Basis]:
        """One for each linear predictor, then one for each group term."""
        moments = {name: source.moments(self.moments) for name, source in sources.items()}
        sums = [(terms, True) for terms in model.predictors.values()]
        sums += [(group.terms, group.correlated) for group in model.groups]
        return [
            Basis(
                lay_out(terms, tuple(codings.items()), centre=centre),
                sources,
                moments,
                self.states,
                centred=centre and () in terms,
            )
            for terms, centre in sums
        ]

    def grouping(self, group: Varying) -> Grouping:
        cells = self.cells.get(group.factor, np.empty((len(group.by), 0), np.intp))
        levels = [self.levels[factor.expression.text].labels for factor in group.by]
        return Grouping(group.by, levels, cells)
