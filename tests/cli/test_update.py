import math

import pytest


def test_a_proportion(tallies):
    document = tallies.json("update --successes 12 --trials 18 --predict 10")
    assert document["posterior"]["distribution"] == "Beta(13, 7)"
    assert document["log_evidence"] == pytest.approx(-math.log(19))
    assert document["predictive"]["mean"] == pytest.approx(6.5)
    assert "Beta(17, 11)" in tallies("update --successes 12 --trials 18 --prior 'Beta(5,5)'").stdout


def test_the_default_prior_of_a_rate_does_not_depend_on_the_unit(tallies):
    days, seconds = (
        tallies.json(f"update --events 7 --exposure {exposure}")["posterior"]["upper"]
        for exposure in (3, 3 * 86400)
    )
    assert days == pytest.approx(86400 * seconds)


def test_a_prior_that_is_not_conjugate(tallies):
    command = "update --events 10000 --exposure 100 --prior 'LogNormal(4, 2)'"
    assert tallies.json(command)["posterior"]["mean"] == pytest.approx(100, rel=1e-3)


def test_shares(tallies):
    rows = tallies.csv("update --counts 1,2,3 --prior 'Dirichlet(2, 1, 1)'")
    means = [float(row["mean"]) for row in rows if row["part"] == "posterior"]
    assert means == pytest.approx([0.3, 0.3, 0.4])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--successes 20 --trials 18", "20"),
        ("--successes 2 --exposure 3", "--trials"),
        ("--counts 1,2 --prior 'Beta(1, 1)'", "Dirichlet"),
    ],
)
def test_bad_input_gets_its_cause(tallies, arguments, cause):
    assert cause in tallies.refusal(f"update {arguments}")


def test_a_range_and_a_bayes_factor(tallies):
    found = tallies.json("update --successes 3 --trials 3 --above 0.5 --bayes-factor 0.5")
    assert (found["probability"], found["bayes_factor"]) == pytest.approx((15 / 16, 2))


def test_named_counts_and_their_score(tallies):
    command = "update --counts no=1,maybe=2,yes=4 --scores -100,0,100"
    assert tallies.json(command)["score"]["mean"] == pytest.approx(30)
    assert tallies.csv(command)[2]["category"] == "yes"
    assert "Average score: mean 30," in tallies(command).stdout
