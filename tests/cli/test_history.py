import pytest


def test_the_prior_can_be_given_to_other_commands(tallies):
    found = tallies.json(
        "history admissions.csv --successes admit --trials applications --robust 10%"
    )
    assert 0.25 < found["mean"] < 0.55
    assert found["effective_size"] < 10  # the departments differ widely
    again = tallies.json(f"update --successes 0 --trials 0 --prior '{found['distribution']}'")
    assert again["posterior"]["sd"] == pytest.approx(found["sd"])
