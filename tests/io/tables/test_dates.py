import pandas as pd
import pytest

from tallies import InputError


@pytest.fixture
def days(read):
    def days(*values, role="either", **options):
        text = "day\tn\n" + "".join(f"{value}\t1\n" for value in values)
        column = read(text, columns={"day": role}, **options)["day"]
        return [str(each).removesuffix(" 00:00:00") for each in column]

    return days


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%m-%Y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M:%S %p"),
        *("%Y-%m-%dT%H:%M:%S.%f", "%d.%m.%y", "%d%b%Y", "%a, %d %b %Y", "%A, %B %d, %Y"),
    ],
)
def test_dates_are_read_as_they_were_written(days, form):
    times = pd.date_range("2023-12-25", periods=200, freq="27h30min")
    meant = times if "%M" in form else times.normalize()
    assert days(*times.strftime(form), "NA") == [
        *(str(each).removesuffix(" 00:00:00") for each in meant),
        "NaT",
    ]


def test_zones(days):
    assert days("2024-01-02T23:00-05:30") == ["2024-01-02 23:00:00-05:30"]
    assert days("2024-01-02 03:00+01", "2024-07-02 03:00+0200", "2024-07-02 03:00Z") == [
        "2024-01-02 03:00:00+01:00",
        "2024-07-02 03:00:00+02:00",
        "2024-07-02 03:00:00+00:00",
    ]


def test_an_unclear_order_is_asked_for(days):
    with pytest.raises(InputError, match=r"'01/02/2024' on line 3.*--date-order"):
        days("01/01/2024", "01/02/2024")
    assert days("01/02/2024", date_order="dmy") == ["2024-02-01"]
    assert days("01/02/2024", date_order="mdy") == ["2024-01-02"]
    assert days("01/02/2024", role="label") == ["01/02/2024"]


def test_dates_that_fit_no_order_are_refused(days):
    with pytest.raises(InputError, match=r"'01/13/2024' on line 3 and '13/01/2024' on line 2"):
        days("13/01/2024", "01/13/2024")
    with pytest.raises(InputError, match="'2023-02-29' on line 2: there is no such day"):
        days("2023-02-29")


@pytest.mark.parametrize(
    "text", ["1.2.10", "10.30.15", "2010-11", "10-11-12", "3/4", "May", "12:30"]
)
def test_codes_are_not_dates(days, text):
    assert days(text) == [text]


@pytest.mark.parametrize("form", ["%Y-%m", "%Y/%m", "%m/%Y", "%YM%m", "%b %Y", "%B %Y", "%Y-%b"])
def test_months(days, form):
    months = pd.period_range("2010-11", periods=15, freq="M")
    assert days(*months.strftime(form), "NA") == [*map(str, months), "NaT"]


def test_seasons_are_not_months(read):
    assert read("when\n2010-11\n2011-12\n")["when"].tolist() == ["2010-11", "2011-12"]
    assert read("when\n2011-12\n2012-13\n")["when"].tolist() == ["2011-12", "2012-13"]
    assert read("when\n2010-11\n2010-12\n")["when"].dtype == "period[M]"
