"""Sums and averages over predicted rows, draw by draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from tallies.answers import row_sample
from tallies.answers.estimates.contrasts import MAX_CELLS, Cell
from tallies.answers.estimates.result import Estimates, by_level
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.observations import strata_of
from tallies.answers.ordering import in_natural_order
from tallies.answers.predict.periods import PERIODS, cut_short, period_column, time_of
from tallies.answers.predict.predictands import Means, Source
from tallies.answers.presentation import names_in
from tallies.answers.quantity import words_for
from tallies.answers.scope import scope_of
from tallies.arrays import Floats, Integers
from tallies.design import Table
from tallies.errors import InputError
from tallies.families.supports.labels import level_values
from tallies.tables.column import Column
from tallies.tables.inputs import MissingColumnError, column_names
from tallies.tables.times import holds_numbers
from tallies.text import plural

FEW_PARTS = 8  # for so few, the weights are held as a dense matrix
EXACT_CELLS = 2**24  # up to so many draws × distinct rows, every one of them is computed


@dataclass(frozen=True, eq=False)
class Summation:
    """The rows of a prediction.

    Attributes:
        position: Each input row's place among the source's rows; -1 if it has no prediction.
        data: The input, for columns that the model does not use.
    """

    source: Source
    position: Integers
    data: Any
    index: pd.Index
    notes: tuple[str, ...]

    def estimates(self, by: Any, weights: Any, average: bool) -> Estimates:
        """See `Prediction.total`."""
        source, (names, table, partial) = self.source, self._labels(by)
        fit, column = source.fit, source.fit.design.recipe.weights_name
        own = column and self.data is fit.design.table and isinstance(source, Means)
        if weights is None and own:
            weights = np.nan_to_num(fit.design.recipe.weights_of(self.data))
        weight, unlabelled = self._weights(weights), table.incomplete()
        used = np.flatnonzero((self.position >= 0) & ~unlabelled)
        if not len(used):
            raise InputError("No row has a prediction, so there is nothing to add up.")
        columns = {name: _coded(table.columns[name].take(used)) for name in names}
        part, strata = strata_of(columns, len(used), MAX_CELLS)
        cells = [Cell(tuple(zip(names, each, strict=True))) for each in strata]
        weight = weight[used]
        if average:
            sizes = np.bincount(part, weight)
            if not sizes.all():
                empty = ", ".join(map(str, cells[sizes.argmin()].key)) or "all rows"
                raise InputError(f"The weights of {empty} add up to 0, so there is no average.")
            weight = weight / sizes[part]
        matrix = csc_array((weight, (part, self.position[used])), (len(cells), len(source.rows)))

        quantity = source.summed_quantity
        # Where each row has one label, the average of a level's count is its share.
        if average and quantity.levels and not fit.family.support.has_vectors:
            quantity = source.quantity
        total = "sum over rows of the {}" if quantity.measure.bounded else "total {}"
        around = "average {}" if average else total
        measure = quantity.measure.within(around, quantity.measure.bounded and average)
        whom = "" if source.groups == "own" else scope_of(fit.design.recipe, source.groups).whom
        speaker = Speaker(measure, words_for(fit, *names), whom, averaged=False)
        name = "average" if average else "total"
        found = by_level(fit, quantity, self._sums(matrix), name, cells, speaker, lead=average)
        notes = [*self.notes, *partial * (not average)]
        if lacking := int((self.position < 0).sum()):
            notes.append(f"The {name} leaves out {plural(lacking, 'row')} with no prediction.")
        if lacking := int((unlabelled & (self.position >= 0)).sum()):
            notes.append(f"The {name} leaves out {plural(lacking, 'row')} with no value for by.")
        if weights is None and column:
            notes.append(f"Each row counts once. For the fit's own, give weights={column!r}.")
        return found.noted(*notes)

    def _labels(self, by: Any) -> tuple[list[str], Table, list[str]]:
        """The columns that `by` names, or itself if it has a label for each row; and notes."""
        if getattr(by, "shape", None) != (len(self.index),):
            return names_in(by), *self._with_periods(names_in(by))
        name = str(getattr(by, "name", None) or "by")
        return [name], self._given("by", name, by), []

    def _with_periods(self, names: Sequence[str]) -> tuple[Table, list[str]]:
        """A name such as "month" that is no column stands for that period of the model's dates."""
        present = self.data.names if isinstance(self.data, Table) else column_names(self.data)
        periods = [name for name in names if name in PERIODS and name not in present]
        time = time_of(self.source.fit)
        if not periods or time is None or holds_numbers(times := self._columns([time]), time):
            return self._columns(names), []
        table = self._columns([name for name in names if name not in periods])
        made = {name: period_column(name, times, time) for name in periods}
        partial = [note for name in periods for note in cut_short(name, times, time)]
        return replace(table, columns={**table.columns, **made}), partial

    def _given(self, argument: str, name: str, values: Any) -> Table:
        if isinstance(values, pd.Series) and not values.index.equals(self.index):
            raise InputError(f"{argument} has another index than the rows. Give its .to_numpy().")
        return Table({}, self.index).replace(name, values)

    def _columns(self, names: Sequence[str]) -> Table:
        if not names:
            return Table({}, self.index)
        try:
            return Table.read(self.data, names)
        except MissingColumnError as error:
            hint = " A fit keeps only the columns that it uses: give predict the whole table."
            raise InputError(f"{error}{hint * isinstance(self.data, Table)}") from None

    def _weights(self, weights: Any) -> Floats:
        if weights is None:
            return np.ones(len(self.index))
        if isinstance(weights, str):
            name, table = weights, self._columns([weights])
        else:
            name, table = "weights", self._given("weights", "weights", weights)
        values = table.numbers(name)
        table.refuse(
            ~(np.isfinite(values) & (values >= 0)) & (self.position >= 0),
            lambda row: f"{name!r} is {values[row]:g}",
            "a weight must be a number that is 0 or more",
        )
        return values

    def _sums(self, matrix: Any) -> Floats:
        """(draw, part, level). Very many means of no particular groups take the shortcut."""
        source = self.source
        parameters, rows = source.fit.parameters, source.rows
        many = len(rows) >= 4 * row_sample.SAMPLE_ROWS * matrix.shape[0]
        general = isinstance(source, Means) and (source.groups != "own" or not parameters.effects)
        if rows.terms or not (many and general and len(rows) * len(parameters) > EXACT_CELLS):
            return _exactly(source, matrix)

        def exact(chosen: Integers) -> Floats:
            fit = replace(source.fit, parameters=parameters[chosen])
            return _exactly(replace(source, fit=fit), matrix)

        def rough() -> Floats:
            predicted, by_part = source.on_link(), matrix.tocsr()
            parts = []
            for at in range(matrix.shape[0]):
                one = by_part[[at]]
                picks, weights = row_sample.spread_evenly(predicted[one.indices], one.data)
                sample = replace(source, rows=rows[one.indices[picks]])
                parts.append(_exactly(sample, csc_array(weights[None])))
            return np.hstack(parts)

        found = row_sample.corrected(source.quantity.needed(parameters), rough, exact)
        return _exactly(source, matrix) if found is None else found


