"""The report of an experiment."""

from typing import Any

from tallies.experiments import figure as figures
from tallies.experiments.numbers import likelihood
from tallies.experiments.sentences import Telling
from tallies.report import pictures


def sections(told: Telling, notes: tuple[str, ...], command: str | None) -> dict[str, Any]:
    """What the page of `Experiment.report` is made from."""
    arms = pictures.panel(figures.arms_height(told))
    lifts = pictures.panel(figures.lifts_height(told))
    figures.draw_arms(arms, told)
    figures.draw_lifts(lifts, told)
    leader, contrast = told.overall[told.leader], told.scale.contrast
    return {
        "told": told,
        "notes": notes,
        "command": command,
        "leader": leader,
        "chance": likelihood(leader["p_better"]),
        "pictures": [
            pictures.picture(arms, "The arms", told.heading),
            pictures.picture(lifts, f"Against {told.names[0]}", f"The {contrast} of each arm"),
        ],
    }
