"""The headers of survey tools' exports, which take several rows."""

import re
from collections.abc import Sequence
from itertools import accumulate

from tallies.io.tables.grid import Row
from tallies.io.tables.numbers import is_number

_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_NO_ITEM = ("", "Response", "Open-Ended Response")
_QUESTION = re.compile(r"\S+ \S+ .*\?( - .*)?", re.DOTALL)
# "Question - Item" in Qualtrics, "Question [Item]" in Google Forms, "Code. Question" in LimeSurvey.
_PARTS = re.compile(r"(.+) - (.+)|(.+) \[(.+)\]|(\S+)\. (.+)")


def short_names(wording: str) -> list[str]:
    """The parts of a heading, by which its column may be asked for too."""
    parts = _PARTS.fullmatch(wording)
    return list(filter(None, parts.groups())) if parts else []


def survey_header(head: Sequence[Row], found: int) -> tuple[range, Row, Row] | None:
    """The rows of a header of several, its names and its wording. `found` is a likely header."""
    for at, row in enumerate(head[1:], 1):
        above = head[at - 1]
        if all(map(_IMPORT_ID.match, filter(None, row))):  # Qualtrics: codes, wording and these
            return range(first := max(at - 2, 0), at + 1), head[first], above
        if _squashed(above[:2]) == ["respondentid", "collectorid"] and not any(row[:2]):
            return range(at - 1, at + 1), _joined(above, row), ()  # SurveyMonkey
    for at in range(max(found, 1), min(found + 2, len(head))):
        above, row = head[at - 1 : at + 1]
        if signs_of_wording(above, row, head[at + 1 :]) > 1:
            if set(_NO_ITEM[1:]).intersection(row):
                return range(at - 1, at + 1), _joined(above, row), ()
            if sum(map(bool, above)) >= sum(map(bool, row)):
                return range(at - 1, at + 1), above, row
    return None


def signs_of_wording(header: Row, row: Row, below: Sequence[Row]) -> int:
    """How many cells are a heading again, or a question, unlike all the cells under them."""
    if any(map(is_number, row)) or row == header:
        return 0
    signs = 0
    for at, (name, cell) in enumerate(zip(_squashed(header), _squashed(row), strict=True)):
        if cell and (cell in (name, "responseid") or row[at] in _NO_ITEM):
            signs += all(other[at] != row[at] for other in below)
        elif _QUESTION.fullmatch(row[at]):
            signs += not any("?" in other[at] for other in below)
    return signs


def _joined(questions: Row, items: Row) -> Row:
    """A question stands above the first of its items."""
    carried = list(accumulate(questions, lambda before, question: question or before, initial=""))[
        1:
    ]
    return [
        own if item in _NO_ITEM else f"{question} - {item}"
        for own, question, item in zip(questions, carried, items, strict=True)
    ]


def _squashed(row: Row) -> list[str]:
    return [cell.casefold().replace(" ", "") for cell in row]
