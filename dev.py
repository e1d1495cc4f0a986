"""Run the demo, the tests, the linters or the manual, each in a virtual environment of its own.

    python3 dev.py demo | test | lint | docs [more arguments]

It needs only Python 3.15 or newer, and makes `.venv-TASK` beside this file on first use.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Each task's extras, and its commands. Further arguments go to the last command.
TASKS = {
    "demo": ("", ["tallies demo"]),
    "test": ("[test]", ["pytest --numprocesses auto"]),
    "lint": ("[lint]", ["ruff check", "ruff format --check", "lint-imports", "mypy"]),
    "docs": ("[docs]", ["mkdocs build --strict"]),
}


def environment(task: str, extras: str) -> Path:
    """The folder of the task's programs, set up again whenever pyproject.toml has changed."""
    folder = ROOT / f".venv-{task}"
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    wanted, installed = (ROOT / "pyproject.toml").read_bytes(), folder / "pyproject.toml"
    if not installed.exists() or installed.read_bytes() != wanted:
        print(f"Installing into {folder.name} ...", file=sys.stderr)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        run(programs / "python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}")
        installed.write_bytes(wanted)
    return programs


def run(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def main() -> None:
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit("tallies needs Python 3.15 or newer.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extras, commands = TASKS[sys.argv[1]]
    programs = environment(sys.argv[1], extras)
    for command in commands:
        program, *arguments = command.split()
        run(programs / program, *arguments, *(sys.argv[2:] if command == commands[-1] else []))


if __name__ == "__main__":
    main()
