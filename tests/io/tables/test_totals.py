import pytest

from tallies import InputError

ROWS = "dept,sex,k,n\nA,f,5,10\nA,m,6,20\nB,f,7,30\nB,m,9,45\n"


@pytest.mark.parametrize(
    "text",
    [
        ROWS + "TOTAL,,27,105\n",
        ROWS + ",Gesamt,27,105\n",
        ROWS.replace("A,f", "Overall,,27,105\nA,f"),
        ROWS.replace("B,f", "A,Subtotal,11,30\nB,f") + "B,Subtotal,16,75\nGrand total,,27,105\n",
    ],
)
def test_totals_are_passed_over_even_where_their_caption_is_not_read(read, text):
    assert read(text, columns=["k", "n"])["n"].tolist() == [10, 20, 30, 45]


def test_a_caption_does_not_turn_numbers_into_text(read):
    assert read("year,n\n2020,1\n2021,2\n2022,4\nTotal,7\n")["year"].tolist() == [2020, 2021, 2022]


@pytest.mark.parametrize(
    "rows", ["All,,27,105\n", ",,27,105\n", "Total,,25,100\n", "Total,f,12,40\nTotal,m,15,65\n"]
)
def test_what_may_be_totals_is_refused(read, rows):
    with pytest.raises(InputError, match="Line 6 looks like a row of totals"):
        read(ROWS + rows, columns=["k", "n"])


def test_totals_of_measurements_and_beside_averages(read):
    assert len(read("site,area\na,0.1\nb,0.2\nc,1.4\nTotal,1.7\n")) == 3
    assert len(read("site,share,n\na,0.5,4\nb,1.5,6\nc,1,1\nTotal,1,11\n")) == 3


def test_one_short_column_may_add_up_by_chance(read):
    rows = "rating,n\npoor,10\nfair,20\ngood,30\n"
    assert len(read(rows + "great,60\n")) == 4
    with pytest.raises(InputError, match="row of totals"):
        read(rows + "All,60\n")


def test_total_can_be_a_label(read):
    brands = read("brand,k,n\nShell,3,100\nEsso,5,100\nBP,4,100\nTotal,6,100\n")
    assert brands["brand"].tolist() == ["Shell", "Esso", "BP", "Total"]
    assert len(read("surgery,n\n" + "total,3\npartial,3\npartial,0\n" * 2 + "total,1\n")) == 7
