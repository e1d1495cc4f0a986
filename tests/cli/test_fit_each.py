import pytest

TABLE = "site,y\na,30\na,50\nb,-1\nc,4\nc,NA\nc,400\n"
FIT = "fit - 'y ~ 1' --family poisson --by site --ess 200"


def test_a_failure_is_reported_and_the_rest_are_kept(tallies):
    a, b, c = tallies.json(FIT, stdin=TABLE)["estimates"]
    assert [a["median"], c["median"]] == pytest.approx([3.69, 5.31], abs=0.03)
    assert b["median"] is None
    assert "line 4" in b["error"]


def test_as_text_the_remarks_stand_below_the_table(tallies):
    _, table, notes, failures = tallies(FIT, stdin=TABLE).stdout.split("\n\n")
    assert [line.split()[0] for line in table.splitlines()] == ["site", "a", "c"]
    assert "'c': Left out 1 row" in notes
    assert failures.startswith("Not fitted\n  - 'b': ")
