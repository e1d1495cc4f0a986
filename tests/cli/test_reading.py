from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import tallies as tl

SITES = "day,site,k,n\n2024-01-01,a,5,10\n2024-01-02,a,6,20\n2024-01-03,b,7,30\n2024-01-04,b,9,45\n"
NOTE = "Passed over line 6"
FIT = "fit sites.csv 'k | trials(n) ~ 1' --family binomial --ess 100"


@pytest.fixture(autouse=True)
def sites(tallies):
    Path("sites.csv").write_text(SITES + "Total,,27,105\n")


@pytest.mark.parametrize(
    "command",
    [
        FIT,
        f"{FIT} --by site",
        "shrink sites.csv --successes k --trials n --ess 100",
        "predict saved.tallies sites.csv --kind outcome",
    ],
)
def test_every_command_says_once_what_was_passed_over(tallies, command):
    tallies(f"{FIT} --save saved.tallies")
    assert tallies(command).stdout.count(NOTE) == 1
    assert tallies(f"{command} --format csv").stderr.count(NOTE) == 1
    assert sum(NOTE in note for note in tallies.json(command)["notes"]) == 1
    tallies(f"{command} --output out.xlsx")
    assert NOTE in openpyxl.load_workbook("out.xlsx")["Notes"]["A2"].value


def test_reports_and_fits_in_python_say_it_too(tallies):
    tallies(f"{FIT} --report page.html")
    assert NOTE in Path("page.html").read_text(encoding="utf-8")
    data = tl.read_table("sites.csv")
    assert NOTE in tl.fit("k | trials(n) ~ 1", data, family="binomial", ess=100).notes[0]
    assert NOTE in tl.shrink(data, successes="k", trials="n", ess=100).notes[0]


def test_skip_and_keep(tallies):
    assert tallies.json(f"{FIT} --keep 6")["observations"] == 5
    assert tallies.json(f"{FIT} --skip 2-3,6")["observations"] == 2
    assert "such as 2,7-9" in tallies.refusal(f"{FIT} --skip 3-2")
    assert "up to" in tallies.refusal(f"{FIT} --skip 1-99999999999")


@pytest.mark.parametrize(("tick", "blank"), [("Yes", ""), ("1", "NULL"), ("TRUE", "")])
def test_the_advice_on_blanks_can_be_followed(tallies, tick, blank):
    Path("ticks.csv").write_text("arm,won\n" + f"a,{tick}\n" * 50 + f"a,{blank}\n" * 450)
    command = "fit ticks.csv 'won ~ 1' --family binomial --ess 200"
    advice = tallies.refusal(command).partition("give ")[2].partition(" or ")[0]
    result = tallies.json(f"{command} {advice}")
    assert result["parameters"]["Intercept"]["median"] == pytest.approx(-2.2, abs=0.1)
    assert result["notes"][0].startswith("A blank in 'won' counts as")


def test_missing_adds_to_the_usual_spellings(tallies):
    Path("plans.csv").write_text("plan,k\n" + "NA,1\nNo answer,2\nfree,3\npro,4\n" * 3)
    command = "fit plans.csv 'k ~ plan' --family poisson --ess 100"
    assert tallies.json(f"{command} --missing 'No answer'")["observations"] == 6
    assert tallies.json(f"{command} --only-missing 'No answer'")["observations"] == 9


def test_dates_get_the_error_of_a_frames_dates(tallies):
    assert "holds dates" in tallies.refusal("fit sites.csv 'k ~ day' --family poisson")


def test_a_workbook_holds_what_csv_does(tallies):
    command = "shrink sites.csv --successes k --trials n --ess 100 --output"
    tallies(f"{command} out.xlsx")
    tallies(f"{command} out.csv")
    pd.testing.assert_frame_equal(
        pd.read_excel("out.xlsx", engine="openpyxl"), pd.read_csv("out.csv")
    )
    assert "cannot be written" in tallies.refusal(f"{command} out.xlsx --format json")


def test_fill_counts_empty_text_in_parquet(tallies):
    pd.DataFrame({"won": ["Yes"] * 50 + ["", " ", None] * 150}).to_parquet("ticks.parquet")
    result = tallies.json("fit ticks.parquet 'won ~ 1' --family binomial --ess 200 --fill won=no")
    assert result["parameters"]["Intercept"]["median"] == pytest.approx(-2.2, abs=0.1)


def test_many_fits_in_python_say_what_was_passed_over():
    data = tl.read_table("sites.csv")
    fits = tl.fit_each("k | trials(n) ~ 1", data, by="site", family="binomial", ess=100)
    assert NOTE in fits.attrs["notes"][0]
