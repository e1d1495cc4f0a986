"""Whole-process times of the commands, beside scripts that use Bambi and PreliZ."""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

import tallies as tl
from benchmarks.compiled_peers import PYTHON
from benchmarks.harness import duration, print_table, print_versions, ratio, seconds, use_cores

FORMULA = "admit | trials(applications) ~ gender"
BAMBI = """
import bambi, pandas
data = pandas.read_csv("admissions.csv")
model = bambi.Model("p(admit, applications) ~ gender", data, family="beta_binomial")
fitted = model.fit(inference_method="nutpie", chains=4, cores=1, progressbar=False, random_seed=1)
print(fitted.posterior["gender"].mean())
"""


def process_seconds(folder, *arguments, repeats=5, python=sys.executable):
    """The first run is not counted: it fills the disk's cache, and the peer's compiler's."""
    command = [python, *arguments]
    return seconds(
        lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), repeats
    )


def rows(folder):
    bambi = (
        "a warm Bambi script with nutpie",
        process_seconds(folder, "-c", BAMBI, repeats=1, python=PYTHON),
    )
    preliz = "`import preliz`", process_seconds(folder, "-c", "import preliz", repeats=3)
    numpy = "`import numpy`", process_seconds(folder, "-c", "import numpy")
    for arguments, (peer, theirs) in [
        (["fit", "admissions.csv", FORMULA, "--family", "beta_binomial"], bambi),
        (["update", "--successes", "12", "--trials", "18"], preliz),
        (["elicit", "--lower", "0.05", "--upper", "0.45", "--mode", "0.25"], preliz),
        (["compare", "A=10/100", "B=20/100"], preliz),
        (["--help"], numpy),
    ]:
        ours = process_seconds(folder, "-m", "tallies", *arguments)
        yield (
            f"`tallies {arguments[0]}`",
            duration(ours),
            peer,
            duration(theirs),
            ratio(theirs / ours),
        )


if __name__ == "__main__":
    use_cores()
    compileall.compile_dir(Path(tl.__file__).parent, quiet=1)  # as an installed copy is
    print_versions("preliz", peers=["bambi", "nutpie"])
    with tempfile.TemporaryDirectory() as folder:
        tl.dataset("admissions").to_csv(Path(folder, "admissions.csv"), index=False)
        print_table(["command", "time", "peer", "peer's time", "ratio"], rows(folder))
