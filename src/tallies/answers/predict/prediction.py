"""What a fit expects of given rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.answers.estimates.result import Estimates
from tallies.answers.observations import pool, require_kept_groups
from tallies.answers.predict.extrapolation import far_outside
from tallies.answers.predict.predictands import Means, Outcomes, Source
from tallies.answers.predict.totals import Summation
from tallies.answers.presentation import Shown
from tallies.answers.quantity import Asked, quantity_for, words_for
from tallies.answers.scope import checked_groups
from tallies.arrays import Integers, Seed, frozen, generator
from tallies.design import Table
from tallies.distributions import checks
from tallies.errors import InputError, listing, unknown
from tallies.families.supports.labels import level_values
from tallies.parallel.threads import one_blas_thread
from tallies.regression.record import Fitted
from tallies.regression.summary import STATISTICS
from tallies.tables.inputs import MissingColumnError

KINDS = ("mean", "outcome")
MAX_DRAWN_CELLS = 10**9
PRINTED_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Shown):
    """Predictions for the rows of a table. They are computed when they are asked for.

    Attributes:
        quantity: What is predicted, in words.
        index: The input's index.
        levels: The levels of a rating, in order. Empty for other outcomes.
        notes: A sentence for each predictor that some row takes far outside the data.
    """

    quantity: str
    index: pd.Index
    levels: tuple[str, ...]
    notes: tuple[str, ...]
    _source: Source
    _position: Integers  # each input row's place among the source's rows; -1 if incomplete
    _data: Any

    @cached_property
    @one_blas_thread()
    def draws(self) -> NDArray[Any]:
        """An array (draw, row), or (draw, row, level) where each level has a value.

        Simulated ratings are the levels themselves, as numbers or as text. A row that lacks a
        predictor has missing values.
        """
        source = self._source
        count = len(source.fit.parameters)
        if (cells := count * len(self.index) * int(np.prod(source.level_axis))) > MAX_DRAWN_CELLS:
            raise InputError(
                f"These draws would be {cells:,} numbers; the limit is {MAX_DRAWN_CELLS:,}. Use "
                ".summary(), which needs little memory, or predict fewer rows at a time."
            )
        draws = np.empty((count, len(source.rows), *source.level_axis))
        for span, block in source.blocks(source.rows):
            draws[:, span] = block
        return frozen(self._as_outcomes(self._by_input(draws)))

    @one_blas_thread()
    def summary(self, mass: float = 0.95) -> pd.DataFrame:
        """Each row's `median`, `lower`, `upper`, `mean` and `sd`, under the input's index.

        `lower` and `upper` bound the equal-tailed interval that holds `mass`. For the
        probabilities of ratings each statistic has a column per level, so that
        `summary()["median"]` is a table of rows by levels. Simulated ratings that are text have
        no `mean` or `sd`. Simulated labels with no order have only the `mode`, and its
        `probability`.
        """
        source, has_order = self._source, self._source.fit.family.support.ordered
        if isinstance(source, Outcomes) and self.levels and not (has_order or source.level_axis):
            mode, share = self._by_input(source.likeliest())
            return pd.DataFrame({"mode": self._as_outcomes(mode), "probability": share}, self.index)
        values = self._by_input(self._source.summarise(checks.mass(mass)))
        if self._source.level_axis:
            names = [STATISTICS, level_values(self.levels)]
            columns = pd.MultiIndex.from_product(names, names=[None, "level"])
            return pd.DataFrame(np.hstack(list(values)), self.index, columns)
        table = {name: self._as_outcomes(values[at]) for at, name in enumerate(STATISTICS[:3])}
        if table["median"].dtype == object:
            ordered = pd.CategoricalDtype(self.levels, ordered=True)
            return pd.DataFrame(table, self.index).astype(ordered)
        return pd.DataFrame(table | {"mean": values[3], "sd": values[4]}, self.index)

    @one_blas_thread()
    def total(self, by: Any = None, weights: Any = None) -> Estimates:
        """The sum over the rows, draw by draw. Its interval is not the sum of the rows' intervals.

        Args:
            by: One or more columns of the table, within whose values to add up apart; or an array
                with a label for each row. Where no column has the name, "year", "quarter",
                "month", "week" and "day" are those of the model's dates.
            weights: A column, or a number for each row, by which to multiply it first.
        """
        return self._summation.estimates(by, weights, average=False)

    @one_blas_thread()
    def average(self, by: Any = None, weights: Any = None) -> Estimates:
        """The mean over the rows, like `total`. Population sizes as `weights` poststratify."""
        return self._summation.estimates(by, weights, average=True)

    @property
    def _summation(self) -> Summation:
        return Summation(self._source, self._position, self._data, self.index, self.notes)

    def _by_input(self, values: NDArray[Any]) -> NDArray[Any]:
        """The second axis, from the source's rows to the input's."""
        if np.array_equal(self._position, np.arange(values.shape[1])):
            return values
        if not values.shape[1]:
            return np.full((len(values), len(self._position), *values.shape[2:]), np.nan)
        spread = values.take(self._position, axis=1)
        spread[:, self._position < 0] = np.nan
        return spread

    def _as_outcomes(self, values: NDArray[Any]) -> NDArray[Any]:
        """Simulated values as whole numbers or as the user's levels; means as they are."""
        if isinstance(self._source, Means):
            return values
        complete = (self._position >= 0).all()
        if not self.levels or self._source.level_axis:
            fits = complete and (values < 2**63).all()
            return self._source.fit.family.support.as_numbers(values) if fits else values
        choices = level_values(self.levels)
        if not complete:
            choices = np.append(choices, np.nan)
        return choices[np.nan_to_num(values, nan=-1).astype(np.intp)]

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        source, position = self._source.narrowed(self._position[:PRINTED_ROWS])
        head = replace(self, index=self.index[:PRINTED_ROWS], _source=source, _position=position)
        table, hidden = head.summary(), len(self.index) - PRINTED_ROWS
        notes = [f"{hidden:,} more rows are in .summary()."] if hidden > 0 else []
        notes += self.notes
        if source.level_axis:
            heading = f"Predictions of the {self.quantity}: means (.summary() has the intervals)"
            return heading, table["mean"], notes
        if "mode" in table:
            return f"The likeliest {self.quantity}", table, notes
        return f"Predictions of the {self.quantity}, with 95% equal-tailed intervals", table, notes


