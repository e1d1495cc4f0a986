"""From formulas and a table to a design."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallies.arrays import Integers
from tallies.design.learning import learn_recipe
from tallies.design.levels import check_whole_columns
from tallies.design.recipe import Recipe
from tallies.design.rows import Rows
from tallies.design.usable_rows import describe_omitted, take_sample
from tallies.errors import InputError
from tallies.families.supports import Support
from tallies.formula.parsing import Formulas, Further
from tallies.tables.inputs import notes_on
from tallies.tables.table import Table
from tallies.terms import parse_model


@dataclass(frozen=True, eq=False)
class Design:
    """A model's training data.

    Attributes:
        recipe: What the formulas learned, which turns new data into rows too.
        rows: The rows for the likelihood, with identical ones merged.
        table: The columns used, for every input row.
        position: Each input row's place in `rows`; -1 if it was left out.
        notes: What a reader should know, such as which rows were left out.
    """

    recipe: Recipe
    rows: Rows
    table: Table
    position: Integers
    notes: tuple[str, ...]

    def without_rows(self) -> Design:
        """A design that is cheap to send to other machines."""
        none = np.arange(0)
        return Design(self.recipe, self.rows[none], self.table.detach(none), none, self.notes)


def build_design(
    formula: str,
    data: Any,
    *,
    outcome: Support,
    further: tuple[Further, ...] = (),
    levels: Any = None,
    neighbours: Any = None,
    need_outcome: bool = True,
) -> Design:
    """Check a table against the formulas, merge its rows and build their matrices.

    Args:
        formula: The outcome and the predictors of its mean.
        data: A pandas, polars or Arrow table, a dict of columns, or a `Table`.
        outcome: What the family describes.
        further: The formulas of the other predictors.
        levels: The ratings from lowest to highest, or the labels of failure and success.
        neighbours: The pairs of areas that touch.
        need_outcome: If False, the data may lack the outcome, which is then taken as zeros.
    """
    model = parse_model(formula, further, intercept=outcome.has_cutpoints)
    support = outcome.declare(model, levels, need_outcome or _has_outcome(model, data))
    table = Table.read(data, support.columns(model))
    if need_outcome and not isinstance(data, Table):
        support.check_ticks(model, table)
    design = design_of(model, support, table, neighbours=neighbours)
    return replace(design, notes=(*notes_on(data), *design.notes))


def rebuild_design(recipe: Recipe, table: Table) -> Design:
    """The design that had this recipe and table."""
    return design_of(recipe.model, recipe.support, table, recipe)


def design_of(
    model: Formulas,
    support: Support,
    table: Table,
    recipe: Recipe | None = None,
    neighbours: Any = None,
) -> Design:
    """The design of a table. Its recipe is learned, unless one is given."""
    sample, position = take_sample(model, support, table)
    omitted = describe_omitted(sample.omitted, sample.missing)
    require_rows(len(sample), omitted)
    if recipe is None:
        if omitted:
            check_whole_columns(model, table)
        recipe = learn_recipe(model, support, lambda summary: [summary(sample)], neighbours)
    return Design(recipe, recipe.rows_of(sample), table, position, (*omitted, *recipe.notes))


def require_rows(count: int, omitted: list[str]) -> None:
    if not count:
        raise InputError(" ".join(["The table has no rows to fit.", *omitted]))


def _has_outcome(model: Formulas, data: Any) -> bool:
    try:
        return not Table.read(data, model.outcome.names).incomplete().all()
    except InputError:
        return False