def _exactly(source: Source, matrix: Any) -> Floats:
    count, levels = len(source.fit.parameters), len(source.summed_quantity.levels) or 1
    sums = np.zeros((levels, matrix.shape[0], count))
    dense = matrix.toarray() if matrix.shape[0] <= FEW_PARTS else None
    for span, draws in source.blocks(source.rows):
        parts, weights = (
            (slice(None), dense[:, span]) if dense is not None else _block(matrix, span)
        )
        sums[:, parts] += weights @ np.atleast_3d(source.summable(draws)).T
    return sums.T


def _block(matrix: Any, span: slice) -> tuple[Any, Floats]:
    """The parts that these rows count in, and their weights there."""
    start, stop = matrix.indptr[[span.start, span.stop]]
    parts, place = np.unique(matrix.indices[start:stop], return_inverse=True)
    lengths = np.diff(matrix.indptr[span.start : span.stop + 1])
    weights = np.zeros((len(parts), len(lengths)))
    weights[place, np.arange(len(lengths)).repeat(lengths)] = matrix.data[start:stop]
    return parts, weights


def _coded(column: Column) -> tuple[Integers, Sequence[Any]]:
    """Each row's position among the column's values, and those in their order."""
    codes, labels = column.coded
    if column.kind == "text" and (ordered := in_natural_order(labels)):
        return np.array([ordered.index(each) for each in labels])[codes], ordered
    return codes, level_values(labels).tolist() if column.kind == "number" else labels
