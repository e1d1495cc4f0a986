"""From formulas and a table to a design."""

from dataclasses import dataclass
from typing import Any

from tallies.arrays import Integers
from tallies.design.formula import Model, parse_model
from tallies.design.learning import learn_recipe
from tallies.design.outcomes import Outcome, Support
from tallies.design.recipe import Recipe
from tallies.design.rows import Rows
from tallies.design.sample import Sample, describe_omitted, take_sample
from tallies.design.table import Table
from tallies.errors import InputError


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


def build_design(
    formula: str,
    data: Any,
    *,
    outcome: Support,
    dispersion: str | None = None,
    zero_inflation: str | None = None,
    levels: Any = None,
    need_outcome: bool = True,
) -> Design:
    """Check a table against the formulas, merge its rows and build their matrices.

    Args:
        formula: The outcome and the predictors of its mean.
        data: A pandas, polars or Arrow table, a dict of columns, or a `Table`.
        outcome: What the family describes.
        dispersion: The predictors of the spread; None for a family without one.
        zero_inflation: The predictors of structural zeros; None for none.
        levels: The ratings from lowest to highest, or the labels of failure and success.
        need_outcome: If False, the outcome is not read, and is zeros.
    """
    model = parse_model(formula, dispersion, zero_inflation, intercept=outcome == "ratings")
    reading = Outcome.declare(model, outcome, levels, need_outcome)
    table = Table.read(data, reading.columns(model))
    sample, position = _usable_sample(model, reading, table)
    recipe = learn_recipe(model, reading, lambda summary: [summary(sample)])
    return _design(recipe, table, sample, position)


def rebuild_design(recipe: Recipe, table: Table) -> Design:
    """The design that had this recipe and table."""
    table = Table.read(table, recipe.reading.columns(recipe.model))
    return _design(recipe, table, *_usable_sample(recipe.model, recipe.reading, table))


def _usable_sample(model: Model, reading: Outcome, table: Table) -> tuple[Sample, Integers]:
    sample, position = take_sample(model, reading, table)
    if not len(sample):
        reasons = describe_omitted(sample.omitted, sample.missing)
        raise InputError(" ".join(["The table has no rows to fit.", *reasons]))
    return sample, position


def _design(recipe: Recipe, table: Table, sample: Sample, position: Integers) -> Design:
    notes = (*describe_omitted(sample.omitted, sample.missing), *recipe.notes)
    return Design(recipe, recipe.rows_of(sample), table, position, notes)
