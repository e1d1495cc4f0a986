"""`tallies shrink`."""

from typing import Any

import click

import tallies as tl
from tallies.cli import deciding, options
from tallies.cli.command import Command, InputFile, command_line
from tallies.cli.output import Answer, Output
from tallies.cli.source import TableFile, cluster
from tallies.cli.table import OutputTable, beside
from tallies.text import equal_tailed, paragraph
lazy from tallies.cli.findings import by_parameter
lazy from tallies.design import columns_used
lazy from tallies.formula.expressions import quoted
lazy from tallies.shrinkage.rates import right_side

COUNTS = (*options.COUNTED, "rating", "weights")


@click.command(cls=Command, short_help="Estimate many proportions or rates together.")
@click.argument("file", type=InputFile())
@options.counted
@click.option("--item", metavar="COLUMN", help="Rank these, from a row for each order or review.")
@click.option("--rating", metavar="COLUMN", help="With --item: the stars or other rating given.")
@click.option("--levels", metavar="A,B,C", help="The ratings from low to high, or failure,success.")
@click.option("--scores", metavar="X,X,X", help="A number for each level.")
@click.option("--weights", metavar="COLUMN", help="How many ratings each row stands for.")
@deciding.better
@click.option("--covariates", metavar="FORMULA", help="What the prior's mean depends on.")
@options.priors
@options.report
@options.plot
@options.output
@options.mass
@options.ess
@options.seed
@options.scheduler
@options.source
def shrink(
    source: TableFile,
    item: str | None,
    levels: str | None,
    scores: str | None,
    covariates: str | None,
    report: str | None,
    priors: tuple[str, ...],
    output: Output,
    mass: float,
    seed: int,
    scheduler: str | None,
    **given: Any,
) -> None:
    """Estimate each row's proportion or rate, with a prior learned from all the rows.

    A row with little data is pulled towards the rest, so that 1 of 1 no longer beats 90 of 100.
    The result has the columns of FILE, and then each row's raw value, estimate and interval.
    With --item it has a row for each item, from best to worst.

    \b
    Examples:
      tallies shrink products.csv --successes liked --trials reviews --output ranked.csv
      tallies shrink visits.csv --events visits --exposure days --covariates season
      tallies shrink reviews.csv --rating stars --item product --report ranking.html
    """
    counts = {name: given[name] for name in COUNTS if given[name] is not None}
    if item is None and set(counts) not in options.COUNTED_FORMS:
        raise click.UsageError(
            "Give --successes and --trials, or --events and --exposure. With a row for each order "
            "or review, give --item, and --successes, --events or --rating."
        )
    scale = None if levels is None else options.split(levels)
    arguments = {
        **given,
        "item": item,
        "levels": scale,
        "scores": options.by_category(scores, "--scores"),
        "covariates": covariates,
        "priors": options.parse_priors(priors),
    }
    columns = _columns(counts, item, covariates)
    with cluster(scheduler) as client:
        spread = None if item else source.in_parts(columns, for_cluster=client is not None)
        if (data := spread) is None:
            data = source.read(columns, keep_others=not item, labels=scale or ())
        result = tl.shrink(data, **arguments, mass=mass, rng=seed)
    if report:
        without = ("report", "plot", "output", "format", "scheduler")
        result.report(report, command=command_line(click.get_current_context(), without))
    if item:
        table = OutputTable.of_frames([beside(result.table.index.to_frame(), result.table)])
    else:
        parts = [data] if spread is None else source.each_part(columns)
        table = OutputTable.of_frames(beside(part, result.table.loc[part.index]) for part in parts)
    heading = paragraph(
        f"Each {item or 'row'}'s {result.quantity}, with {equal_tailed(mass)}s.",
        f"The learned prior has a mean of {result.pooled:.4g}.",
    )

    def document() -> dict[str, Any]:
        return {
            "quantity": result.quantity,
            "mass": mass,
            "pooled": result.pooled,
            "parameters": by_parameter(result.fit.summary(mass)),
            "rows": table,
        }

    output.write(Answer.of(heading, table, document, result.notes, result.plot))


def _columns(counts: dict[str, str], item: str | None, covariates: str | None) -> dict[str, str]:
    """The columns to read, and what each holds."""
    named = {item: "label"} if item else {}
    for role, name in counts.items():
        in_words = role == "rating" or (role == "successes" and "trials" not in counts)
        named[name] = "either" if in_words else "number"
    return {**columns_used(f"{quoted(next(iter(named)))} ~ {right_side(covariates)}"), **named}