def predict(
    fit: Fitted, data: Any, kind: str, groups: str, rng: Seed, asked: Asked | None = None
) -> Prediction:
    """See `Fit.predict`."""
    needed, chosen = needed_columns(fit, kind, groups, asked), quantity_for(fit, asked)
    recipe = fit.design.recipe
    if data is None and fit.design.table.weights is not None:
        raise InputError(
            "This fit merged the rows of a large Dask frame, and did not keep them. Give the rows "
            "to predict for, such as one partition."
        )
    table = fit.design.table if data is None else _read(fit, data, needed)
    for name, variable in recipe.variables.items():
        if variable.kind == "group" and name not in needed:  # any label will do
            table = table.replace(name, variable.levels[0])
    new = recipe.apply(
        table, need_trials=kind == "outcome" or chosen.needs_trials, lenient=data is None
    )
    if groups == "own":
        require_kept_groups(fit, new.rows)
    seed = int(generator(rng).integers(2**63))
    position = np.full(len(new.index), -1)
    source: Source
    if kind == "mean":
        rows, position[new.kept] = pool(new.rows)
        source = Means(fit, rows, groups, seed, chosen)
        quantity = chosen.measure.noun(words_for(fit))
    else:
        position[new.kept] = np.arange(len(new.kept))
        source = Outcomes(fit, new.rows, groups, seed, chosen)
        drawn = "count of each" if recipe.support.has_vectors else "value of"
        quantity = f"{drawn} {recipe.outcome_name}"
    notes = () if data is None else tuple(far_outside(recipe, table.take(new.kept)))
    # Totals read further columns later. pandas copies a shared column when it is written to.
    kept = data.copy(deep=False) if isinstance(data, pd.DataFrame) else data
    kept = fit.design.table if data is None else dict(data) if isinstance(data, dict) else kept
    return Prediction(quantity, new.index, chosen.levels, notes, source, position, kept)


def _read(fit: Fitted, data: Any, needed: list[str]) -> Table:
    try:
        return Table.read(data, needed)
    except MissingColumnError as error:
        variable = fit.design.recipe.variables.get(error.name)
        is_group = variable is not None and variable.kind == "group"
        hint = ' To predict without groups, give groups="typical" or "population".' * is_group
        raise InputError(
            f"The new rows have no column {error.name!r}. This prediction needs "
            f"{listing(needed)}, and they have {listing(error.present) or 'none'}.{hint}"
        ) from None


def needed_columns(
    fit: Fitted, kind: str = "mean", groups: str = "own", asked: Asked | None = None
) -> list[str]:
    """The columns that `predict` reads from new data."""
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    checked_groups(groups)
    if kind == "outcome" and asked and not asked.is_plain:
        raise InputError(
            'kind="outcome" simulates the outcome itself. Leave out quantity, at_least and scores.'
        )
    recipe = fit.design.recipe
    names = [
        name
        for name, variable in recipe.variables.items()
        if variable.kind != "group" or groups == "own"
    ]
    trials = (
        recipe.model.trials if kind == "outcome" or quantity_for(fit, asked).needs_trials else None
    )
    return list(dict.fromkeys([*names, *(trials.names if trials else ())]))
