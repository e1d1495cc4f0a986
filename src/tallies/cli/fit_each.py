"""The answer of `tallies fit --by`."""

lazy import pandas as pd

from tallies.cli.output import Answer
from tallies.cli.table import OutputTable
from tallies.errors import listing
from tallies.text import bullets, equal_tailed

MOST_REMARKS = 20


def answer_for_each(results: pd.DataFrame, mass: float) -> Answer:
    """The table of `tl.fit_each`. As text, its long remarks go below it."""
    by = results.columns[0]
    fits = results.drop_duplicates(by).set_index(by)
    failures, notes = _remarks(fits["error"]), _remarks(fits["notes"])
    estimates = results.loc[results["error"].isna(), [by, "parameter", "median", "lower", "upper"]]
    table = OutputTable.of_frames([results])
    return Answer(
        text=lambda: [
            f"Estimates for each {by}, with {equal_tailed(mass)}s",
            OutputTable.of_frames([estimates]),
            bullets("Notes", notes),
            bullets("Not fitted", failures),
        ],
        table=lambda: table,
        document=lambda: {"mass": mass, "estimates": table},
        notes=[f"Not fitted: {failure}" for failure in failures],
    )


def _remarks(texts: pd.Series) -> list[str]:
    """Each distinct text once, after the labels of the fits that it is about."""
    labels: dict[str, list[object]] = {}
    for label, text in texts.dropna().items():
        labels.setdefault(text, []).append(label)
    remarks = [f"{listing(named)}: {text}" for text, named in labels.items() if text]
    if (rest := len(remarks) - MOST_REMARKS) > 0:
        remarks[MOST_REMARKS:] = [f"and {rest:,} more, which --format csv gives."]
    return remarks
