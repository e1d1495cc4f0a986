"""From a column of text to numbers or labels."""

import re
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Floats
from tallies.io.tables.grid import Cells, Grid
from tallies.io.tables.marks import decimal_mark
from tallies.io.tables.request import Request
from tallies.io.tables.units import without_symbol

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
MISSING_LABELS = frozenset(
    ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "\\N", *_SPREADSHEET_ERRORS)
)
MISSING_NUMBERS = MISSING_LABELS | {"na", "n.a.", "NAN", "null", "Null", "."}

_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
_CODE = re.compile(r"[A-Z]{2,5}")
_PLAIN = re.compile(r"[0-9.eE+-]+")


def missing_numbers(request: Request) -> frozenset[str]:
    """The spellings of a missing value among numbers."""
    return (MISSING_NUMBERS if request.missing is None else request.missing) | {""}


def to_frame(grid: Grid, request: Request) -> pd.DataFrame:
    """The columns that were asked for, each as numbers, true and false, or labels."""
    columns = {}
    for position, name in grid.layout.names.items():
        if position in grid.measured:
            columns[name] = _narrowed(grid.measured[position])
        elif grid.layout.header[position].strip() or any(grid.cells[position].texts):
            cells = grid.cells[position]
            columns[name] = _interpret(cells, name, grid, request)[cells.codes]
    return pd.DataFrame(columns, index=grid.index, copy=False)


def _interpret(cells: Cells, name: str, grid: Grid, request: Request) -> Any:
    """An array of the value of each distinct text."""
    role = request.role(name)
    if role == "verbatim":
        return np.array([text or None for text in cells.texts], dtype=object)
    if role == "label":
        return _labels(cells, request)
    missing = cells.where(missing_numbers(request).__contains__)
    bare, divisor = without_symbol(cells, missing, name)
    numeric = ~missing & ~(np.isnan(bare.readings["."]) & np.isnan(bare.readings[","]))
    words = ~missing & ~numeric
    if words[cells.codes].sum() > numeric[cells.codes].sum() or (
        role == "either" and any(map(_IDENTIFIER.fullmatch, cells.texts))
    ):
        return _labels(cells, request)
    mark = decimal_mark(bare, numeric, name, grid, request.decimal)
    values = np.where(numeric, bare.readings[mark] / divisor, np.nan)
    if words.any():  # whether they are slips or levels depends on the model, which will judge
        texts = np.array(cells.texts, dtype=object)
        texts[missing] = None
        if mark != "." or not all(map(_PLAIN.fullmatch, texts[numeric])):
            texts[numeric] = [f"{value:.15g}" for value in values[numeric]]
        return texts
    return _narrowed(values)


def _narrowed(values: Floats) -> Any:
    """Integers, if that is what the numbers are."""
    whole = np.all(abs(values) < 2**53) and np.all(values == np.rint(values))
    return values.astype(np.int64) if whole else values


def _labels(cells: Cells, request: Request) -> Any:
    missing = MISSING_LABELS if request.missing is None else request.missing
    present = [text for text in cells.texts if text and text not in missing]
    if present and all(text.lower() in ("true", "false") for text in present):
        truths = [{"true": True, "false": False}.get(text.lower()) for text in cells.texts]
        return pd.array(truths, "boolean") if None in truths else np.array(truths)
    if request.missing is None and _are_codes(present):
        missing -= {"NA"}
    return np.array([None if text in missing else text or None for text in cells.texts], object)


def _are_codes(labels: list[str]) -> bool:
    """Whether NA would be one of their kind, as it is among EU and APAC, or ZA and BW."""
    return all(map(_CODE.fullmatch, labels)) and any(len(label) == 2 for label in labels)
