from pathlib import Path

import pytest


def test_questions_are_scored_sorted_and_drawn(tallies):
    Path("s.csv").write_text("id,a,b\n1,low,high\n2,low,high\n3,high,\n")
    command = "survey s.csv a b --levels low,high --scores 0,100 --label b=Pay --plot s.svg"
    first, second = tallies.json(command)["questions"]
    assert (first["question"], first["answers"], second["answers"]) == ("Pay", 2, 3)
    assert first["median"] == pytest.approx(100 * 0.5 ** (1 / 3), abs=1.5)  # Beta(3, 1)
    assert Path("s.svg").stat().st_size
