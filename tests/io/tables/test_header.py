import pytest

from tallies import InputError


def test_one_column_is_one_column(read):
    assert read("rating\ngood\nbad\n").to_dict("list") == {"rating": ["good", "bad"]}
    assert read("dose\n1,5\n2,25\n", columns="dose").to_dict("list") == {"dose": [1.5, 2.25]}


def test_names_are_found_in_any_case_and_spacing(read):
    table = read("Site  Name , VISITS\na,1\n", columns=["site name", "visits"])
    assert table.to_dict("list") == {"site name": ["a"], "visits": [1]}


def test_names_that_differ_in_case_stay_apart(read):
    assert read("n,N\n1,2\n", columns=["N", "n"]).to_dict("list") == {"n": [1], "N": [2]}
    with pytest.raises(InputError, match="Unknown column 'N'"):
        read("n,x\n1,2\n", columns=["N", "n"])


def test_a_misspelt_name_gets_the_nearest(read):
    with pytest.raises(InputError, match="Did you mean 'prénom'"):
        read("A title\nprénom;n\na;1\n", columns=["prenom", "n"])


@pytest.mark.parametrize("columns", [None, ["n"]])
def test_a_repeated_name_is_refused(read, columns):
    with pytest.raises(InputError, match="'n' twice, in columns 1 and 3"):
        read("n,x,n\n1,2,3\n", columns=columns)


def test_columns_that_are_not_asked_for_are_not_judged(read):
    table = read('n,x,n,y\n1,2,3,"1,234"\n', columns=["x"])
    assert table.to_dict("list") == {"x": [2]}


def test_other_columns_can_be_carried_along_as_written(read):
    table = read('id,n,y,y\n007,1,"1,234",NA\n', columns=["n"], keep_others=True)
    assert table.iloc[0].to_dict() == {
        "id": "007",
        "n": 1,
        "y (column 3)": "1,234",
        "y (column 4)": "NA",
    }


def test_row_names_without_a_heading(read):
    assert list(read('"","x"\n"1",5\n"2",6\n')) == ["(column 1)", "x"]


def test_a_comma_in_a_name_does_not_make_it_the_separator(read):
    table = read("site;price, EUR\na;1,5\nb;2,5\n", columns=["price, EUR"])
    assert table["price, EUR"].tolist() == [1.5, 2.5]
