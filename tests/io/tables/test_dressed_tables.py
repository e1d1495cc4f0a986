"""A clean table, dressed up as people do, gives that table or an error, and never another."""

import csv
import io
import re
from collections import Counter

import numpy as np
import pytest

from tallies import InputError

HEADER = ["site", "arm", "k", "n"]
LOOKALIKES = ["Total knee", "Total", "All", "Average", "All Saints", "Sum of us", "Net total"]
TITLES = [["Trial results, 2024"], ["Exported", "2024-01-03"], ["Total by site"], ["n"], []]
FOOTNOTES = [["Source: a ledger"], ["* not audited"], ["Figures may change, as they come in"]]
UNITS = [["", "", "count", "(people)"], ["", "", "n", "n"], ["", "", "cured", "treated"]]


def pick(rng, items):
    return items[rng.integers(len(items))]


def clean_rows(rng, lookalike):
    sites = [f"site {letter}" for letter in "abcdef"[: rng.integers(2, 7)]]
    arms = ["old", "new", "both doses"][: rng.integers(2, 4)]
    if lookalike:
        labels = pick(rng, [sites, arms])
        labels[rng.integers(len(labels))] = pick(rng, LOOKALIKES)
    size = pick(rng, [4, 30, 2000])
    rows = [
        [site, arm, *sorted(rng.integers(1, size, 2).tolist())] for site in sites for arm in arms
    ]
    if lookalike and rng.random() < 0.5:  # a number that is the sum of those above it
        at = rng.integers(2, len(rows))
        rows[at][3] = sum(row[3] for row in rows[:at])
    return rows


def summary(site, arm, rows, how=sum):
    return [site, arm, *(how([row[at] for row in rows]) for at in (2, 3))]


def with_totals(rng, rows):
    word, kind = pick(rng, ["Total", "TOTAL", "All", "Overall", "Sum", "Total:"]), rng.integers(8)
    by_site, by_arm = (
        {row[at]: [r for r in rows if r[at] == row[at]] for row in rows} for at in (0, 1)
    )
    grand = summary(word, pick(rng, ["", word]), rows)
    if kind < 3:
        name = pick(rng, [lambda site: (site, word), lambda site: (f"{site} total", "")])
        order = pick(rng, [1, -1])
        blocks = [
            [block, [summary(*name(site), block)]][::order] for site, block in by_site.items()
        ]
        margins = [summary(word, arm, block) for arm, block in by_arm.items()]
        dressed = [row for block in blocks for part in block for row in part]
        return dressed + [[], [grand], [*margins, grand]][kind]
    if kind == 3:
        grand[2:] = [round(value * rng.uniform(0.9, 1.1)) for value in grand[2:]]
    if kind == 4:
        return [*rows, summary("Average", "", rows, lambda values: round(np.mean(values)))]
    return rows if kind == 5 else pick(rng, [[*rows, grand], [grand, *rows]])


def dressed(rng, rows):
    above = [pick(rng, TITLES) for _ in range(rng.integers(3))]
    units = [pick(rng, UNITS)] * (rng.random() < 0.2)
    below = [[]] * rng.integers(2) + [pick(rng, FOOTNOTES)] * (rng.random() < 0.5)
    lines = [*above, HEADER, *units, *rows, *below]
    if rng.random() < 0.5:  # as a spreadsheet saves it
        lines = [line + [""] * (len(HEADER) - len(line)) for line in lines]
    text = io.StringIO()
    csv.writer(text, delimiter=pick(rng, ",;\t")).writerows(lines)
    return text.getvalue(), {number for number, line in enumerate(lines, 1) if any(line)}


def named_lines(notes):
    listed = (re.match(r"Passed over lines? ([\d,-]+)", note)[1] for note in notes)
    ends = (span.split("-") for spans in listed for span in spans.split(","))
    return {line for each in ends for line in range(int(each[0]), int(each[-1]) + 1)}


def outcome(read, seed):
    rng = np.random.default_rng(seed)
    rows = clean_rows(rng, lookalike=seed % 3 > 0)
    text, filled = dressed(rng, rows if seed % 3 == 1 else with_totals(rng, rows))
    try:
        table = read(text, columns=pick(rng, [None, HEADER, ["arm", "k", "n"]]))
    except InputError as error:
        if "--skip" not in str(error):
            raise
        return "error"
    assert table[["arm", "k", "n"]].to_numpy().tolist() == [row[1:] for row in rows], text
    assert len(filled - {*table.index} - named_lines(table.attrs["notes"])) == 1  # the header
    return "clean"


def test_the_clean_table_or_an_error(read):
    outcomes = Counter(outcome(read, seed) for seed in range(200))
    assert outcomes["clean"] > outcomes["error"]  # an error for everything would be no use


@pytest.mark.parametrize("seed", [329, 848, 1337])
def test_totals_among_real_labels_of_their_kind_are_not_read_as_data(read, seed):
    assert outcome(read, seed) in ("clean", "error")  # which compares the rows
