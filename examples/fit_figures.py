"""Draw the figures of the README and of the pages on figures, means, surveys and reports.

Run as `python examples/fit_figures.py FOLDER`. The manual's copies are in docs/figures. The
picture of the report is taken only where Chromium is on the PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tallies as tl
from tallies.datasets import EXAMPLES


def fitted(name):
    example = EXAMPLES[name]
    return tl.fit(example.formula, tl.dataset(name), family=example.family, rng=1)


def staff_survey():
    rng = np.random.default_rng(1)
    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    moods = {"pay": -0.8, "team": 1.5, "hours": 0, "training": 0.5}
    person = rng.normal(size=200)
    staff = {
        name: scale[np.digitize(person + mood + rng.logistic(size=200), [-2, -0.7, 0.5, 2])]
        for name, mood in moods.items()
    }
    return tl.survey(staff, list(staff), labels={"pay": "I am paid fairly"}, rng=1)


def photograph_report(fit, picture):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder, "report.html")
        fit.report(page)
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ]
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        flags += [f"--user-data-dir={folder}", "--hide-scrollbars", "--window-size=940,1215"]
        command = [chromium, *flags, f"--screenshot={picture.resolve()}", page.as_uri()]
        subprocess.run(command, check=True, capture_output=True)


def main(folder):
    visits, survey = fitted("visits"), fitted("survey")
    visits.plot("effect", "days", by="promotion").savefig(folder / "readme.png", dpi=160)
    figures = {
        "estimates": visits.plot(),
        "prior": visits.plot("prior", ["promotion", "shape", "sd"]),
        "effect": visits.plot("effect", "season", by="promotion"),
        "levels": survey.plot("levels", "plan"),
        "groups": survey.plot("groups"),
        "check": visits.plot("check"),
        "trace": visits.plot("trace", ["promotion", "shape"]),
    }
    for kind, figure in figures.items():
        figure.savefig(folder / f"fit-{kind}.png", dpi=100)
    formula = "visits ~ promotion * season + offset(log(days)) + (1 | site)"
    crossed = tl.fit(formula, tl.dataset("visits"), family="gamma_poisson", rng=1)
    means = crossed.means(["promotion", "season"], at={"days": 7})
    means.plot().savefig(folder / "means.png", dpi=100)
    staff_survey().plot().savefig(folder / "survey.png", dpi=100)
    photograph_report(visits, folder / "report.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
