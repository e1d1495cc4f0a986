"""Rows that sum up other rows, and so must not be counted with them.

A caption only makes a row a suspect. Its numbers are then compared with those of each set of rows
that it could stand for: all rows, the block above, the block below, and those with its labels.
"""

from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Booleans, Floats, Integers
from tallies.errors import InputError
from tallies.io.tables.cells import Cells, is_number
from tallies.io.tables.grid import FileGrid
from tallies.io.tables.marks import without_symbol

_TOTAL = (
    r"(grand |sub[- ]?|ins|zwischen)?(tota(ls?|les?|al|ux)|sum(me|m?a)?|somme|overall"
    r"|gesamt(summe|ergebnis)?|合計|合计|总计|小計|小计|합계|итого|всего)( g[eé]n[eé]ral)?"
)
_ALL = rf"{_TOTAL}|all|alle|both|combined|pooled|ensemble|todos"
_AVERAGE = r"average|avg|mean|median|sd|std|st(andar)?d?\.? ?dev(iation)?|mittelwert|moyenne"
TOTAL, ALL, AVERAGE = (rf"(?i)[ -@]*({each})( \(.*\))?[ -@]*" for each in (_TOTAL, _ALL, _AVERAGE))
PHRASE = rf"(?i)[ -@]*({_ALL})([ -@_].*)?|.*[ -@_]({_TOTAL})[ -@]*"  # North total, or Total knee
# One sum may be a coincidence if it has fewer terms than this, or is smaller.
FEWEST_TERMS, FEWEST_TERMS_ALONE, SMALLEST_TOTAL = 3, 8, 20
BEYOND_CHANCE = 10_000  # for a product of sums, as each is hit about once in that many tries
COLUMNS_PER_FLUKE = 6  # one column in so many may nearly add up by chance
NEARLY, MANY = 1.25, 1000  # a total may be stale, or be of rows that are not all shown
DEPTHS = (2, 3, 4)  # a pivot table's compact layout counts each row once for each of its levels
FIRST = 4  # how many unread columns are searched for captions, and captions tried alone
type Labels = dict[Cells, Booleans]  # each column's (kind of caption, text)


def without_totals(grid: FileGrid) -> FileGrid:
    """Pass over the rows that are called totals and add up. Refuse those that only may be."""
    roles = {at: grid.request.role(name) for at, name in grid.names.items()}
    asked = {at: grid.cells(at) for at in roles if roles[at] != "verbatim"}
    plain = (without_symbol(grid, at) for at in asked if roles[at] != "label")
    columns: list[Floats] = [
        (cells.amounts / divisor).take(cells.codes) for cells, divisor in plain
    ]
    worded = [at for at in asked if roles[at] == "label" or np.isnan(asked[at].amounts).any()]
    ends = enumerate(zip(*grid.rows(), *grid.rows(len(grid) - 1, 1), strict=True))
    leading = [at for at, cells in ends if not all(map(is_number, filter(None, cells)))]
    labels = {each: _captions(each, grid) for each in map(grid.cells, {*worded, *leading[:FIRST]})}
    total, bare, phrase, average, blank = found = np.zeros((5, len(grid)), bool)
    for cells, kinds in labels.items():
        for kind in np.flatnonzero(kinds.any(axis=1)):
            found[kind] |= kinds[kind][cells.codes] & ~grid.kept
    once, last = average.sum() == sum(kinds[3].sum() for kinds in labels.values()), grid.at([-1])
    rated = average.sum() == 1 and "average" in map(str.lower, grid.rows(len(grid) - 1, 1)[0])
    inside = [(x[:-1] <= x[-1]).any() and (x[:-1] >= x[-1]).any() for x in columns if x[-1] >= 0]
    if not rated or not inside or any(inside):  # no mean lies outside the other values
        grid.doubt(average & average[-1] & once, "a row of averages")
    for at in np.flatnonzero(total & grid.at([0, -1])):
        largest = (x for x in columns if x[at] >= SMALLEST_TOTAL and (x >= x[at]).sum() == 1)
        if any(np.nansum(x[~phrase]) / x[at] in DEPTHS for x in largest):
            cause = f"The rows add up to a multiple of the total on line {grid.index[at]}, so some"
            raise InputError(f"{cause} are subtotals. Give those to --skip, or --keep that line.")
    # Real labels may hide totals among them, so each caption is also tried by itself.
    alone = ((c.codes == at) & bare for c in labels for at in np.flatnonzero(labels[c][1])[:FIRST])
    suspects = (phrase, bare, total, *alone, phrase & last, average, blank, blank & last)
    for rows in {each.tobytes(): each for each in suspects if each.any()}.values():
        if not rows.all() and len(values := _telling(columns, rows)):
            sure, doubtful = _judge(values, rows, labels, found[:, rows])
            if sure:
                return without_totals(grid.without(rows, "totals of other rows"))
            grid.doubt(rows & doubtful, "a row of totals or averages")
    highest = (end for end in (0, -1) if any(x[end] == np.fmax.reduce(x) for x in columns))
    for end in highest:  # under any caption, or none
        values = _telling(columns, rows := grid.at([end]))
        rest, terms = np.nansum(values, axis=1) - values[:, end], (values > 0).sum(axis=1) - 1
        enough = terms >= (FEWEST_TERMS if len(values) > 1 else FEWEST_TERMS_ALONE)
        if len(values) and np.all((values[:, end] == rest) & (rest >= SMALLEST_TOTAL) & enough):
            grid.doubt(rows, "a row of totals")
    return grid


