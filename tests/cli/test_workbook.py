import datetime
import math

import openpyxl
import pandas as pd
import pytest

from tallies import InputError
from tallies.cli import workbook
from tallies.cli.output import Answer, Output
from tallies.cli.table import OutputTable


@pytest.fixture
def cells(tmp_path):
    def cells(table):
        Output.choose(None, str(tmp_path / "out.xlsx")).write(Answer(list, lambda: table, dict))
        return openpyxl.load_workbook(tmp_path / "out.xlsx")["Results"]["A"]

    return cells


def test_labels_stay_text(cells):
    labels = ["=1+1", "{=A1}", "007", "1e3", "mailto:a", "<r><t>a</t></r>", "2024-01-01"]
    found = cells(OutputTable([{"=name": labels[:3]}, {"=name": labels[3:]}]))
    assert [cell.value for cell in found] == ["=name", *labels]
    assert {(cell.data_type, cell.hyperlink) for cell in found} == {("s", None)}


def test_other_values_keep_their_kind(cells):
    values = [0.25, True, None, math.nan, math.inf, 2**60]
    found = cells(OutputTable([{"x": values}]))
    assert [cell.value for cell in found] == ["x", 0.25, True, None, None, "inf", str(2**60)]
    days = pd.DataFrame({"day": pd.to_datetime([None, "2024-02-01"])})
    found = cells(OutputTable.of_frames([days]))
    assert [cell.value for cell in found] == ["day", None, datetime.datetime(2024, 2, 1)]


def test_what_a_sheet_cannot_hold_is_refused(cells, monkeypatch, tmp_path):
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    for values in ([1, 2, 3], ["x" * 40_000]):
        with pytest.raises(InputError, match=r"Write this result as \.csv"):
            cells(OutputTable([{"x": values}]))
        assert not list(tmp_path.iterdir())
    assert len(cells(OutputTable([{"x": [1, 2]}]))) == 3
