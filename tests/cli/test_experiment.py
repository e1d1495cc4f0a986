import re
from pathlib import Path

import pytest

import tallies as tl

ADMISSIONS = "experiment admissions.csv --arm gender --successes admit --trials applications"


def test_the_command_gives_what_python_does(tallies):
    found = tallies.json(f"{ADMISSIONS} --control male --by dept --more 500")
    result = tl.experiment(
        tl.dataset("admissions"), arm="gender", successes="admit", trials="applications",
        control="male", by="dept", rng=1,
    )  # fmt: skip
    assert found["decision"] == result.decision
    assert found["arms"][1]["chance_of_success"] == result.chance_of_success(500)["female"]
    assert [row["mean"] for row in found["segments"]] == list(result.table["mean"])


def test_a_prior_for_one_arm(tallies):
    found = tallies.json(f"{ADMISSIONS} --prior 'male=Mixture([Beta(mean=0.4, sd=0.1)], [1])'")
    assert found["priors"]["female"] == "Beta(1, 1)"
    assert found["priors"]["male"].startswith("Mixture")


def test_ratings_from_a_file_with_a_total(tallies):
    Path("r.csv").write_text(
        "v,r,n\n" + "a,bad,1\na,good,1\nb,good,1\nb,good,1\n" * 3 + "Total,,12\n"
    )
    command = "experiment r.csv --arm v --rating r --levels bad,good --scores 0,10"
    rows = tallies.csv(f"{command} --prior 'Dirichlet(2, 2)'")
    assert [float(row["mean"]) for row in rows] == pytest.approx([5, 8])


def test_the_tutorial_prints_what_it_shows(tallies):
    page = (Path(__file__).parents[2] / "docs" / "tutorial-experiment.md").read_text("utf-8")
    printed = ""
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if kind == "csv":
            Path("checkout.csv").write_text(block)
        elif kind == "sh":
            printed = tallies(block.replace("\\\n", " ").removeprefix("tallies")).stdout
        else:
            assert block in printed
    assert "<h1>Choose new.</h1>" in Path("checkout.html").read_text("utf-8")


def test_users_and_days_are_found_among_the_other_columns(tallies):
    Path("u.csv").write_text("user_id,v,y\n1,a,1\n2,a,0\n3,b,1\n4,b,0\n5,a,1\n5,b,1\n,a,0\n,b,0\n")
    command = "experiment u.csv --arm v --successes y"
    assert [arm["size"] for arm in tallies.json(command)["arms"]] == [3, 3]
    assert [arm["size"] for arm in tallies.json(f"{command} --user ''")["arms"]] == [4, 4]
    Path("d.csv").write_text(
        "d,v,k,n\nMon,a,180,9000\nMon,b,20,1000\nTue,a,40,1000\nTue,b,360,9000"
    )
    assert tallies.json("experiment d.csv --arm v --successes k --trials n")["winner"] is None
