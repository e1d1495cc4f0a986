"""The recipe that turns any table into a model's rows, as it did the training data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Floats, Integers, without_rounding_error
from tallies.design.columns.basis import Basis
from tallies.design.description import Variable, describe_variable
from tallies.design.grouping import Grouping
from tallies.design.matrices import dense
from tallies.design.rows import Columns, GroupTerm, Rows
from tallies.design.state import Learned, terms_of
from tallies.errors import InputError
from tallies.families import Observed
from tallies.families.supports import Support
from tallies.formula import limits
from tallies.formula.dates import Calendar
from tallies.formula.parsing import Formulas
from tallies.tables.sample import Sample, ones
from tallies.tables.table import RowError, Table
from tallies.terms.base import Term
from tallies.terms.matrices import TermRows


@dataclass(frozen=True, eq=False)
class NewRows:
    """The complete rows of a table, unmerged.

    Attributes:
        kept: Their positions in the table.
        index: The index of the whole table.
    """

    rows: Rows
    kept: Integers
    index: pd.Index


@dataclass(frozen=True, eq=False)
class Recipe:
    """Everything that the formulas learned from the training data.

    Attributes:
        columns: The coefficients of each linear predictor.
        groups: The group terms.
        notes: What a reader should know about the levels.
        terms: The other terms with a prior of their own, such as curves and series.
    """

    columns: Mapping[str, Columns]
    groups: tuple[GroupTerm, ...]
    notes: tuple[str, ...]
    model: Formulas = field(repr=False)
    support: Support = field(repr=False)
    learned: Learned = field(repr=False)
    bases: Sequence[Basis] = field(repr=False)
    groupings: Mapping[str, Grouping] = field(repr=False)
    terms: tuple[Term, ...] = ()

    @classmethod
    def assemble(
        cls,
        model: Formulas,
        support: Support,
        learned: Learned,
        bases: Sequence[Basis],
        notes: tuple[str, ...],
    ) -> Recipe:
        bases = [replace(x, means=means) for x, means in zip(bases, learned.means, strict=True)]
        columns = [Columns(tuple(each.columns), each.to_user(), each.levels()) for each in bases]
        predictors = _by_predictor(model, support, columns)
        _check_width(predictors)
        prefixes = {each.name: each.prefix for each in model.further}
        groupings = {group.factor: learned.grouping(group) for group in model.groups}
        groups = tuple(
            GroupTerm(
                group.factor,
                groupings[group.factor].labels,
                Columns(
                    tuple(prefixes.get(group.predictor, own) + name for name in whole.names[part]),
                    whole.to_user[part, part],
                    whole.levels if group.correlated else (),
                ),
                loadings,
            )
            for group, whole in zip(model.groups, columns[len(model.predictors) :], strict=True)
            for own, loadings in support.loadings(group.predictor).items()
            for part in _split(len(whole.names), group.correlated)
        )
        _check_size(groups)
        pairs = zip(terms_of(model), learned.terms, strict=True)
        terms = tuple(
            term.knowing(state, learned.states).entering(prefix, loadings)
            for term, state in pairs
            for prefix, loadings in support.loadings(term.predictor).items()
        )
        return cls(predictors, groups, notes, model, support, learned, bases, groupings, terms)

    @property
    def formula(self) -> str:
        return self.model.formula

    @property
    def outcome_name(self) -> str:
        return self.support.title(self.model)

    @property
    def weights_name(self) -> str | None:
        return self.model.weights.title if self.model.weights else None

    @property
    def levels(self) -> tuple[str, ...] | None:
        """The labels of the mean's last axis, if it has one."""
        return self.support.levels if self.support.has_levels else None

    @cached_property
    def offset_names(self) -> tuple[str, ...]:
        """The columns that only the offset and the bounds of `trunc()` read."""
        others = {name for each in self.model.variables for name in each.names}
        return tuple(name for name in self.model.inputs if name not in others)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Each column that is used as a predictor, an offset or a group."""
        return {
            name: describe_variable(name, self.model, self.learned, self.terms)
            for name in self.model.inputs
        }

    @cached_property
    def calendars(self) -> dict[str, Calendar]:
        """The factors that are labels of a date, such as weekday(day), by their text."""
        expressions = (factor.expression for factor in self.model.factors)
        return {each.text: each for each in expressions if isinstance(each, Calendar)}

    @cached_property
    def settable(self) -> dict[str, Variable]:
        """What means and effects can set: the `variables` and the `calendars`."""
        levels = {text: self.learned.levels[text].observed().labels for text in self.calendars}
        return self.variables | {text: Variable("categorical", levels[text]) for text in levels}

    def apply(self, data: Any, *, need_trials: bool = False, lenient: bool = False) -> NewRows:
        """Turn new data into rows. They need no outcome and no weights.

        Args:
            data: A `Table`, or any table that `fit` takes.
            need_trials: Whether to read the trials; otherwise they are ones.
            lenient: Whether to skip rows with values that cannot be used, such as an unseen
                level, as rows with missing values always are.
        """
        trials = self.model.trials if need_trials else None
        names = dict.fromkeys([*self.model.inputs, *(trials.names if trials else ())])
        if isinstance(data, Table):
            names |= dict.fromkeys(self.calendars.keys() & data.names)
        whole = Table.read(data, names)
        kept = np.flatnonzero(~whole.incomplete())
        while True:
            table = whole if len(kept) == len(whole) else whole.take(kept)
            size = len(table)
            try:
                counts = self.support.trials(self.model, table) if trials else ones(size)
                rows = self._rows(table, np.zeros(size), counts, ones(size))
            except RowError as error:
                if not lenient:
                    raise
                kept = kept[~error.rows]
            else:
                return NewRows(rows, kept, whole.index)

    def rows_of(self, sample: Sample) -> Rows:
        """The rows of the training data, or of a part of them."""
        model, support, table = self.model, self.support, sample.table
        trials = support.trials(model, table)
        outcome = support.values(model, table, trials) if support.observed else np.zeros(len(table))
        rows = self._rows(table, outcome, trials, sample.weights)
        return replace(rows, extras=support.extras(model, table))

    def observed(self, rows: Rows) -> Observed:
        """What a family's kernel takes of these rows."""
        weights = np.ascontiguousarray(rows.weights)
        extras = {**rows.extras, **rows.conditions}
        return Observed(rows.outcome, rows.trials, weights, len(self.levels or ()), extras)

    def weights_of(self, table: Table) -> Floats:
        """How many observations each row of a table stands for; NaN where that is missing."""
        if table.weights is not None:
            return table.weights
        if weights := self.model.weights:
            return without_rounding_error(weights.evaluate(table, {}).astype(float))
        return ones(len(table))

    def _rows(self, table: Table, outcome: Floats, trials: Floats, weights: Floats) -> Rows:
        width = sum(len(basis.columns) for basis in self.bases)
        if width * len(table) > limits.CELLS:
            raise InputError(
                f"{len(table):,} rows of {width:,} columns are over the limit of {limits.CELLS:,} "
                "cells. Make a predictor with many levels a group, or use a Dask cluster."
            )
        model, states = self.model, self.learned.states
        matrices = [basis.compact(table) for basis in self.bases]
        predictors = _by_predictor(model, self.support, matrices)
        located = {name: each.locate(table, states) for name, each in self.groupings.items()}
        groups = tuple(
            TermRows(located[group.factor], dense(matrix)[part], loadings)
            for group, matrix in zip(model.groups, matrices[len(model.predictors) :], strict=True)
            for loadings in self.support.loadings(group.predictor).values()
            for part in _split(len(matrix), group.correlated)
        )
        offset = self.support.offset(model, table) if model.offsets else None
        conditions = self.support.conditions(model, table)
        terms = tuple(TermRows(*term.place(table), term.loadings, term) for term in self.terms)
        return Rows(outcome, trials, weights, offset, predictors, groups, {}, conditions, terms)


