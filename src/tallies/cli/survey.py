"""`tallies survey`."""

import click

import tallies as tl
from tallies.cli import options, questions
from tallies.cli.command import Command, InputFile
from tallies.cli.output import Answer, Output
from tallies.cli.source import TableFile
from tallies.cli.table import OutputTable, rows_of
from tallies.text import equal_tailed


@click.command(cls=Command, short_help="Estimate a survey's many questions at once.")
@click.argument("file", type=InputFile())
@click.argument("names", metavar="[QUESTION]...", nargs=-1)
@click.option("--by", metavar="COLUMN", help="Estimate each question within each of its values.")
@click.option("--levels", metavar="A,B,C", help="The answers, from lowest to highest.")
@click.option("--scores", metavar="1,2,3", help="A number for each level, for the mean score.")
@questions.label
@options.plot
@options.output
@options.mass
@options.seed
@options.source
def survey(
    source: TableFile,
    names: tuple[str, ...],
    by: str | None,
    levels: str | None,
    scores: str | None,
    labels: tuple[str, ...],
    output: Output,
    mass: float,
    seed: int,
) -> None:
    """Give each QUESTION's mean score and shares, from a FILE with a row for each respondent.

    Without any QUESTION, it takes the columns that hold the words of a scale.

    \b
    Examples:
      tallies survey staff.csv --by department
      tallies survey staff.csv pay hours training --plot staff.png
      tallies survey staff.xlsx Q1 Q2 Q3 --levels poor,fair,good --label Q1=Pay
    """
    scale = None if levels is None else options.split(levels)
    columns = dict.fromkeys(names, "label" if scale else "either")
    data = source.read(columns | ({by: "label"} if by and names else {}), labels=scale or ())
    found = tl.survey(
        data,
        names or None,
        by=by,
        levels=scale,
        scores=options.by_category(scores, "--scores"),
        labels=questions.parse_labels(labels, list(data)),
        rng=seed,
    )
    heading = f"Each question's mean score, with its {equal_tailed(mass)}, and its shares"
    table = OutputTable.of_rows(rows_of(found.summary(mass)))
    fields = {"mass": mass, "levels": found.levels, "questions": table}
    output.write(Answer.of(heading, table, lambda: fields, found.notes, found.plot))
