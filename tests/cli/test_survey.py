from pathlib import Path

import pytest


def test_questions_are_scored_sorted_and_drawn(tallies):
    Path("s.csv").write_text("id,a,b\n1,low,high\n2,low,high\n3,high,\n")
    command = "survey s.csv a b --levels low,high --scores 0,100 --label b=Pay --plot s.svg"
    first, second = tallies.json(command)["questions"]
    assert (first["question"], first["answers"], second["answers"]) == ("Pay", 2, 3)
    assert first["median"] == pytest.approx(100 * 0.5 ** (1 / 3), abs=1.5)  # Beta(3, 1)
    assert Path("s.svg").stat().st_size


def test_an_export_is_read_without_naming_its_questions(tallies):
    rows = ["01/02/2024 10:00,A,Agree", "01/02/2024 10:05,B,Disagree", "03/02/2024 9:00,B,skip"]
    Path("s.csv").write_text("\n".join(["Timestamp,team,pay", *rows]))
    found = tallies.json("survey s.csv --by team --missing skip")["questions"]
    assert [(each["team"], each["answers"]) for each in found] == [("A", 1), ("B", 1)]
