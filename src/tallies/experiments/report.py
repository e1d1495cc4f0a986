"""The report of an experiment."""

import os
from typing import Any

from tallies.experiments import figure as figures
from tallies.experiments.numbers import likelihood
from tallies.experiments.result import Experiment
from tallies.report import pictures
from tallies.report.page import write_page


def write_experiment(result: Experiment, path: str | os.PathLike[str], command: str | None) -> None:
    """See `Experiment.report`."""
    write_page("experiment.html", lambda: _sections(result) | {"command": command}, path)


def _sections(result: Experiment) -> dict[str, Any]:
    told = result.telling
    arms, lifts = (
        pictures.panel(figures.arms_height(told)),
        pictures.panel(figures.lifts_height(told)),
    )
    figures.draw_arms(arms, told)
    figures.draw_lifts(lifts, told)
    leader, contrast = told.overall[told.leader], told.scale.contrast
    return {
        "told": told,
        "notes": result.notes,
        "leader": leader,
        "chance": likelihood(leader["p_better"]),
        "pictures": [
            pictures.picture(arms, "The arms", told.heading),
            pictures.picture(lifts, f"Against {told.names[0]}", f"The {contrast} of each arm"),
        ],
    }
