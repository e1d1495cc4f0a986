"""Means averaged over the observed rows, with one variable set to other values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallies.answers import row_sample
from tallies.answers.linear import in_own_groups, mean_over_new_groups
from tallies.answers.marginal import shifts
from tallies.answers.marginal.population import Population
from tallies.answers.marginal.scenarios import Setting
from tallies.answers.marginal.sums import Summed
from tallies.answers.observations import pool_for_sums
from tallies.answers.quantity import Quantity
from tallies.answers.scope import Scope
from tallies.arrays import Floats, spans
from tallies.design import Rows
from tallies.parallel.threads import one_blas_thread
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

ENCODED_ROWS = 2**17
BLOCK_CELLS, BLOCK_ROWS = 2**16, 2**11


@dataclass(frozen=True, eq=False)
class Averages:
    """Averages under each setting, as arrays (draw, setting, stratum, level).

    A quantity without levels has one.
    """

    fit: Fitted
    quantity: Quantity
    settings: Sequence[Setting]
    scope: Scope

    @one_blas_thread()
    def over(self, population: Population) -> Floats:
        """Every draw's averages; through the shortcut, where rows are many and it holds."""
        parameters, found = self.quantity.needed(self.fit.parameters), None
        many = len(population) >= 4 * row_sample.SAMPLE_ROWS * len(population.strata)
        if many and not self.scope.has_own and not parameters.terms:
            found = row_sample.corrected(
                parameters,
                lambda: self.exactly(parameters, self.sample(population, row_sample.SAMPLE_ROWS)),
                lambda chosen: self.exactly(parameters[chosen], population),
            )
        return self.exactly(parameters, population) if found is None else found

    def exactly(self, parameters: Parameters, population: Population) -> Floats:
        """The averages of these draws over every row."""
        levels = len(self.quantity.levels) or 1
        sums = np.zeros((len(parameters), len(self.settings), len(population.strata), levels))
        for chunk in spans(len(population), ENCODED_ROWS):
            self._add(sums, parameters, population[chunk])
        return sums / np.bincount(population.stratum, population.weights)[:, None]

    def _add(self, sums: Floats, parameters: Parameters, part: Population) -> None:
        strata, places = zip(*part.spans(), strict=True)

        def total(parameters: Parameters, rows: Rows) -> Floats:
            return np.stack([self._total(parameters, rows[span]) for span in places], axis=1)

        sums[:, :, list(strata)] += shifts.totals(
            total, parameters, lambda at: self._encode(self.settings[at], part), sums.shape[1]
        )

    def sample(self, population: Population, size: int) -> Population:
        """About `size` rows of each stratum, spread evenly by weight and by prediction."""
        if len(population) <= size * len(population.strata):
            return population
        one_draw = self.fit.parameters[:1]
        chunks = (population[chunk] for chunk in spans(len(population), ENCODED_ROWS))
        encoded = (self._encode(self.settings[0], chunk) for chunk in chunks)
        predicted = np.hstack([in_own_groups(one_draw, rows, 0).mean[0] for rows in encoded])
        picks, weights = [], []
        for _, span in population.spans():
            places, stood_for = row_sample.spread_evenly(
                predicted[span], population.weights[span], size
            )
            picks.append(span.start + places)
            weights.append(stood_for)
        return replace(population[np.hstack(picks)], weights=np.hstack(weights))

    def _encode(self, setting: Setting, population: Population) -> Rows:
        recipe = self.fit.design.recipe
        new = recipe.apply(setting.change(population.table), need_trials=self.quantity.needs_trials)
        return replace(self.scope.applied(recipe, new.rows), weights=population.weights)

    def _total(self, parameters: Parameters, rows: Rows) -> Floats:
        """The weighted sum of the rows' means, (draw, level)."""
        rows = pool_for_sums(rows)
        total: Floats = np.zeros(())
        for span in spans(len(rows), BLOCK_ROWS):
            block = rows[span]
            summed = Summed(self.quantity, block)
            with np.errstate(over="ignore"):
                sums = [
                    mean_over_new_groups(summed, parameters[draws], block)
                    for draws in spans(len(parameters), BLOCK_CELLS // len(block))
                ]
            total = total + np.vstack(sums)
        return total
