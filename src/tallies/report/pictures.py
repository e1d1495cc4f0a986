"""The report's figures: one panel each, sized for a phone, as SVG in data addresses."""

import base64
import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from matplotlib import style
from matplotlib.axes import Axes

from tallies.answers.check.checks import Check
from tallies.answers.estimates.result import Estimates
from tallies.answers.intervals import ranked_groups
from tallies.answers.marginal.curves import effect_curve
from tallies.answers.predict.history import has_history, histories
from tallies.answers.predict.periods import time_of
from tallies.answers.quantity import Asked, quantity_for
from tallies.answers.terms import Shape
from tallies.answers.words import Words
from tallies.plots import effects, frequencies, groups, levels, terms
from tallies.plots.estimates import Chart, draw_estimates
from tallies.plots.labelling import add_legend
from tallies.plots.panels import figure_of, grid
from tallies.regression.record import Fitted
from tallies.report.tables import TableLine, asked_lines, extreme_lines
from tallies.report.wording import HEADLINES, Wording

WIDTH, TALLEST_CURVE = 4.4, 3.2  # inches
MOST_GROUP_EFFECTS = 12
# Text stays text, which the reader's fonts can show in any script; and ids do not vary by run.
SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "tallies"}
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
# The settings are global: a second report would take the first one's for the user's own.
_ONE_AT_A_TIME = threading.Lock()


class Picture(NamedTuple):
    """A figure's caption, its description for those who cannot see it, and its address."""

    title: str
    description: str
    source: str


@contextmanager
def own_settings() -> Iterator[None]:
    """Draw the same pictures whatever the user's matplotlib settings, and then restore those."""
    with _ONE_AT_A_TIME, style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def of_estimates(given: Sequence[Estimates]) -> Iterator[tuple[Picture, list[TableLine]]]:
    """Each result that was asked for, with its table."""
    for found in given:
        ax = panel(Chart(found.told).height)
        draw_estimates(found, False, ax)
        title = found.told.title
        yield picture(ax, title, f"{title}, with 95% intervals"), list(asked_lines(found.told))


def of_effects(fit: Fitted, wording: Wording, whose: str | None, asked: Asked) -> Iterator[Picture]:
    """The strongest predictors. Ratings are stacked, unless a few bands can show them."""
    words, quantity = wording.words, quantity_for(fit, asked)
    for variable, _, _, partner, _ in wording.overview.associations[:HEADLINES]:
        ratings = bool(quantity.levels)
        by = None if ratings else partner
        curve = effect_curve(fit, variable, by, whose, quantity, words)
        stacked = ratings and (not curve.numeric or len(quantity.levels) > effects.MOST_LEVELS)
        height = levels.levels_height(curve) if stacked else effects.effect_height(curve)
        ax = panel(TALLEST_CURVE if curve.numeric else height)
        (levels.draw_stacked if stacked else effects.draw_effect)(fit, curve, by, ax)
        if ax.yaxis_inverted():  # rows of levels, whose variable the caption names
            ax.set_ylabel("")
        title = f"{curve.title}, by {words.name(by)}" if by else curve.title
        yield picture(ax, title, f"The {curve.quantity} against {title}")


def of_groups(fit: Fitted, words: Words) -> Iterator[tuple[Picture, list[TableLine]]]:
    """Each kind of group effect, with a table of its extreme groups."""
    for ranked in islice(ranked_groups(fit), MOST_GROUP_EFFECTS):
        ax = panel(groups.groups_height(ranked))
        groups.draw_groups(ax, ranked, fit.family.scale)
        title = ranked.titled(words)
        yield picture(ax, title, f"{title}, for each group in order"), list(extreme_lines(ranked))


def of_terms(fit: Fitted, found: Sequence[Shape], words: Words) -> Iterator[Picture]:
    """The data over time, if the model has one, and then each term."""
    if has_history(fit):
        (history,), ax = histories(fit, None, None), panel(TALLEST_CURVE + 0.3)
        add_legend([ax], terms.draw_history(ax, fit, history, words))
        title = f"The average by {words.name(str(time_of(fit)))}" + ", and a forecast" * bool(
            history.ahead
        )
        yield picture(ax, title, f"{title}, with 95% intervals")
    for shape in found:
        ax = panel(terms.shape_height(shape))
        terms.draw_shape(ax, shape, words)
        yield picture(ax, shape.term.name, f"What {shape.term.name} adds, with 95% intervals")


def of_check(fit: Fitted, check: Check, words: Words) -> Picture:
    outcome = words.title(fit.design.recipe.outcome_name)
    ax = panel(frequencies.bars_height(check.frequencies.index))
    frequencies.draw_check(ax, check, outcome)
    return picture(ax, "How often each outcome occurs", f"Observed and simulated {outcome}")


def panel(height: float) -> Axes:
    return grid(1, (WIDTH, height), None)[0]


def picture(ax: Axes, title: str, description: str) -> Picture:
    svg = io.BytesIO()
    figure_of(ax).savefig(svg, format="svg", metadata=NO_METADATA)
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return Picture(title, description, source)
