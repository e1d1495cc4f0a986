import csv
import io
import json
import shlex

import pytest
from click.testing import CliRunner

import tallies as tl
from tallies.cli import main
from tallies.datasets import EXAMPLES


class Tallies:
    """Runs the program in this process, with its arguments as they would be typed."""

    def __call__(self, arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, shlex.split(arguments), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, arguments, **options):
        text = self(f"{arguments} --format json", **options).stdout
        return json.loads(text, parse_constant=pytest.fail)

    def csv(self, arguments, **options):
        text = self(f"{arguments} --format csv", **options).stdout
        return list(csv.DictReader(io.StringIO(text)))

    def refusal(self, arguments, **options):
        result = self(arguments, status=2, **options)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture
def tallies(tmp_path, monkeypatch):
    """The program, in a folder that holds the example tables."""
    monkeypatch.chdir(tmp_path)
    for name in EXAMPLES:
        tl.dataset(name).to_csv(f"{name}.csv", index=False)
    return Tallies()
