import os
from pathlib import Path

import pytest

import tallies as tl

FIT = "fit visits.csv 'visits ~ 1' --family poisson"


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(tl, "fit", lambda *_, **__: pytest.fail("the work was started"))


@pytest.mark.usefixtures("no_work")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--output ./visits.csv", "is an input"),
        ("--report link", "is an input"),
        ("--save twin", "is an input"),
        ("--save one --report ./one", "Two outputs"),
        ("--output nowhere/result.csv", "no folder"),
        ("--output result.ods", "but not .ods"),
        ("--plot figure.doc", "should end in .png"),
    ],
)
def test_outputs_are_checked_before_the_work(tallies, options, cause):
    Path("link").symlink_to("visits.csv")
    os.link("visits.csv", "twin")
    assert cause in tallies.refusal(f"{FIT} {options}")


def test_a_file_in_a_parquet_folder_is_an_input(tallies):
    Path("parts").mkdir()
    tl.dataset("visits").to_parquet("parts/0.parquet")
    command = "fit parts 'visits ~ 1' --family poisson --save parts/0.parquet"
    assert "is an input" in tallies.refusal(command)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (KeyboardInterrupt(), "Aborted"),
        (MemoryError(), "not enough memory"),
        (tl.ConvergenceError("It would not \x1b[31mconverge."), "would not \\x1b[31mconverge"),
    ],
)
def test_other_failures_end_with_status_1_and_keep_the_old_output(
    tallies, monkeypatch, failure, message
):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(tl, "fit", fail)
    Path("result.csv").write_text("old")
    assert message in tallies(f"{FIT} --output result.csv", status=1).stderr
    assert Path("result.csv").read_text() == "old"
