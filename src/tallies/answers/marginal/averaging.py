"""Means averaged over the observed rows, with one variable set to other values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallies.answers.expansion import flatten, of_the_mean
from tallies.answers.linear import in_own_groups, mean_over_new_groups
from tallies.answers.marginal.population import Population
from tallies.answers.marginal.scenarios import Scenario
from tallies.answers.observations import pool
from tallies.answers.scope import Scope
from tallies.arrays import Floats, spans
from tallies.design import Rows
from tallies.parallel.threads import one_blas_thread
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

ENCODED_ROWS = 2**17
BLOCK_CELLS, BLOCK_ROWS = 2**15, 2**11
SAMPLE_ROWS = 500
# The error allowed in a corrected draw, in posterior sds; the draws' own is about 0.02.
TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Averages:
    """Averages under each scenario, as arrays (draw, scenario, stratum, level).

    Outcomes that are not ratings have one level.
    """

    fit: Fitted
    scenarios: Sequence[Scenario]
    scope: Scope

    @one_blas_thread()
    def over(self, population: Population) -> Floats:
        """Every draw's averages.

        Many rows are first stood in for by a sample. Where the posterior is narrow, the sample's
        error is a linear function of the parameters, which a few exact draws pin down and others
        verify. If they do not, every draw is computed exactly; so it is with the rows' own group
        effects, which are too many parameters.
        """
        parameters = of_the_mean(self.fit.parameters, self.fit.family)
        factors = [each.reshape(len(each), -1) for each in parameters.factors]
        flat = np.hstack([flatten(parameters), *factors])
        probes = 2 * flat.shape[1] + 20
        sampled = SAMPLE_ROWS * len(population.strata)
        few = len(population) < 4 * sampled or 4 * probes > len(parameters)
        if few or self.scope.has_own:
            return self.exactly(parameters, population)

        rough = self.exactly(parameters, self.sample(population, SAMPLE_ROWS))
        basis, _ = np.linalg.qr(np.c_[np.ones(len(flat)), flat[:, flat.std(axis=0) > 0]])
        by_distance = np.argsort(np.square(basis).sum(axis=1))
        chosen = by_distance[np.linspace(0, len(flat) - 1, probes).astype(int)]
        exact = self.exactly(parameters[chosen], population)
        if np.isfinite(exact).all() and np.isfinite(rough).all():
            errors = (exact - rough[chosen]).reshape(probes, -1)
            correction = basis @ np.linalg.lstsq(basis[chosen], errors)[0]
            corrected = rough + correction.reshape(rough.shape)
            left = _with_changes(exact - corrected[chosen]).std(axis=0, ddof=basis.shape[1])
            if (left <= TOLERANCE * _with_changes(corrected).std(axis=0)).all():
                return corrected
        return self.exactly(parameters, population)

    def exactly(self, parameters: Parameters, population: Population) -> Floats:
        """The averages of these draws over every row."""
        levels = 1 if parameters.cutpoints is None else parameters.cutpoints.shape[1] + 1
        sums = np.zeros((len(parameters), len(self.scenarios), len(population.strata), levels))
        for chunk in spans(len(population), ENCODED_ROWS):
            part = population[chunk]
            for at, scenario in enumerate(self.scenarios):
                rows = self._encode(scenario, part)
                for stratum, span in part.spans():
                    sums[:, at, stratum] += self._total(parameters, rows[span])
        return sums / np.bincount(population.stratum, population.weights)[:, None]

    def sample(self, population: Population, size: int) -> Population:
        """About `size` rows of each stratum, spread evenly by weight and by prediction."""
        if len(population) <= size * len(population.strata):
            return population
        one_draw = self.fit.parameters[:1]
        chunks = (population[chunk] for chunk in spans(len(population), ENCODED_ROWS))
        encoded = (self._encode(self.scenarios[0], chunk) for chunk in chunks)
        predicted = np.hstack([in_own_groups(one_draw, rows, 0).mean[0] for rows in encoded])
        picks, weights = [], []
        for _, span in population.spans():
            order = span.start + np.argsort(predicted[span])
            cumulative = np.cumsum(population.weights[order])
            marks = (np.arange(size) + 0.5) / size * cumulative[-1]
            places, counts = np.unique(np.searchsorted(cumulative, marks), return_counts=True)
            picks.append(order[places])
            weights.append(counts.astype(float))
        return replace(population[np.hstack(picks)], weights=np.hstack(weights))

    def _encode(self, scenario: Scenario, population: Population) -> Rows:
        recipe = self.fit.design.recipe
        rows = self.scope.applied(recipe, recipe.apply(scenario(population.table)).rows)
        return replace(rows, weights=population.weights)

    def _total(self, parameters: Parameters, rows: Rows) -> Floats:
        """The weighted sum of the rows' means, (draw, level)."""
        rows, _ = pool(rows)
        total: Floats = np.zeros(())
        for span in spans(len(rows), BLOCK_ROWS):
            block = rows[span]
            with np.errstate(over="ignore"):
                means = (
                    mean_over_new_groups(self.fit.family, parameters[draws], block)
                    for draws in spans(len(parameters), BLOCK_CELLS // len(block))
                )
                total = total + np.vstack([block.weights @ np.atleast_3d(mean) for mean in means])
        return total


def _with_changes(averages: Floats) -> Floats:
    """The first scenario's averages, then each other's difference from it."""
    return np.hstack([averages[:, :1], averages[:, 1:] - averages[:, :1]])
