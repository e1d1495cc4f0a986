"""The two things that can be predicted for checked rows, a block of rows at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, logit, ndtri

from tallies.answers import linear
from tallies.answers.expansion import Expanded, expansion_points
from tallies.answers.quantity import Quantity
from tallies.answers.words import Measure
from tallies.arrays import BLOCK_CELLS, Booleans, Floats, Integers, quantile_levels, spans
from tallies.design import Rows
from tallies.families import Linear
from tallies.families.supports.labels import level_values
from tallies.parallel.threads import quiet_map
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted
from tallies.regression.summary import STATISTICS, describe

SHARING_ROWS = 8  # share the work that each draw takes for its levels alone
THREADED_BLOCKS = 8  # fewer are done before threads would pay


@dataclass(frozen=True, eq=False)
class Source(ABC):
    """Draws for `rows`. The same seed gives the same draws, however often they are asked for."""

    fit: Fitted
    rows: Rows
    groups: str
    seed: int
    quantity: Quantity

    @property
    def level_axis(self) -> tuple[int, ...]:
        """The shape of one draw for one row."""
        return ()

    @property
    def summed_quantity(self) -> Quantity:
        """What `summable` measures."""
        return self.quantity

    def summable(self, draws: Floats) -> Floats:
        """A block of draws as numbers to add up, (draw, row) or (draw, row, level)."""
        return draws

    def on_link(self) -> Floats:
        """Each row's linear predictor, in one draw."""
        return self._linear(self.fit.parameters[:1], self.rows).mean[0]

    @abstractmethod
    def narrowed(self, position: Integers) -> tuple[Source, Integers]:
        """A smaller source with the same draws at these positions, and the positions in it."""

    @abstractmethod
    def _draw(self, rows: Rows, block: int) -> Floats: ...

    @property
    def _block_size(self) -> int:
        return max(BLOCK_CELLS // len(self.fit.parameters), 1)

    def blocks(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        for block, span in enumerate(spans(len(rows), self._block_size)):
            with np.errstate(over="ignore"):
                draws = self._draw(rows[span], block)
            yield span, draws

    def summarise(self, mass: float) -> Floats:
        """The `STATISTICS` of each row's draws, (statistic, row) or (statistic, row, level)."""
        return self._summarise_draws(self.rows, mass)

    def _summarise_draws(self, rows: Rows, mass: float) -> Floats:
        result = np.empty((len(STATISTICS), len(rows), *(self.level_axis or [1])))

        def fill(block: int, span: slice) -> None:
            by_level = np.atleast_3d(self._draw(rows[span], block)).T
            for levels in spans(len(by_level), BLOCK_CELLS // by_level[0].size):
                described = self._describe(by_level[levels], mass)
                result[:, span, levels] = [described[name].T for name in STATISTICS]

        parts = list(spans(len(rows), self._block_size))
        for blocks in (range(len(parts))[:1], range(1, len(parts))):  # the first fills any caches
            list(quiet_map(fill, blocks, [parts[at] for at in blocks], fewest=THREADED_BLOCKS))
        return result if self.level_axis else result[..., 0]

    def _describe(self, draws: Floats, mass: float) -> dict[str, Floats]:
        return describe(draws, mass, bounded=self.quantity.measure.bounded)

    def _linear(self, parameters: Parameters, rows: Rows) -> Linear:
        if self.groups == "own":
            return linear.in_own_groups(parameters, rows, self.seed)
        return linear.typical(parameters, rows, self.seed)


class Means(Source):
    """The family's mean, or another quantity."""

    @property
    def level_axis(self) -> tuple[int, ...]:
        return (len(self.quantity.levels),) if self.quantity.levels else ()

    @property
    def _block_size(self) -> int:
        size = super()._block_size
        return max(size // max(self.level_axis, default=1), min(size, SHARING_ROWS))

    def narrowed(self, position: Integers) -> tuple[Source, Integers]:
        complete = position >= 0
        source = replace(self, rows=self.rows[position[complete]])
        return source, np.where(complete, complete.cumsum() - 1, -1)

    def _draw(self, rows: Rows, block: int) -> Floats:
        if self.groups == "population" and rows.groups:
            return linear.population_mean(
                self.quantity.on(rows), self.fit.parameters, rows, self.seed
            )
        return self.quantity.on(rows).mean(self._linear(self.fit.parameters, rows))

    def summarise(self, mass: float) -> Floats:
        result = np.empty((len(STATISTICS), len(self.rows), *self.level_axis))
        rest = np.flatnonzero(~self._summarise_narrow(result, mass))
        result[:, rest] = self._summarise_draws(self.rows[rest], mass)
        return result

    def _summarise_narrow(self, result: Floats, mass: float) -> Booleans:
        """Fill in, and mark, the rows whose mean is normal on the log or log odds scale."""
        done = np.zeros(len(self.rows), bool)
        quantity, measure = self.quantity, self.quantity.measure
        points = expansion_points(quantity.needed(self.fit.parameters), len(self.rows))
        if points is None or not measure.has_zero:
            return done
        link, inverse = (logit, expit) if measure.bounded else (np.log, np.exp)
        nodes, weights = hermegauss(3)
        weights /= weights.sum()
        scores = np.r_[ndtri(quantile_levels(mass)), nodes]
        for span in spans(len(self.rows), BLOCK_CELLS // len(points)):
            with np.errstate(all="ignore"):  # a mean that rounds to 0 or 1 is left to the draws
                rows = self.rows[span]
                means = quantity.on(rows).mean(self._linear(points, rows))
                moments = Expanded.of(link(means))
                values = inverse(moments.mean + np.multiply.outer(scores, moments.sd))
                mean = np.tensordot(weights, values[3:], 1)
                sd = np.sqrt(np.tensordot(weights, (values[3:] - mean) ** 2, 1))
            result[:, span] = [*values[:3], mean, sd]
            done[span] = moments.narrow.reshape(len(mean), -1).all(axis=1)
        return done


class Outcomes(Source):
    """Simulated outcomes; ratings are positions from 0 among the levels."""

    @property
    def level_axis(self) -> tuple[int, ...]:
        return (len(self.quantity.levels),) if self.fit.family.support.has_vectors else ()

    def likeliest(self) -> Floats:
        """Each row's most frequent level, and its share of the draws, (2, row)."""
        found = np.empty((2, len(self.rows)))
        for span, draws in self.blocks(self.rows):
            shares = np.array(
                [(draws == at).mean(axis=0) for at in range(len(self.quantity.levels))]
            )
            found[:, span] = shares.argmax(axis=0), shares.max(axis=0)
        return found

    @property
    def summed_quantity(self) -> Quantity:
        """The outcome; or, for levels that are no numbers, how many rows have each."""
        recipe = self.fit.design.recipe
        levels = recipe.levels or ()
        if levels and (level_values(levels).dtype == object or not recipe.support.ordered):
            counted = Measure("count of each level of {}", recipe.outcome_name)
            return replace(self.quantity, measure=counted)
        return Quantity(self.fit.family, Measure("of {}", recipe.outcome_name))

    def summable(self, draws: Floats) -> Floats:
        support, levels = self.fit.design.recipe.support, len(self.summed_quantity.levels)
        return support.observed_mean(draws, np.ones(1), levels) if levels else support.decode(draws)

    def narrowed(self, position: Integers) -> tuple[Source, Integers]:
        blocks = position.max(initial=-1) // self._block_size + 1
        return replace(self, rows=self.rows[: blocks * self._block_size]), position

    def _draw(self, rows: Rows, block: int) -> Floats:
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(block,)))
        if self.groups == "population" and rows.groups:
            predictors = linear.in_random_groups(self.fit.parameters, rows, rng, self.seed)
        else:
            predictors = self._linear(self.fit.parameters, rows)
        return self.fit.family.simulate(predictors, rows.trials, rng)

    def _describe(self, draws: Floats, mass: float) -> dict[str, Floats]:
        """Quantiles that are themselves possible outcomes; for ratings, moments of the levels."""
        draws = np.ascontiguousarray(draws)
        draws.sort(axis=-1)
        shares = zip(STATISTICS, quantile_levels(mass), strict=False)
        last = draws.shape[-1] - 1
        described = {name: draws[..., round(share * last)] for name, share in shares}
        values = draws
        if (levels := self.fit.design.recipe.levels) and not self.level_axis:
            numbers = level_values(levels)
            scale = np.full(len(levels), np.nan) if numbers.dtype == object else numbers
            values = scale[draws.astype(np.intp)]
        return described | {"mean": values.mean(axis=-1), "sd": values.std(axis=-1, ddof=1)}
