"""The engine of means, effects and curves: averages over rows, under each of some settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product

from tallies.answers.estimates.contrasts import Cell
from tallies.answers.estimates.result import Estimates, by_level
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.marginal.averaging import Averages
from tallies.answers.marginal.population import Population
from tallies.answers.predict.extrapolation import far_outside
from tallies.answers.words import Words
from tallies.arrays import Floats


@dataclass(frozen=True, eq=False)
class Grid(Averages):
    """The averages as estimates: a cell for each stratum, setting and level, in that order."""

    words: Words

    def estimates(self, population: Population, name: str = "means") -> Estimates:
        """Every draw's averages, with a note on each number that is set far outside the data."""
        recipe = self.fit.design.recipe
        far = [
            [
                note
                for variable in setting.moves
                if recipe.settable[variable].kind == "numeric"
                for note in far_outside(recipe, setting.change(population.table), variable)
            ]
            for setting in self.settings
        ]
        found = self.labelled(self.over(population), population, name, far)
        return found.noted(*chain(*far))

    def labelled(
        self, means: Floats, population: Population, name: str, far: Sequence[object] = ()
    ) -> Estimates:
        """The estimates for an array from `over` or `exactly`."""
        means = means.swapaxes(1, 2)
        marked = list(zip(self.settings, far or [False] * len(self.settings), strict=True))
        cells = [
            Cell((*zip(population.by, stratum, strict=True), *setting.where), far=bool(is_far))
            for stratum, (setting, is_far) in product(population.strata, marked)
        ]
        speaker = Speaker(self.quantity.measure, self.words, self.scope.whom)
        return by_level(self.fit, self.quantity, means, name, cells, speaker)
