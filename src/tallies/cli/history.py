"""`tallies history`."""

from typing import Any

import click

import tallies as tl
from tallies.cli import beliefs, deciding, options
from tallies.cli.command import Command, InputFile
from tallies.cli.output import Answer, Output
from tallies.cli.source import TableFile
from tallies.cli.table import OutputTable
lazy from tallies.experiments.numbers import amount


@click.command(cls=Command, short_help="Make a prior from earlier studies.")
@click.argument("file", type=InputFile())
@options.counted
@click.option("--robust", type=deciding.ShareType(), help="Give this weight to a vague component.")
@options.priors
@options.plot
@options.output
@options.mass
@options.seed
@options.source
def history(
    source: TableFile,
    robust: float | None,
    priors: tuple[str, ...],
    output: Output,
    mass: float,
    seed: int,
    **given: Any,
) -> None:
    """Find the proportion or rate to expect in a new study, from a row for each earlier one.

    The result can be given as --prior to plan, experiment, update and compare.

    \b
    Examples:
      tallies history months.csv --successes orders --trials visitors --robust 0.2
      tallies history trials.csv --events relapses --exposure years --prior "sd=HalfNormal(0.5)"
    """
    names = {role: name for role, name in given.items() if name is not None}
    if set(names) not in options.COUNTED_FORMS:
        raise click.UsageError("Give --successes and --trials, or --events and --exposure.")
    data = source.read(dict.fromkeys(names.values(), "number"))
    prior = tl.historical_prior(data, **names, priors=options.parse_priors(priors), rng=seed)
    prior = prior if robust is None else prior.robust(robust)
    size, unit = prior.effective_size(), "trials" if "trials" in names else "units of exposure"
    worth = f"It is worth {amount(size)} {unit}."
    row = {"distribution": prior.text, **beliefs.summary(prior, mass), "effective_size": size}
    output.write(
        Answer(
            text=lambda: [repr(prior), f"A new study: {prior.describe(mass)}.\n{worth}"],
            table=lambda: OutputTable.of_rows([row]),
            document=lambda: {**row, "mass": mass},
            figure=prior.plot,
        )
    )
