import csv
import json
import math

import numpy as np
import pytest

from tallies.cli.output import Answer, Output
from tallies.cli.table import OutputTable


@pytest.fixture
def written(tmp_path):
    def written(name, *parts):
        table = OutputTable(parts)
        answer = Answer(lambda: [table], lambda: table, lambda: {"rows": table}, ["A note."])
        Output.choose(None, str(tmp_path / name)).write(answer)
        return (tmp_path / name).read_text(encoding="utf-8")

    return written


def test_labels_are_not_live_formulas(written):
    labels = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "-2.5", "a=b"]
    text = written("out.csv", {"=name": labels, "x": [-1.5] * 8})
    names, numbers = zip(*csv.reader(text.splitlines()), strict=True)
    assert names == ("'=name", *(f"'{label}" for label in labels[:6]), "-2.5", "a=b")
    assert numbers[1] == "-1.5"


def test_csv_in_parts_has_one_header(written):
    assert written("out.csv", {"x": [0.1]}, {"x": [2]}) == "x\n0.1\n2\n"


def test_json_is_strict(written):
    text = written("out.json", {"x": [math.nan, -math.inf, np.float64(0.1), np.int64(2), "é"]})
    assert json.loads(text, parse_constant=pytest.fail) == {
        "rows": [{"x": value} for value in (None, None, 0.1, 2, "é")],
        "notes": ["A note."],
    }


def test_labels_cannot_act_on_a_terminal(written):
    text = written("out.txt", {"name": ["\x1b[2J[bold]a\nb", "山田"], "x": [1.0, 22.5]})
    assert text.splitlines() == [
        "name                   x",
        "\\x1b[2J[bold]a\\nb   1.00",
        "山田               22.50",
    ]


def test_a_small_number_is_not_shown_as_zero(written):
    assert written("out.txt", {"x": [0.5, 0.25, 3e-7]}).split() == [
        "x",
        "0.5000",
        "0.2500",
        "3e-07",
    ]