def _judge(values: Floats, rows: Booleans, labels: Labels, called: Booleans) -> tuple[Any, Any]:
    """Whether the suspects in `rows` surely are totals, and whether they may be."""
    own, data = values[:, rows], np.where(rows | np.isnan(values), 0, values)
    if rows.sum() > MANY and all(np.nan_to_num(own).mean(1) <= NEARLY * data.mean(1, where=~rows)):
        return False, False  # so many totals would be larger than other rows
    total, bare, phrase, average, _ = called
    sets = _sets(rows, labels)
    sums, terms, sizes = (  # over each suspect's group, or NaN if it has none
        np.array([[np.r_[np.bincount(group, x), np.nan][its] for x in each] for group, its in sets])
        for each in (data, data != 0, ~rows[None])
    )
    exact = np.isclose(own, sums, rtol=1e-11, atol=0)  # all are (set, column, suspect)
    fits = (exact | np.isnan(own)).all(axis=1) & exact.any(axis=1)
    added = np.where(exact & fits[:, None], terms, 0).max(axis=0)
    odds = np.log(np.maximum(abs(own[added > 1]), 1))
    sure = phrase.all() and len(odds) > 1 and odds.sum() >= np.log(BEYOND_CHANCE)
    sure |= total.all() and (added.max() >= FEWEST_TERMS or odds.sum() >= np.log(SMALLEST_TOTAL))
    like, at_end = exact & (own >= SMALLEST_TOTAL), rows[0] or rows[-1]
    if (phrase | average).all():
        like |= (own * NEARLY >= sums) & (own <= NEARLY * sums)
        like[0] |= at_end & (own > 2 * data.max(axis=1, keepdims=True))
        like[0] |= (own.sum(axis=1, keepdims=True) == sums[0]) & (rows.mean() < 0.5)
    once = all(np.bincount(group[group >= 0]).max() == 1 for _, group in sets[3:])
    if at_end and once and (bare | average).all():  # they may be means, and rounded
        spread = data.std(axis=1, keepdims=True, where=~rows)
        slack = np.where(own % 1, 0, 0.5) * (spread > 0) + spread / 10
        like[3:] |= abs(own - sums / np.maximum(sizes, 1))[3:] < slack
    shares = np.sort((like := like & (terms > 1)).any(axis=0).mean(axis=1))  # one for each column
    share = shares[-1 if (exact & like).any() else -1 - len(shares) // COLUMNS_PER_FLUKE]
    return sure and fits.any(axis=0).all(), share > 0.5 or (share == 0.5 and bare.all())


def _captions(cells: Cells, grid: FileGrid) -> Booleans:
    some = cells.matching(f"{PHRASE}|{AVERAGE}")
    kinds = [cells.matching(each) if some.any() else some for each in (TOTAL, ALL, PHRASE, AVERAGE)]
    return np.array([*kinds, cells.among(grid.request.missing_labels)])


def _telling(columns: list[Floats], rows: Booleans) -> Floats:
    """The columns of counts, or else all, that have numbers in `rows`. Others may be averages."""
    filled = [each for each in columns if (abs(each[rows]) < 2**53).any()]
    counts = [each for each in filled if not ((np.floor(each) < each) & ~rows).any()]
    return np.array(counts or filled).reshape(-1, len(rows))


def _sets(rows: Booleans, labels: Labels) -> list[tuple[Integers, Integers]]:
    """Ways to group the rows: every row's group, and the group that each suspect may stand for."""
    block, whole = np.cumsum(rows), np.zeros(len(rows), int)
    sets = [(whole, whole[rows]), (block, block[rows] - 1), (block, block[rows])]
    labelled = np.array([~kinds[:, cells.codes[rows]].any(0) for cells, kinds in labels.items()])
    for pattern in np.unique(labelled.T, axis=0)[: 2**FIRST]:
        group = whole
        for cells in (cells for cells, used in zip(labels, pattern, strict=True) if used):
            group = pd.factorize(group * len(rows) + cells.codes)[0]
        sets.append((group, np.where((pattern == labelled.T).all(axis=1), group[rows], -1)))
    return sets
