import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import tallies as tl
from tallies.cli import main

PROGRAM = [sys.executable, "-m", "tallies"]


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "tallies", "fit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.startswith("Usage: tallies fit")
    assert not re.search("numpy|scipy|pandas|matplotlib|pyarrow", result.stderr)


def test_version(tallies):
    assert tallies("--version").stdout == f"tallies {tl.__version__}\n"


@pytest.mark.parametrize("name", sorted(set(main.commands) - {"completion"}))
def test_the_examples_in_the_help_are_valid(tallies, name):
    text = tallies(f"{name} --help").stdout.replace("\\\n", " ")
    examples = re.findall(rf"^ +tallies {name}\b(.*)", text, re.MULTILINE)
    assert examples
    for arguments in examples:
        main.commands[name].make_context(name, shlex.split(arguments))


def test_the_manuals_commands_run(tallies):
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
    commands = re.findall(r"^tallies (.*)", page.replace("\\\n", " "), re.MULTILINE)
    assert len(commands) > 10
    for arguments in commands:
        assert tallies(arguments).stdout or "--output" in arguments


def test_completion(tallies):
    assert "_TALLIES_COMPLETE" in tallies("completion bash").stdout
    typed = {
        "_TALLIES_COMPLETE": "bash_complete",
        "COMP_WORDS": "tallies fit --family ordi",
        "COMP_CWORD": "3",
    }
    offered = CliRunner().invoke(main, env=typed, prog_name="tallies").stdout.split()
    assert offered[:2] == ["plain,ordinal", "plain,ordinal_sequential"]


def test_a_broken_pipe_is_silent():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, "update", "--successes", "1", "--trials", "2"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


def run_with(change, *arguments):
    script = f"import os, click, tallies.cli, tallies.__main__\n{change}\ntallies.__main__.run()"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_on_windows_arguments_stay_as_typed(tmp_path):
    (tmp_path / "data1.csv").touch()
    typed = ["~ season", "~", str(tmp_path / "data[1].csv"), "$PATH"]
    change = (
        "import types; click.core.os = types.SimpleNamespace(**{**vars(os), 'name': 'nt'})\n"
        "tallies.cli.main.make_context = lambda name, words, **_: exit(print(*words, sep='|'))"
    )
    assert run_with(change, *typed).stdout == "|".join(typed) + "\n"


def test_sigterm_leaves_no_half_written_file(tmp_path):
    change = "import signal; os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)"
    result = run_with(change, "compare", "a=1/2", "b=2/3", "--output", str(tmp_path / "out.csv"))
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (143, "", [])
