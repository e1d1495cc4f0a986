"""Rows that sum up other rows, and so must not be counted with them.

A caption only makes a row a suspect. Its numbers are then compared with those of each set of rows
that it could stand for: all rows, the block above, the block below, and those with its labels.
"""

from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Booleans, Floats, Integers
from tallies.io.tables.grid import Grid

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
NEARLY = 1.25  # a stale total, or one of rows that are not all shown
CAPTION_COLUMNS, MOST_UNNAMED = 4, 1000


def without_totals(grid: Grid) -> Grid:
    """Pass over the rows that are called totals and add up. Refuse those that only may be."""
    roles = {at: grid.request.role(name) for at, name in grid.names.items()}
    asked = {at: grid.cells(at) for at in roles if roles[at] != "verbatim"}
    columns = [each.amounts[each.codes] for at, each in asked.items() if roles[at] != "label"]
    worded = [at for at in asked if roles[at] == "label" or np.isnan(asked[at].amounts).any()]
    labels = [grid.cells(at) for at in {*worded, *grid.worded[:CAPTION_COLUMNS]}]
    texts = [[each.matching(words) for each in labels] for words in (TOTAL, ALL, PHRASE, AVERAGE)]
    texts.append([each.among(grid.request.missing_labels) for each in labels])
    wild = [np.any(each, axis=0) for each in zip(*texts, strict=True)]
    total, bare, phrase, average, blank = found = np.zeros((len(texts), len(grid)), bool)
    for rows, matches in zip(found, texts, strict=True):
        for cells, match in compress(zip(labels, matches, strict=True), map(np.any, matches)):
            rows |= match[cells.codes] & ~grid.kept
    last, blank = grid.at([-1]), blank & (blank.sum() <= MOST_UNNAMED)
    grid.doubt(average & last & (average.sum() == 1), "a row of averages")
    for rows in (phrase, bare, total, phrase & last, average, blank, blank & last):
        if not rows.any() or rows.all() or not len(values := _telling(columns, rows)):
            continue
        keys = [(each.codes, ~w[each.codes[rows]]) for each, w in zip(labels, wild, strict=True)]
        sets, own = _sets(rows, keys), values[:, rows]
        data = np.where(rows | np.isnan(values), 0, values)
        sums, terms, sizes = (_within(sets, each) for each in (data, data != 0, ~rows[None]))
        exact = np.isclose(own, sums, rtol=1e-11, atol=0)  # all are (set, column, suspect)
        fits = (exact | np.isnan(own)).all(axis=1) & exact.any(axis=1)
        added = np.where(exact & fits[:, None], terms, 0).max(axis=0)
        odds = np.log(np.maximum(abs(own[added > 1]), 1))
        sure = len(odds) > 1 and odds.sum() >= np.log(BEYOND_CHANCE) and phrase[rows].all()
        likely = added.max() >= FEWEST_TERMS or odds.sum() >= np.log(SMALLEST_TOTAL)
        if fits.any(axis=0).all() and (sure or (likely and total[rows].all())):
            return without_totals(grid.without(rows, "totals of other rows"))
        like, at_end = exact & (own >= SMALLEST_TOTAL), rows[0] or rows[-1]
        if (phrase | average)[rows].all():
            like |= (own * NEARLY >= sums) & (own <= NEARLY * sums)
            like[0] |= at_end & (own > 2 * data.max(axis=1, keepdims=True))
            like[0] |= (own.sum(axis=1, keepdims=True) == sums[0]) & (rows.mean() < 0.5)
        once = all(np.bincount(group[group >= 0]).max() == 1 for _, group in sets[3:])
        if at_end and once and (bare | average)[rows].all():
            spread = data[:, ~rows].std(axis=1, keepdims=True)
            slack = np.where(own % 1, 0, 0.5) * (spread > 0) + spread / 10  # it may be rounded
            like[3:] |= abs(own - sums / np.maximum(sizes, 1))[3:] < slack
        if (like & (terms > 1)).any(axis=0).mean(axis=1).max() > 0.5:
            grid.doubt(rows, "a row of totals or averages")
    for end in (0, -1):  # under any caption, or none
        values = _telling(columns, rows := grid.at([end]))
        rest, terms = np.nansum(values, axis=1) - values[:, end], (values > 0).sum(axis=1) - 1
        enough = terms >= (FEWEST_TERMS if len(values) > 1 else FEWEST_TERMS_ALONE)
        if len(values) and np.all((values[:, end] == rest) & (rest >= SMALLEST_TOTAL) & enough):
            grid.doubt(rows, "a row of totals")
    return grid


def _telling(columns: list[Floats], rows: Booleans) -> Floats:
    """The columns of counts, or else all, that have numbers in `rows`. Others may be averages."""
    filled = [each for each in columns if (abs(each[rows]) < 2**53).any()]
    counts = [each for each in filled if not ((np.floor(each) < each) & ~rows).any()]
    return np.array(counts or filled).reshape(-1, len(rows))


def _sets(rows: Booleans, keys: list[tuple[Integers, Booleans]]) -> list[tuple[Integers, Integers]]:
    """Ways to group the rows: every row's group, and the group that each suspect may stand for."""
    block, whole = np.cumsum(rows), np.zeros(len(rows), int)
    sets = [(whole, whole[rows]), (block, block[rows] - 1), (block, block[rows])]
    labelled = np.array([has_label for _, has_label in keys]).T
    for pattern in np.unique(labelled, axis=0)[: 2**CAPTION_COLUMNS]:
        group = whole
        for codes, _ in compress(keys, pattern):
            group = pd.factorize(group * len(rows) + codes)[0]
        sets.append((group, np.where((labelled == pattern).all(axis=1), group[rows], -1)))
    return sets


def _within(sets: list[tuple[Integers, Integers]], columns: Any) -> Floats:
    """Each column's sum over each suspect's group, or NaN if it has none."""
    totals = [[np.append(np.bincount(g, each), np.nan)[own] for each in columns] for g, own in sets]
    return np.array(totals)
