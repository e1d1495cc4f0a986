"""A survey's questions as diverging bars."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tallies.answers.words import signed, to_precision
from tallies.plots import curves, intervals
from tallies.plots.labelling import add_legend, name_x_axis
from tallies.plots.panels import figure_of, grid
from tallies.plots.style import INK, MUTED

WIDTH, QUESTION_LETTERS = 9.0, 38
SMALLEST_LABELLED = 0.06  # of the axis


def draw_survey(table: pd.DataFrame, levels: Sequence[str], ax: Axes | None) -> Figure:
    """From `Survey.summary`. The middle of the scale lies at zero."""
    questions, by = list(table.index), table.index.names[1:]
    if by:  # a number says nothing without its column
        questions = [f"{x}: {y if isinstance(y, str) else f'{by[0]} {y}'}" for x, y in questions]
    shares = table.iloc[:, 4:].to_numpy()
    height = intervals.rows_height(questions, 2, QUESTION_LETTERS) + intervals.MARGIN
    (panel,) = grid(1, (WIDTH, height), ax)
    intervals.label_rows(panel, questions, QUESTION_LETTERS)
    lower_half = np.clip(len(levels) / 2 - np.arange(len(levels)), 0, 1)
    starts = -(shares @ lower_half)
    low, high = starts.min() - 0.02, starts.max() + 1.02
    rows, colours = np.arange(len(table)), curves.level_colours(len(levels))
    curves.stack_shares(panel, shares.T, starts, colours, SMALLEST_LABELLED * (high - low))
    panel.axvline(0, color=MUTED, linewidth=0.8, zorder=0.6)
    panel.set_xlim(low, high)
    panel.xaxis.set_major_formatter(lambda value, _: f"{abs(value):.0%}")
    name_x_axis(panel, "share of answers, either side of the scale's middle")

    bands = table.iloc[:, 1:4].to_numpy()
    numbers = [
        map(signed, to_precision(bands[np.ptp(bands, axis=1).argmax()], each.tolist()))
        for each in bands
    ]
    beside = panel.secondary_yaxis("right")
    beside.set_ticks(rows, ["{} ({} to {})".format(*each) for each in numbers])
    beside.tick_params(length=0, labelsize=8.5, labelcolor=INK)
    beside.spines["right"].set_visible(False)
    panel.annotate(
        "mean score\n(95% interval)",
        (1, 1),
        (4, 3),
        xycoords="axes fraction",
        textcoords="offset points",
        size="small",
        color=MUTED,
    )
    add_legend(
        [panel], [(Patch(color=colour), each) for colour, each in zip(colours, levels, strict=True)]
    )
    return figure_of(panel)
