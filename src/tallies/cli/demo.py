"""`tallies demo`."""

import shlex
from collections.abc import Iterator

import click

import tallies as tl
from tallies.cli import options
from tallies.cli.command import Command, OutputFile
from tallies.cli.output import Answer, Output
from tallies.cli.table import OutputTable
from tallies.datasets import EXAMPLES
from tallies.io.atomic import atomic_write
from tallies.text import WIDTH, paragraph
lazy from tallies.cli.findings import Findings


@click.command(cls=Command, short_help="Fit the example tables.")
@click.argument("name", type=click.Choice(list(EXAMPLES)), required=False)
@click.option(
    "--data", type=OutputFile(".csv"), help="Write the example's table, to try things on."
)
@options.report
@options.output
@options.seed
def demo(name: str | None, data: str | None, report: str | None, output: Output, seed: int) -> None:
    """Fit an example of proportions, of counts and of ratings, or only the one that is named.

    --data and --report are for one example; without a name, for the first.

    \b
    Examples:
      tallies demo
      tallies demo survey --report survey.html
      tallies demo visits --data visits.csv
    """
    names = [name] if name else list(EXAMPLES)
    found = {name: _fit(name, seed) for name in names}
    if data:
        with atomic_write(data) as file:
            tl.dataset(names[0]).to_csv(file, index=False)
    if report:
        found[names[0]].fit.report(report, command=f"tallies demo {names[0]} --seed {seed}")
    output.write(
        Answer(
            text=lambda: (section for name in names for section in _text(name, found[name])),
            table=lambda: OutputTable.of_rows(
                {"example": name, **row} for name in names for row in found[name].rows()
            ),
            document=lambda: {name: found[name].document() for name in names},
            notes=[f"{name}: {note}" for name in names for note in found[name].fit.notes],
        )
    )


def _fit(name: str, seed: int) -> Findings:
    example = EXAMPLES[name]
    fit = tl.fit(example.formula, tl.dataset(name), family=example.family, rng=seed)
    return Findings(fit, answers=[fit.effect(example.effect)])


def _text(name: str, findings: Findings) -> Iterator[str | OutputTable]:
    example = EXAMPLES[name]
    flags = ["--family", example.family, "--effect", example.effect]
    for levels in example.ordered.values():
        flags += ["--levels", ",".join(levels)]
    yield f"== {name} ".ljust(WIDTH, "=")
    yield paragraph(example.description, example.source)
    yield from findings.text()
    yield (
        "To do this yourself\n"
        f"  tallies demo {name} --data {name}.csv\n"
        f'  tallies fit {name}.csv "{example.formula}" \\\n'
        f"      {shlex.join(flags)}"
    )
