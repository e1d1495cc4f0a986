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
