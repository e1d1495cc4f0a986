import numpy as np
import pandas as pd
import pytest

from tallies import InputError
from tallies.io.tables import delimited


def test_rows_are_indexed_by_their_line(read):
    table = read('Title\n\nname,n\na,1\n\n"two,\nlines, here",2\nc,3\n')
    assert table.index.name == "line"
    assert table["n"].to_dict() == {4: 1, 6: 2, 8: 3}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("b,1,234,x\n", "Line 3 has 4 cells, but the header has 3"),
        ("b,1,234,\n", "Line 3 has 4 cells"),
        ("b,7\n", "Line 3 has 2 cells"),
        ('b,2,"open\n', "quote .* on line 3"),
        ('"b,2,x\n"c",3,x\n', "quote .* on line 3"),
        ('",2,x\n",3,x\n', "quote .* on line 3"),
    ],
)
@pytest.mark.parametrize("bulk_bytes", [0, 10**6])
def test_a_row_whose_cells_may_have_slipped_is_refused(
    read, monkeypatch, rows, message, bulk_bytes
):
    monkeypatch.setattr(delimited, "BULK_BYTES", bulk_bytes)
    with pytest.raises(InputError, match=message):
        read(f"name,n,note\na,1,\n{rows}d,4,x\n", columns=["name", "n"])


def test_empty_cells_may_be_left_off_the_ends_of_rows(read):
    assert read("name,n,note\na,1\nb,2,odd\nc,3\n", columns=["n"])["n"].tolist() == [1, 2, 3]


def unchanged(text):
    return text


@pytest.mark.parametrize(
    ("change", "in_bulk"),
    [
        (unchanged, True),
        (lambda text: "Title\r\n\r\n" + text.replace("\n", "\r\n"), True),
        (lambda text: text.replace(",", ";").replace(".", ","), True),
        (lambda text: text.replace(",a,", ',"a, ""b""",'), True),
        (lambda text: text + "Total,,,,,\n", True),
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
        f"{rng.poisson(3)},{row % 50:03},x"
        for row in range(400)
    ]
    text = change("\n".join(["row,group,x,y,id,unused", *lines, ""]))
    columns = ["group", "x", "y", "id"]
    row_by_row = read(text, columns=columns)
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    if in_bulk:
        monkeypatch.delattr(delimited, "gather")
    pd.testing.assert_frame_equal(read(text, columns=columns), row_by_row)
