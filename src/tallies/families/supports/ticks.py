"""Refusing an outcome that is ticked or blank, whose blanks are its failures."""

import shlex
from collections.abc import Sequence

from tallies.errors import InputError
from tallies.families.supports.labels import PLAIN_ANSWERS
from tallies.formula.matching import gist
from tallies.tables.table import Table
from tallies.text import plural

FAILURES = {"0": "1", **dict(PLAIN_ANSWERS)}


def check_column(name: str, table: Table, levels: Sequence[str] | None = None) -> None:
    column = table.columns[name]
    if column.missing is not None:
        blanks = int(column.missing.sum())
        refuse_ticks(name, blanks, column.seen(), levels, column.kind != "number")


def refuse_ticks(
    name: str, blanks: int, found: Sequence[str], levels: Sequence[str] | None, is_text: bool
) -> None:
    """Raise if the rows that are not blank all have one label, which is no failure."""
    if len(set(map(gist, found))) != 1:
        return
    tick = gist(found[0])
    if tick in ([gist(levels[0])] if levels else FAILURES) or (tick.isdecimal() and tick != "1"):
        return
    no = next((no for no, yes in FAILURES.items() if yes == tick), None)
    blank = levels[0] if levels else no or "no"
    if is_text:  # fillna alone would pass over empty strings
        filled = f".str.strip().fillna('').replace('', {blank!r})"
    else:
        filled = f".fillna({ {'0': 0, 'false': False}.get(blank, blank)!r})"
    order = "" if levels or no else f", with --levels no,{found[0]} or levels=['no', {found[0]!r}]"
    raise InputError(
        f"{name!r} is {found[0]!r} or blank, so leaving out its {plural(blanks, 'blank')} would "
        f"fit the ticked rows alone. To count blanks as {blank}, give --fill "
        f"{shlex.quote(f'{name}={blank}')} or data[{name!r}] = data[{name!r}]{filled}{order}. If "
        "they are unknown, remove those rows first, or with --skip."
    )
