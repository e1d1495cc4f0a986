import io

import pandas as pd
import pytest

from tallies import InputError

ROWS = "dept,sex,k,n\nA,f,5,10\nA,m,6,20\nB,f,7,30\nB,m,9,45\n"


@pytest.mark.parametrize(
    "text",
    [
        ROWS + "TOTAL,,27,105\n",
        ROWS + "Total,f,12,40\nTotal,m,15,65\n",
        ROWS.replace("B,f", "A,All,11,30\nB,f") + "B,All,16,75\n",
        ROWS.replace("B,f", "A Total,,11,30\nB,f") + "B Total,,16,75\nGrand Total,,27,105\n",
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
    "rows",
    ["All,,27,105\n", ",,27,105\n", "Total,,25,100\n", "Europe,x,27,105\n", "Average,,7,26\n"],
)
def test_what_may_be_totals_is_refused(read, rows):
    with pytest.raises(InputError, match=r"Line 6 looks like a row of .*--skip 6.*--keep 6"):
        read(ROWS + rows, columns=["k", "n"])
    assert len(read(ROWS + rows, columns=["k", "n"], skip=[6])) == 4
    kept = read(ROWS + rows, columns=["k", "n"], keep=[6])
    assert (len(kept), kept.attrs["notes"]) == (5, [])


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


@pytest.mark.parametrize("name", ["Total", "All"])
def test_the_margins_of_a_pivot_table(read, name):
    clean = pd.read_csv(io.StringIO(ROWS))
    options = {"index": "dept", "columns": "sex", "margins": True, "margins_name": name}
    table = read(clean.pivot_table(aggfunc="sum", **options).stack().to_csv())
    assert table.to_dict("list") == clean.to_dict("list")
    assert table.attrs["notes"] == ["Passed over lines 4,7-10: totals of other rows."]
    with pytest.raises(InputError, match="--skip 4,7-10"):
        read(clean.pivot_table(aggfunc="mean", **options).stack().to_csv())


def test_totals_of_money(read):
    assert read("site,paid\na,$1\nb,$20\nc,$30\nTotal,$51\n")["paid"].tolist() == [1, 20, 30]


def test_several_statistics_under_a_table(read):
    with pytest.raises(InputError, match="--skip 6-7"):
        read(ROWS + "Mean,,7,26\nSD,,2,15\n")


@pytest.mark.parametrize("sites", [900, 1100])
def test_very_many_subtotals(read, sites):
    block = "s{0},f,{0}\ns{0},m,7\ns{0},Total,{1}\n"
    rows = "".join(block.format(site, site + 7) for site in range(1, sites + 1))
    assert len(read("site,sex,k\n" + rows)) == 2 * sites


def test_a_first_row_that_nearly_adds_up(read):
    with pytest.raises(InputError, match="--skip 2"):
        read(ROWS.replace("A,f", "Total,,28,107\nA,f"))


def test_margins_by_a_column_of_numbers(read):
    rows = "year,sex,k\n2020,f,5\n2021,f,7\n2020,m,6\n2021,m,9\n2020,Total,11\n2021,Total,16\n"
    with pytest.raises(InputError, match="--skip 6-7"):
        read(rows)


@pytest.mark.parametrize(
    "text",
    [
        "op,k\nPartial knee,1\nPartial hip,2\nTotal knee,3\nShoulder,0\nTotal hip,0\nAnkle,1",
        "site,k,comment\na,1,\nb,2,\nc,3,a total waste\nd,0,\ne,1,\nf,4,\n",
        "grade,k\nAverage,12\nGood,30\nPoor,5\n",
        "grade,k\n" + "Good,1\nPoor,0\nAverage,1\nAverage,0\n" * 3,
    ],
)
def test_rows_that_only_resemble_totals_stay(read, text):
    table = read(text, columns=["k"])
    assert (len(table), table.attrs["notes"]) == (len(text.splitlines()) - 1, [])


def test_a_small_sum_under_a_caption_may_be_chance(read):
    with pytest.raises(InputError, match="--keep 4"):
        read("removal,k\nNone,1\nPartial,2\nTotal,3\n")
    assert len(read("sex,k\nf,10\nm,20\nTotal,30\n")) == 2


def test_subtotals_that_nearly_add_up(read):
    with pytest.raises(InputError, match="--skip 4,7"):
        read(ROWS.replace("B,f", "A,Total,12,31\nB,f") + "B,Total,15,73\n")


@pytest.mark.parametrize("groups", [2, 6])
def test_subtotals_with_no_caption_are_betrayed_by_their_total(read, groups):
    block = "site {},7,22\nyoung,3,10\nold,4,12\n"
    rows = "".join(map(block.format, range(groups)))
    text = f"Row Labels,k,n\n{rows}Grand Total,{7 * groups},{22 * groups}\n"
    with pytest.raises(InputError, match=f"line {3 * groups + 2}, so some are subtotals"):
        read(text)
    assert read(text, skip=range(2, 3 * groups, 3))["k"].tolist() == [3, 4] * groups
    assert len(read(text, keep=[3 * groups + 2])) == 3 * groups + 1


def test_percentages_need_not_add_up(read):
    table = read("site,k,n,rate\na,3,10,30%\nb,5,20,25%\nc,8,20,40%\nTotal,16,50,32%\n")
    assert table["rate"].tolist() == [0.3, 0.25, 0.4]


def test_a_last_rating_of_average_that_no_mean_could_be(read):
    assert len(read("rating,n\nGood,50\nPoor,30\nAverage,20\n")) == 3
    with pytest.raises(InputError, match="row of averages"):
        read("rating,n\nGood,50\nPoor,30\nAverage,33\n")


@pytest.mark.parametrize(("others", "refused"), [(4, True), (5, False)])
def test_one_of_many_columns_may_nearly_add_up_by_chance(read, others, refused):
    rows = {"place": "a", "Sarthe": 40, "Seine": 60, "Somme": 95, "Tarn": 300}
    text = "".join(f"{name},{value}{',7' * others}\n" for name, value in rows.items())
    text = text.replace(",7" * others, "".join(f",x{at}" for at in range(others)), 1)
    if refused:
        with pytest.raises(InputError, match="--keep 4"):
            read(text)
    else:
        assert len(read(text)) == 4