def _by_predictor(model: Formulas, support: Support, by_part: Sequence[Any]) -> dict[str, Any]:
    """What each part of the formulas has, under every linear predictor that shares it."""
    pairs = zip(model.predictors, by_part, strict=False)
    return {key: each for part, each in pairs for key in support.repeats(part)}


def _check_width(predictors: Mapping[str, Columns]) -> None:
    if (count := sum(len(each.names) for each in predictors.values())) > limits.COEFFICIENTS:
        raise InputError(
            f"The model has {count:,} coefficients in all; the limit is {limits.COEFFICIENTS:,}. "
            "Use fewer predictors, or merge levels of the outcome if each has its own."
        )


def _check_size(terms: Sequence[GroupTerm]) -> None:
    effects = sum(len(term.columns.names) for term in terms)
    if effects > limits.VARYING_EFFECTS:
        raise InputError(
            f"{effects:,} effects vary by group; the limit is {limits.VARYING_EFFECTS}. For "
            "a variable with many levels, write (1 | g) + (1 | g:a) in place of (a | g)."
        )


def _split(width: int, correlated: bool) -> list[slice]:
    """The columns of each term that a group term gives: all together, or one by one."""
    if correlated and width:
        return [slice(None)]
    return [slice(column, column + 1) for column in range(width)]
