"""`tallies shrink`."""

from typing import Any

import click

import tallies as tl
from tallies.cli import options
from tallies.cli.command import Command, InputFile
from tallies.cli.findings import parameters
from tallies.cli.output import Answer, Output, save_figure
from tallies.cli.source import Source, cluster
from tallies.cli.table import Table, beside
from tallies.text import bullets, equal_tailed, paragraph

COUNTS = ("successes", "trials", "events", "exposure")


@click.command(cls=Command, short_help="Estimate many proportions or rates together.")
@click.argument("file", type=InputFile())
@click.option("--successes", metavar="COLUMN", help="For proportions: how many succeeded.")
@click.option("--trials", metavar="COLUMN", help="Out of how many.")
@click.option("--events", metavar="COLUMN", help="For rates: how many events were seen.")
@click.option("--exposure", metavar="COLUMN", help="In how much time or space.")
@click.option("--covariates", metavar="FORMULA", help="What the prior's mean depends on.")
@options.priors
@options.plot
@options.output
@options.mass
@options.ess
@options.seed
@options.scheduler
@options.source
def shrink(
    source: Source,
    covariates: str | None,
    priors: tuple[str, ...],
    plot: str | None,
    output: Output,
    mass: float,
    ess: int,
    seed: int,
    scheduler: str | None,
    **given: Any,
) -> None:
    """Estimate each row's proportion or rate, with a prior learned from all the rows.

    A row with little data is pulled towards the rest, so that 1 of 1 no longer beats 90 of 100.
    The result has the columns of FILE, and then each row's raw value, estimate and interval.

    \b
    Examples:
      tallies shrink products.csv --successes liked --trials reviews --output ranked.csv
      tallies shrink visits.csv --events visits --exposure days --covariates season
    """
    counts = {name: given[name] for name in COUNTS if given[name] is not None}
    if list(counts) not in (["successes", "trials"], ["events", "exposure"], ["events"]):
        raise click.UsageError("Give --successes and --trials, or --events and --exposure.")
    chosen = options.parse_priors(priors)
    columns = _columns(list(counts.values()), covariates)
    with cluster(scheduler) as client:
        spread = source.in_parts(columns, for_cluster=client is not None)
        data = source.read(columns, keep_others=True) if spread is None else spread
        result = tl.shrink(
            data, **counts, covariates=covariates, priors=chosen, mass=mass, ess=ess, rng=seed
        )
    if plot:
        save_figure(result.plot(), plot)
    parts = [data] if spread is None else source.each_part(columns)
    table = Table.of_frames(beside(part, result.table.loc[part.index]) for part in parts)
    heading = paragraph(
        f"Each row's {result.quantity}, with {equal_tailed(mass)}s.",
        f"The learned prior has a mean of {result.pooled:.4g}.",
    )
    output.write(
        Answer(
            text=lambda: [heading, table, bullets("Notes", result.notes)],
            table=lambda: table,
            document=lambda: {
                "quantity": result.quantity,
                "mass": mass,
                "pooled": result.pooled,
                "parameters": parameters(result.fit, mass),
                "rows": table,
            },
            notes=result.notes,
        )
    )


def _columns(counts: list[str], covariates: str | None) -> dict[str, str]:
    """The columns to read, and what each holds."""
    from tallies.design import columns_used
    from tallies.formula.expressions import quoted
    from tallies.shrinkage.rates import right_side

    formula = f"{quoted(counts[0])} ~ {right_side(covariates)}"
    return {**columns_used(formula), **dict.fromkeys(counts, "number")}
