import pytest

from tallies.datasets import EXAMPLES


def test_every_example_is_fitted(tallies):
    assert list(tallies.json("demo")) == [*EXAMPLES, "notes"]


@pytest.mark.parametrize("name", ["admissions", "survey"])
def test_the_commands_shown_repeat_the_example(tallies, name):
    text, _, commands = tallies(f"demo {name}").stdout.partition("\nTo do this yourself\n")
    write, fit = commands.replace("\\\n", "").strip().split("\n")
    tallies(write.removeprefix("tallies"))
    assert text.endswith(tallies(fit.strip().removeprefix("tallies")).stdout)
