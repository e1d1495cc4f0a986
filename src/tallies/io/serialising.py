"""Recipes and tables as plain data, which is checked on its way back.

What is damaged raises one of `DAMAGE`.
"""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any, get_args

import numpy as np
import pandas as pd

from tallies.design.recipe import Recipe
from tallies.design.state import Learned
from tallies.families.supports import Support
from tallies.formula.parsing import Further
from tallies.formula.transforms import require
from tallies.io.archive import Arrays
from tallies.tables.column import Column, Kind
from tallies.tables.summaries import Levels, Moments
from tallies.tables.table import Table
from tallies.terms import parse_model

DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def recipe_to_plain(recipe: Recipe) -> dict[str, Any]:
    """Data that JSON can hold."""
    learned, levels = recipe.learned, recipe.support.levels
    return {
        "formula": recipe.formula,
        "further": [list(each) for each in recipe.model.further],
        "outcome": recipe.support.name,
        "outcome_levels": levels and list(levels),
        "outcome_observed": recipe.support.observed,
        "notes": list(recipe.notes),
        "states": {text: dict(state) for text, state in learned.states.items()},
        "levels": {
            text: {"labels": list(each.labels), "weights": list(each.weights), "kind": each.kind}
            for text, each in learned.levels.items()
        },
        "cells": {factor: cells.tolist() for factor, cells in learned.cells.items()},
        "moments": {
            text: [_moment_numbers(each) for each in columns]
            for text, columns in learned.moments.items()
        },
        "means": learned.means,
        "terms": learned.terms,
    }


def recipe_from_plain(plain: Mapping[str, Any], support: Support) -> Recipe:
    require(plain["outcome"] == support.name, "its family does not match its model")
    further = tuple(Further(*_texts(each)) for each in plain["further"])
    model = parse_model(plain["formula"], further, intercept=support.has_cutpoints)
    support = support.declare(model, plain["outcome_levels"], bool(plain["outcome_observed"]))
    require(support.levels or not support.has_levels, f"its {support.name} have no levels")
    learned = _learned(plain)
    require(all(cells.min() >= 0 for cells in learned.cells.values()), "a group is unknown")
    require(all(group.factor in learned.cells for group in model.groups), "a group is missing")
    bases = learned.bases(model, *learned.code(model))
    recipe = Recipe.assemble(model, support, learned, bases, _texts(plain["notes"]))
    # Whatever else is missing or misshapen shows when the recipe is used.
    example = {name: (*each.levels, each.mean)[0] for name, each in recipe.variables.items()}
    recipe.apply(example, lenient=True)
    return recipe


def _learned(plain: Mapping[str, Any]) -> Learned:
    learned = Learned(terms=[dict(state) for state in plain.get("terms", ())])
    learned.means = [_numbers(means) for means in plain["means"]]
    for text, state in plain["states"].items():
        learned.states[text] = {key: _numbers(values) for key, values in state.items()}
    for text, each in plain["levels"].items():
        weights = tuple(_numbers(each["weights"]))
        learned.levels[text] = Levels(_texts(each["labels"]), weights, _kind(each))
    for factor, cells in plain["cells"].items():
        learned.cells[factor] = np.array(cells, np.intp)
    for text, columns in plain["moments"].items():
        learned.moments[text] = [_moments(each) for each in columns]
    return learned


def table_to_plain(table: Table) -> tuple[dict[str, Any], Arrays]:
    """A description that JSON can hold, and arrays that need no pickle."""
    arrays: Arrays = {}

    def store(name: Any, column: Column) -> dict[str, Any]:
        key = str(len(arrays))
        arrays[f"values{key}"] = column.values
        if column.kind == "number" and column.missing is not None:
            arrays[f"missing{key}"] = column.missing
        entry = {"name": name, "key": key, "kind": column.kind, "labels": list(column.labels)}
        return entry | ({"zone": column.zone} if column.zone else {})

    index = table.index
    columns = [store(name, column) for name, column in table.columns.items()]
    levels = []
    for position, name in enumerate(index.names):
        level = index.get_level_values(position)
        zone = getattr(level, "tz", None)
        if zone is not None:
            level = level.tz_convert(None)
        if isinstance(level.dtype, np.dtype) and level.dtype.kind in "biufmM":
            column = Column(level.to_numpy())
        else:
            codes, labels = level.factorize()
            column = Column(codes, kind="text", labels=tuple(map(str, labels)))
        levels.append(
            {**store(None if name is None else str(name), column), "zone": zone and str(zone)}
        )
    if table.weights is not None:
        arrays["weights"] = table.weights
    return {"columns": columns, "index": levels, "is_sample": table.is_sample}, arrays


def table_from_plain(description: Mapping[str, Any], arrays: Arrays) -> Table:
    levels = [_index_level(entry, arrays) for entry in description["index"]]
    index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    columns = {str(entry["name"]): _column(entry, arrays) for entry in description["columns"]}
    require(all(len(each) == len(index) for each in columns.values()), "its lengths differ")
    weights = arrays["weights"].astype(float).reshape(len(index)) if "weights" in arrays else None
    require(weights is None or (weights > 0).all(), "a weight is not positive")
    return Table(columns, index, weights=weights, is_sample=bool(description.get("is_sample")))


def _column(entry: Mapping[str, Any], arrays: Arrays) -> Column:
    values, kind = arrays[f"values{entry['key']}"], _kind(entry)
    require(values.ndim == 1 and values.dtype.kind in "biuf", "a column is not numbers")
    if kind != "number":
        zone = entry.get("zone")
        require(isinstance(zone, str | None), "a time zone is not text")
        return Column.of_labels(values, _texts(entry["labels"]), kind, zone)
    missing = arrays.get(f"missing{entry['key']}")
    return Column.of_numbers(
        values, None if missing is None else missing.astype(bool).reshape(len(values))
    )


def _index_level(entry: Mapping[str, Any], arrays: Arrays) -> pd.Index:
    values = arrays[f"values{entry['key']}"]
    if entry["kind"] != "number":
        values = np.array([*_texts(entry["labels"]), None], object)[values]
    level = pd.Index(values, name=entry["name"])
    return level.tz_localize("UTC").tz_convert(entry["zone"]) if entry["zone"] else level


def _moments(values: Any) -> Moments:
    """Five numbers, and five more if the bulk differs."""
    weight, mean, squares, low, high, *bulk = _numbers(values)
    return Moments(weight, mean, squares, low, high, _moments(bulk) if bulk else None)


def _moment_numbers(moments: Moments) -> list[float]:
    return [*astuple(moments)[:5], *(_moment_numbers(moments.bulk) if moments.bulk else ())]


def _numbers(values: Any) -> list[float]:
    numbers = [float(value) for value in values]
    require(np.isfinite(numbers).all(), "a number is not finite")
    return numbers


def _texts(values: Any) -> tuple[str, ...]:
    require(
        isinstance(values, list) and all(isinstance(v, str) for v in values), "a label is not text"
    )
    return tuple(values)


def _kind(entry: Mapping[str, Any]) -> Kind:
    require(entry["kind"] in get_args(Kind.__value__), f"{entry['kind']!r} is no kind of column")
    return entry["kind"]
