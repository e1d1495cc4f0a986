"""The report of a ranking."""

import os
from typing import Any

import numpy as np

from tallies.plots import intervals
from tallies.report import pictures
from tallies.report.page import write_page
from tallies.shrinkage.figure import plot_shrinkage
from tallies.shrinkage.record import Shrunken
from tallies.text import label, percent

TOP, BOTTOM = 40, 10


def write_ranking(result: Shrunken, path: str | os.PathLike[str], command: str | None) -> None:
    """See `Shrinkage.report`."""
    write_page("ranking.html", lambda: _sections(result) | {"command": command}, path)


def _sections(result: Shrunken) -> dict[str, Any]:
    table = result.table.assign(size=result.sizes).dropna(subset="mean")
    if "rank" not in table:
        table = table.sort_values("mean", ascending=False, kind="stable")
        table["rank"] = table["mean"].rank(method="min", ascending=False)
    factor, unit = (100, "%") if result.size_name == "trials" else (1, "")
    width = factor * (table["upper"] - table["lower"]).iloc[:TOP].median()
    decimals = int(np.clip(2 - np.floor(np.log10(2 * width + 1e-12)), 0, 9))

    def shown(value: float) -> str:
        return "" if np.isnan(value) else f"{factor * value:,.{decimals}f}{unit}"

    def rows(part: Any) -> list[list[str]]:
        interval = f"{percent(result.mass)} interval"
        header = [table.index.name or "row", "rank", result.size_name, "raw", "estimate", interval]
        return [header] + [
            [
                label(name),
                f"{row['rank']:,.0f}",
                f"{row['size']:,.10g}",
                shown(row["raw"]),
                shown(row["mean"]),
                f"{shown(row['lower'])} to {shown(row['upper'])}",
            ]
            for name, row in zip(part.index, part.to_dict("records"), strict=True)
        ]

    first, few = table.iloc[0], len(table) <= intervals.MOST_ROWS
    ax = pictures.panel(intervals.rows_height(list(table.index)) + intervals.MARGIN if few else 3.4)
    plot_shrinkage(result, ax)
    overlapping = (table["upper"] >= first["lower"]) & (table["lower"] <= first["upper"])
    whole = len(table) <= TOP + BOTTOM
    return {
        "result": result,
        "count": len(table),
        "top": rows(table if whole else table.iloc[:TOP]),
        "bottom": [] if whole else rows(table.iloc[-BOTTOM:]),
        "rivals": int(overlapping.sum()) - 1,
        "pooled": shown(result.pooled),
        "picture": pictures.picture(ax, "Raw values and estimates", f"Shrunken {result.quantity}"),
    }
