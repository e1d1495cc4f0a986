from pathlib import Path

import pytest


def test_a_range_and_a_mode(tallies):
    command = "elicit --lower 5% --upper 0.45 --mode 25%"
    assert sum(tallies.json(command)["parameters"].values()) == pytest.approx(19.772, abs=1e-3)
    assert "Beta(5.443, 14.33)" in tallies(f"{command} --plot prior.svg").stdout
    assert b"<svg" in Path("prior.svg").read_bytes()


def test_quantiles_of_a_rate(tallies):
    (row,) = tallies.csv("elicit gamma --quantiles 0.05=2,0.95=10 --mass 0.9")
    assert (float(row["lower"]), float(row["upper"])) == pytest.approx((2, 10))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--lower 0.1", "--upper"),
        ("--lower 5 --upper 45", "5"),
        ("--quantiles 0.1,0.2", "write it like"),
        ("--quantiles 0.1=a", "plain number"),
    ],
)
def test_bad_input_gets_its_cause(tallies, arguments, cause):
    assert cause in tallies.refusal(f"elicit {arguments}")
