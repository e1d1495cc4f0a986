import pytest

from tallies import InputError

TABLE = "site,k,n\na,1,10\nb,2,30\nc,4,25\n"


def test_whatever_is_passed_over_is_named(read):
    table = read(
        "Trial results\n\nsite,k,n\n,count,count\na,1,10\n\nb,2,30\nsite,k,n\nc,4,25\nd,9,9\n"
        "Total,7,65\n\nSource: a ledger, 2024\n",
        skip=[10],
    )
    assert table.index.tolist() == [5, 7, 9]
    assert set(table.attrs["notes"]) == {
        "Passed over line 1: above the header.",
        "Passed over line 10: left out as asked.",
        "Passed over line 11: totals of other rows.",
        "Passed over line 13: notes under the table.",
        "Passed over line 4: units.",
        "Passed over line 6: blank.",
        "Passed over line 8: the header again.",
    }


def test_a_clean_file_has_no_notes(read):
    assert read(TABLE + "\n\n").attrs["notes"] == []


@pytest.mark.parametrize("first", ["5+,3+", "<5,"])
def test_a_first_row_of_odd_values_is_data(read, first):
    table = read(f"k,n\n{first}\n1,10\n2,30\n4,25\n")
    assert table["k"].tolist() == [first.split(",")[0], "1", "2", "4"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (TABLE.replace("a,", ",many,few\na,"), 2),
        (TABLE + "Hospital of the Holy Cross,,\n", 5),
        (TABLE + "* Lund,3,20\n", 5),
    ],
)
def test_what_may_be_data_is_asked_about(read, text, line):
    with pytest.raises(InputError, match=f"--skip {line} .* --keep {line}"):
        read(text)
    assert (len(read(text, skip=[line])), len(read(text, keep=[line]))) == (3, 4)


def test_data_above_the_header_are_not_a_title(read):
    with pytest.raises(InputError, match=r"Line 1 .* --skip 1"):
        read("z,3,12\n" + TABLE, columns=["k"])


def test_a_last_row_with_only_a_label_is_data(read):
    assert len(read("arm,won\nB: the new page,yes\nA,\n\nB: the new page,\n")) == 3


def test_a_blank_in_a_lone_column_is_a_missing_value(read):
    assert read('won\nyes\n\nyes\n""\n\n')["won"].isna().tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": [9]}, "no row on line 9"),
        ({"keep": [1]}, "header is on line 1"),
        ({"skip": [2], "keep": [2]}, "both"),
        ({"skip": ["2"]}, "numbers of lines"),
        ({"skip": [2, 3, 4]}, "no rows"),
    ],
)
def test_lines_that_cannot_be_skipped_or_kept(read, options, message):
    with pytest.raises(InputError, match=message):
        read(TABLE, **options)


def test_values_that_are_their_columns_names_are_not_the_header_again(read):
    table = read("treated,cured\ntreated,cured\ncontrol,cured\ntreated,ill\n")
    assert (len(table), table.attrs["notes"]) == (3, [])
    with pytest.raises(InputError, match="--keep 2,4"):
        read("smoker\nsmoker\nnon-smoker\nsmoker\n")
    assert read("k\n1\nk\n2\n")["k"].tolist() == [1, 2]


def test_a_header_among_words_is_not_guessed(read):
    text = "name,city,\nAnn,,\nBob,Lund,x\nCy,Ystad,y\n"
    with pytest.raises(InputError, match="Line 3 or one above may be the header"):
        read(text)
    assert len(read(text, columns=["name"])) == 3
    assert len(read("Guests\nname,city\nAnn,Lund\nBob,Ystad\n")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "stars,n\n*,1\n**,3\n***,8\n",
        "name,kind,n\nOhio,state,3\nIowa,state,5\nTrust Territory of the Pacific Islands,former,\n",
    ],
)
def test_last_rows_that_only_resemble_footnotes(read, text):
    assert len(read(text)) == 3


def test_blank_rows_at_either_end_are_named(read):
    assert read("k,n\n,\n1,2\n3,4\n,\n").attrs["notes"] == ["Passed over lines 2,5: blank."]
