import pandas as pd
import pytest

from tallies import InputError


@pytest.fixture
def column(read):
    """Read `values` as the column x, beside a column of `other`."""

    def column(values, other="a", separator="\t", role="either", **options):
        lines = [f"x{separator}other", *(f'"{value}"{separator}"{other}"' for value in values)]
        table = read("\n".join(lines), columns={"x": role}, **options)
        return [None if pd.isna(value) else value for value in table["x"]]

    return column


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1e3", "+2", ".5", "−2.25", "１２"], [1000, 2, 0.5, -2.25, 12]),
        (["1,234", "1,234.5"], [1234, 1234.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "5"], [1.234, 5]),
        (["1 234", "1\u202f234,5", "1'234"], [1234, 1234.5, 1234]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["50%", "12.5%", ""], [0.5, 0.125, None]),
        (["1", "NA", "n/a", ".", "#DIV/0!"], [1, None, None, None, None]),
        (["None", "null", "yes", "no", "NA"], ["None", "null", "yes", "no", None]),
        (["EU", "NA", "APAC", ""], ["EU", "NA", "APAC", None]),
        (["TRUE", "false", ""], [True, False, None]),
        (["007", "7", "12"], ["007", "7", "12"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (["10 mg", "20 mg"], ["10 mg", "20 mg"]),
        (["1,5", "2,5", "oops"], ["1.5", "2.5", "oops"]),
        (["1", "2", "None"], ["1", "2", "None"]),
    ],
    ids=str,
)
def test_values(column, written, meant):
    assert column(written) == meant


def test_roles(column):
    assert column(["1.10", "1.1", "2"], role="label") == ["1.10", "1.1", "2"]
    assert column(["01", "12"], role="number") == [1, 12]


def test_the_spellings_of_missing_can_be_added_to_or_replaced(column):
    assert column(["1", "-99", "-99.0", "NA"], missing=[-99]) == [1, None, None, None]
    assert column(["good", "No answer", "NA"], missing="No answer") == ["good", None, None]
    assert column(["EU", "NA"], missing=["NA"]) == ["EU", None]
    assert column(["good", "N/A", "?"], only_missing=["?"]) == ["good", "N/A", None]


@pytest.mark.parametrize("rows", [5, 30_000])
@pytest.mark.parametrize("odd", ["inf", "0012"])
def test_the_size_of_a_file_changes_no_value(column, odd, rows):
    values = column([f"{row}.25" for row in range(rows)] + [odd])
    assert (values[1], values[-1]) == ("1.25", odd)


@pytest.mark.parametrize(
    ("written", "options"),
    [
        (["987", "1,234"], {"separator": ","}),
        (["987", "1.234"], {"separator": ";"}),
        (["987", "1.234"], {"other": "2,5"}),
        (["987", "12.500"], {}),
        (["2,5", "1.234"], {}),
        (["2.5", "1,234"], {}),
    ],
    ids=str,
)
def test_thousands_or_decimals_is_never_guessed(column, written, options):
    with pytest.raises(InputError, match=f"'{written[1]}' on line 3.*--decimal"):
        column(written, **options)


def test_another_column_or_the_option_tells_the_decimal_mark(column):
    assert column(["1,234"], other="2.5") == column(["1,234"], decimal=".") == [1234]
    assert column(["1,234"], other="2,5") == column(["1,234"], decimal=",") == [1.234]


def test_mixed_marks_are_refused(column):
    with pytest.raises(InputError, match=r"'1,5' on line 2.*'2\.5' on line 3"):
        column(["1,5", "2.5"])
    with pytest.raises(InputError, match=r"'2\.5' on line 3"):
        column(["1,5", "2.5"], decimal=",")


def test_measurements_with_a_unit_do_not_become_labels(column):
    with pytest.raises(InputError, match="Remove 'kg'"):
        column([f"{weight} kg" for weight in range(60, 80)])
