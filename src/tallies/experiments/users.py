"""Who was randomised: the column that names them, and those who saw two arms."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from tallies.arrays import Booleans, Integers
from tallies.design.sheet import Sheet
from tallies.errors import InputError
from tallies.io.tables.request import MISSING_NUMBERS
from tallies.tables.table import Table
from tallies.text import plural

_PEOPLE = "user|visitor|customer|client|member|subject|patient|participant|respondent"
_NAMES = re.compile(rf"({_PEOPLE})([ _.-]?id)?|uid", re.IGNORECASE)
_NOBODY = ["", "None", *sorted(MISSING_NUMBERS)]


def likely_user(names: Iterable[str]) -> str | None:
    """The first column with a name such as `user_id`."""
    return next((name for name in names if _NAMES.fullmatch(name.strip())), None)


def numbered(data: object, name: str) -> tuple[Integers, pd.Index]:
    """Each row's position among the ids, and the ids. A row without one is a user of its own."""
    if isinstance(data, pd.DataFrame) and _is_text(data, name):
        text = data[name].str.strip()  # as labels, millions of ids would each be spelt and sorted
        users, ids = pd.factorize(text.mask(text.isin(_NOBODY)))
    else:
        column = Table.read(data, [name]).columns[name]
        users, ids = pd.factorize(column.values)
        if column.kind != "number":
            ids = np.array([*column.labels, ""], object)[ids]
            users[pd.Index(ids).isin(_NOBODY)[users]] = -1
        if column.missing is not None:
            users[column.missing] = -1
    users[users < 0] = len(ids) + np.arange((users < 0).sum())
    return users, pd.Index(ids)


def _is_text(data: pd.DataFrame, name: str) -> bool:
    return list(data.columns).count(name) == 1 and pd.api.types.is_string_dtype(data[name])


def without_crossovers(
    sheet: Sheet, name: str, users: Integers, ids: pd.Index, guessed: bool
) -> tuple[Sheet, Integers | None]:
    """The rows of users who saw one arm, and their users.

    A column that was only guessed names no users if most of its values are in two arms, as `new`
    and `returning` are, or if it only tells the arms apart.
    """
    arms, labels = sheet.table.labels(sheet.names["arm"])
    crossed, rows = _crossed(users, arms), np.bincount(users)
    number = np.count_nonzero(rows)
    if guessed and (2 * crossed.sum() > number or number <= len(labels)):
        return sheet, None
    if guessed and number < users.size:
        sheet.notes.append(f"{name!r} is taken to name the users, of whom some have several rows.")
    if not crossed.any():
        return sheet, users
    if not (kept := np.flatnonzero(~crossed[users])).size:
        raise InputError(f"Every {name!r} is in two arms or more, so it is no user.")
    first = ids[users[crossed[users].argmax()]]
    example = repr(first) if isinstance(first, str) else str(first).removesuffix(".0")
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
