import numpy as np
import pandas as pd
import pytest

from tallies.io.tables import delimited


def unchanged(text):
    return text


@pytest.mark.parametrize(
    ("change", "in_bulk"),
    [
        (unchanged, True),
        (lambda text: "Title\r\n\r\n" + text.replace("\n", "\r\n"), True),
        (lambda text: text.replace(",", ";").replace(".", ","), True),
        (lambda text: text.replace(",a,", ',"a, ""b""",'), True),
        (lambda text: text + "Total,,,1197,,\n", True),
        (lambda text: text + "Source: a ledger,,,,,\n", False),
        (lambda text: text + text, False),
        (lambda text: text + "\n1,a,1.5,1,007,x\n", False),
        (lambda text: text + ",,,,,\n1,a,1.5,1,007,x\n", False),
        (lambda text: text + '1,"a\nb",1.5,1,007,x\n', False),
        (lambda text: text + "1,a,oops,1,007,x\n", False),
    ],
)
def test_reading_in_bulk_changes_nothing(read, monkeypatch, change, in_bulk):
    rng = np.random.default_rng(0)
    lines = [
        f"{row},{rng.choice(['a', 'None', ''])},{rng.choice([f'{rng.normal():.4f}', 'NA'])},"
        f"{row % 7},{row % 50:03},x"
        for row in range(400)
    ]
    text = change("\n".join(["row,group,x,y,id,unused", *lines, ""]))
    columns = ["group", "x", "y", "id"]
    row_by_row = read(text, columns=columns)
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    if in_bulk:
        monkeypatch.delattr(delimited, "gather")
    pd.testing.assert_frame_equal(read(text, columns=columns), row_by_row)
