"""`tallies predict`."""

from collections.abc import Mapping
from typing import Any

import click
lazy import pandas as pd

import tallies as tl
from tallies.cli import options
from tallies.cli.command import Command, InputFile
from tallies.cli.output import Answer, Output
from tallies.cli.questions import QUANTITY, quantity_arguments
from tallies.cli.source import TableFile
from tallies.cli.table import OutputTable, beside
from tallies.text import bullets, equal_tailed
lazy from tallies.answers.estimates.result import Estimates
lazy from tallies.answers.predict.extrapolation import check_percentage
lazy from tallies.answers.predict.prediction import needed_columns
lazy from tallies.answers.quantity import Asked
lazy from tallies.cli.findings import estimates_rows, estimates_text

ROLES = {"numeric": "number", "time": "either"}


@click.command(cls=Command, short_help="Predict new rows from a saved fit.")
@click.argument("model", type=InputFile())
@click.argument("file", type=InputFile(), required=False)
@click.option(
    "--ahead",
    type=click.IntRange(min=1),
    metavar="N",
    help="Forecast the next N times, in place of FILE.",
)
@click.option(
    "--kind",
    type=click.Choice(["mean", "outcome"]),
    default="mean",
    help="The probability or expected count, or the outcome itself.  [default: mean]",
)
@click.option(
    "--groups",
    type=click.Choice(["own", "typical", "population"]),
    default="own",
    help="Each row's own group, a typical group, or the average over groups.  [default: own]",
)
@options.with_all(QUANTITY)
@click.option("--total", is_flag=True, help="Give the sum over the rows, with its interval.")
@click.option("--average", is_flag=True, help="Give their average.")
@click.option("--by", metavar="A,B", help="A total or an average for each value of these columns.")
@click.option("--weights", metavar="COLUMN", help="What each row counts for in them.")
@options.plot
@options.output
@options.mass
@options.seed
@options.source
def predict(
    model: str,
    source: TableFile,
    ahead: int | None,
    kind: str,
    groups: str,
    mass: float,
    seed: int,
    output: Output,
    **given: Any,
) -> None:
    """Predict the rows of FILE from a MODEL that `tallies fit --save` wrote.

    The result has the columns of FILE, and then each row's median, interval, mean and sd. The
    probabilities of ratings take a row for each level.

    \b
    Examples:
      tallies predict visits.tallies next_month.csv
      tallies predict visits.tallies next_month.csv --kind outcome --output forecast.csv
      tallies predict daily.tallies --ahead 30 --kind outcome --plot month.png
      tallies predict daily.tallies --ahead 90 --kind outcome --total --by month
      tallies predict visits.tallies next_month.csv --kind outcome --total --by region
      tallies predict survey.tallies customers.xlsx --groups population
    """
    if (ahead is None) == (source.path is None):
        raise click.UsageError("Give either a FILE of rows to predict, or --ahead N.")
    fit = tl.load(model)
    asked = quantity_arguments(fit, given["quantity"], given["at_least"], given["scores"])
    by, weights = options.split(given["by"] or ""), given["weights"]
    summed = given["total"] + given["average"]
    if summed > 1 or (not summed and (by or weights)):
        raise click.UsageError(
            "Give either --total or --average; --by and --weights are for those."
        )
    if output.plot and not (summed or ahead):
        raise click.UsageError("--plot draws a forecast, totals or averages; add one of those.")
    if output.plot and not summed and (groups != "own" or given["at_least"] is not None):
        raise click.UsageError(
            "A forecast's figure shows the outcome in the fitted groups. With --groups or "
            "--at-least, add --total or --average, or leave out --plot."
        )
    further = dict.fromkeys(by, "either") | ({weights: "number"} if weights else {})
    if ahead is None:
        data = _read(source, fit, kind, groups, asked, further)
        prediction = fit.predict(data, kind, groups, **asked, rng=seed)
    else:
        prediction = fit.forecast(ahead, kind, groups, **asked, rng=seed)
        data = prediction.index.to_frame(index=False)
    if summed:
        found = (prediction.total if given["total"] else prediction.average)(by, weights)
        output.write(_of_sums(found, mass))
        return
    summary = prediction.summary(mass)
    notes = [*prediction.notes, *_notes(summary)]
    table = OutputTable.of_frames([_rows(data, summary)])
    intervals = f", with {equal_tailed(mass)}s" if "mode" not in summary else ""
    heading = f"Predicted {prediction.quantity}{intervals}"
    fields = {"quantity": prediction.quantity, "mass": mass, "predictions": table}
    output.write(
        Answer.of(heading, table, lambda: fields, notes, lambda: fit.plot("forecast", steps=ahead))
    )


def _of_sums(found: Estimates, mass: float) -> Answer:
    table = OutputTable.of_rows(estimates_rows(found, mass))
    return Answer(
        text=lambda: [*estimates_text(found, mass), bullets("Notes", found.notes)],
        table=lambda: table,
        document=lambda: {"quantity": found.quantity, "mass": mass, found.name: table},
        notes=found.notes,
        figure=found.plot,
    )


def _read(
    source: TableFile,
    fit: Any,
    kind: str,
    groups: str,
    asked: Mapping[str, Any],
    further: dict[str, str],
) -> pd.DataFrame:
    variables = fit.design.recipe.variables
    labelled = {name: each.levels for name, each in variables.items() if each.kind != "numeric"}
    columns = further | {
        name: ROLES.get(variables[name].kind, "label") if name in variables else "number"
        for name in needed_columns(fit, kind, groups, Asked(**asked))
    }
    labels = (label for levels in labelled.values() for label in levels)
    data = source.read(columns, keep_others=True, labels=labels)
    for name in data.attrs.get("percentages", ()):
        if name in variables:
            check_percentage(name, variables[name], data[name].abs().max())
    return data


def _rows(data: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    if summary.columns.nlevels == 1:
        return beside(data, summary)
    by_level = summary.stack(future_stack=True)
    return beside(data.loc[by_level.index.droplevel(-1)], by_level.reset_index(-1))


def _notes(summary: pd.DataFrame) -> list[str]:
    lacking = summary.index[summary.isna().all(axis=1)]
    if lacking.empty:
        return []
    rows = "1 row has" if len(lacking) == 1 else f"{len(lacking):,} rows have"
    return [
        f"{rows} a missing predictor and so no prediction, first in {lacking.name} {lacking[0]}."
    ]
