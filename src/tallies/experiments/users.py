"""Who was randomised: the column that names them, and those who saw two arms."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tallies.arrays import Booleans, Integers
from tallies.design.sheet import Sheet
from tallies.errors import InputError
from tallies.io.tables.request import MISSING_NUMBERS
from tallies.tables.inputs import column_names
from tallies.tables.table import Table
from tallies.text import in_full, plural

_PEOPLE = "user|visitor|customer|client|member|subject|patient|participant|respondent"
_WITH_ID = "account|anonymous|cookie|device|distinct|person|player|user_pseudo"  # alone, traits
_BARE_ID = re.compile("id", re.IGNORECASE)
_NAMES = (
    re.compile(rf"({_PEOPLE})|({_PEOPLE}|{_WITH_ID})[ _.-]?id|uid|u?subjid", re.IGNORECASE),
    _BARE_ID,
)
_NOBODY = ["", "None", *sorted(MISSING_NUMBERS)]


def likely_user(names: Sequence[str]) -> str | None:
    """The first column with a name such as `user_id`; or else `id`."""
    found = (name for pattern in _NAMES for name in names if pattern.fullmatch(name.strip()))
    return next(found, None)


def numbered(data: Any, name: str) -> tuple[Integers, Any]:
    """Each row's position among the ids, and the ids. A row without one is a user of its own."""
    ids: Any
    if (text := as_arrow(data, name)) is not None and pa.types.is_large_string(text.type):
        coded = pc.dictionary_encode(pc.utf8_trim_whitespace(text).fill_null(""))
        users, ids = coded.indices.to_numpy().astype(np.intp), coded.dictionary
        nobody = pc.is_in(ids, pa.array(_NOBODY)).to_numpy(zero_copy_only=False)[users]
    else:
        column = Table.read(data, [name]).columns[name]
        users, ids = _positions(column.values)
        nobody = np.zeros(users.size, bool) if column.missing is None else column.missing
        if column.kind != "number":
            ids = np.array([*column.labels, ""], object)[ids]
            nobody = nobody | pd.Index(ids).isin(_NOBODY)[users]
    users[nobody] = len(ids) + np.arange(np.count_nonzero(nobody))
    return users, ids


def as_arrow(data: Any, name: str) -> Any:
    """A column for Arrow to number, since as labels each value would be spelt and sorted.

    None if it cannot be had; the usual reader then has the message.
    """
    if name not in column_names(data) or (isinstance(data, Mapping) and np.isscalar(data[name])):
        return None
    with suppress(pa.ArrowException, KeyError, TypeError, ValueError, OverflowError):
        if isinstance(data, pd.DataFrame | Mapping):
            column = pa.array(pd.Series(data[name]), from_pandas=True)
        else:
            column = nw.from_native(data, eager_only=True).get_column(name).to_arrow()
        if "string" in str(column.type) and not pa.types.is_nested(column.type):
            column = column.cast(pa.large_string())
        return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return None


def _positions(values: Any) -> tuple[Integers, Any]:
    """As `pd.factorize`, but whole numbers that lie close together are their own positions."""
    if (
        values.dtype == np.int64
        and int(values.max()) - (low := int(values.min())) < 2 * values.size
    ):
        return values - low, np.arange(low, int(values.max()) + 1)
    return pd.factorize(values)


def without_crossovers(
    sheet: Sheet, name: str, users: Integers, ids: Any, guessed: bool
) -> tuple[Sheet, Integers | None]:
    """The rows of users who saw one arm, and their users.

    A column that was only guessed names no users if most of its values are in two arms, as `new`
    and `returning` are, or if it only tells the arms apart. A bare `id` may number the rows, of the
    table or of each arm, so it must repeat, and never in two arms.
    """
    arms, labels = sheet.table.labels(sheet.names["arm"])
    number = np.count_nonzero(np.bincount(users))
    crossed = _crossed(users, arms) if number < users.size else np.zeros(1, bool)
    mostly = 2 * crossed.sum() > number
    of_rows = _BARE_ID.fullmatch(name.strip()) and (number == users.size or crossed.any())
    if guessed and (mostly or of_rows or number <= len(labels)):
        return sheet, None
    if guessed and number < users.size:
        sheet.notes.append(f"{name!r} is taken to name the users, of whom some have several rows.")
    if not crossed.any():
        return sheet, users
    if mostly:
        raise InputError(
            f"{crossed.sum():,} of the {number:,} values of {name!r} are in two arms or more, so "
            "it is no user that was put in an arm. Leave user out; to allow for how they differ, "
            "give the column as by."
        )
    kept = np.flatnonzero(~crossed[users])
    first = ids[users[crossed[users].argmax()]]
    first = first.as_py() if isinstance(first, pa.Scalar) else first
    example = repr(first) if isinstance(first, str) else in_full(first)
    sheet.notes.append(
        f"Left out for being in two arms or more: {plural(int(crossed.sum()), 'user')}, such as "
        f"{example}, with {plural(users.size - kept.size, 'row')}. Check how arms are assigned."
    )
    return sheet.take(kept), users[kept]


def _crossed(users: Integers, arms: Integers) -> Booleans:
    last = np.empty(users.max() + 1, arms.dtype)
    last[users] = arms
    crossed = np.zeros(last.size, bool)
    crossed[users[last[users] != arms]] = True
    return crossed
