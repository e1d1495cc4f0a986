"""The report of an experiment."""

import os
from typing import Any

from tallies.experiments import figure as figures
from tallies.experiments.numbers import likelihood
from tallies.experiments.sentences import Telling
from tallies.report import pictures
from tallies.report.page import write_page


def write_experiment(told: Telling, path: str | os.PathLike[str], **shown: Any) -> None:
    """See `Experiment.report`. `shown` has its notes and its command."""
    write_page("experiment.html", lambda: _sections(told) | shown, path)


def _sections(told: Telling) -> dict[str, Any]:
    arms, lifts = (
        pictures.panel(figures.arms_height(told)),
        pictures.panel(figures.lifts_height(told)),
    )
    figures.draw_arms(arms, told)
    figures.draw_lifts(lifts, told)
    leader, contrast = told.overall[told.leader], told.scale.contrast
    return {
        "told": told,
        "leader": leader,
        "chance": likelihood(leader["p_better"]),
        "pictures": [
            pictures.picture(arms, "The arms", told.heading),
            pictures.picture(lifts, f"Against {told.names[0]}", f"The {contrast} of each arm"),
        ],
    }
