"""From a column of text to numbers, dates or labels."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tallies.arrays import Booleans
from tallies.errors import InputError
from tallies.io.tables.cells import Cells, is_number
from tallies.io.tables.dates import as_dates
from tallies.io.tables.grid import UNCALCULATED, FileGrid
from tallies.io.tables.marks import decimal_mark, without_symbol

_IDENTIFIER = r"0\d+|\d{16,}"


def to_frame(grid: FileGrid) -> pd.DataFrame:
    """The columns that were asked for, each as numbers, dates, true and false, or labels."""
    columns = {grid.names[at]: _interpret(grid, at).take(grid.cells(at).codes) for at in grid.names}
    frame = pd.DataFrame(columns, index=grid.index, copy=False)
    frame.attrs["notes"] = list(grid.notes)
    numeric = (at for at, name in grid.names.items() if columns[name].dtype.kind in "if")
    if shares := [grid.names[at] for at in numeric if without_symbol(grid, at)[1] == 100]:
        frame.attrs["percentages"] = shares
    return frame


def _interpret(grid: FileGrid, at: int) -> Any:
    """An array of the value of each text."""
    request, cells, role = grid.request, grid.cells(at), grid.request.role(name := grid.names[at])
    if role != "verbatim" and not grid.separator and (lost := cells.among([UNCALCULATED])).any():
        found = f"Column {name!r} has {grid.example(cells, lost)}, a formula with no stored result"
        raise InputError(f"{found}. Open and save the workbook in a spreadsheet, or give --skip.")
    if role in ("label", "verbatim"):
        return _labels(cells, grid) if role == "label" else _text(cells.texts, cells.among([""]))
    missing = cells.among(request.missing_numbers)
    if codes := [text for text in request.declared_missing if is_number(text)]:  # -99 is -99.0
        missing |= np.isin(cells.amounts, Cells.of(pa.chunked_array([codes])).readings["."])
    if role == "either" and (dates := as_dates(cells, missing, name, grid)) is not None:
        return dates
    bare, divisor = without_symbol(grid, at)
    numeric = ~missing & ~np.isnan(bare.amounts)
    words = ~missing & ~numeric
    worded = words.any() and words[cells.codes].sum() > numeric[cells.codes].sum()
    if worded or (role == "either" and cells.matching(_IDENTIFIER)[numeric].any()):
        return _labels(cells, grid)
    mark = decimal_mark(bare, numeric, name, grid)
    values = np.where(numeric, bare.readings[mark] / divisor, np.nan)
    if words.any():  # whether they are slips or levels depends on the model, which will judge
        plain = mark == "." and cells.matching("[0-9.eE+-]+")[numeric].all()
        spelt = cells.texts if plain else pa.array(values).cast("string")
        return _text(pc.if_else(numeric, spelt, cells.texts), missing)
    whole = np.all(abs(values) < 2**53) and np.all(values == np.rint(values))
    return values.astype(np.int64) if whole else values


def _labels(cells: Cells, grid: FileGrid) -> Any:
    missing = cells.among(grid.request.missing_labels)
    if not missing.all() and cells.matching("(?i)true|false")[~missing].all():
        truths = cells.matching("(?i)true")
        return pd.arrays.BooleanArray(truths, missing) if missing.any() else truths
    # NA is one of their kind among codes such as EU and APAC, or ZA and BW.
    codes = cells.matching("[A-Z]{2,5}")[~missing].all() and cells.matching("..")[~missing].any()
    if codes and "NA" not in grid.request.declared_missing:
        missing &= ~cells.among(["NA"])
    return _text(cells.texts, missing)


def _text(texts: pa.Array, missing: Booleans) -> Any:
    return pc.if_else(missing, None, texts).to_pandas().array
