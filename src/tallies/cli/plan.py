"""`tallies plan`."""

from typing import Any

import click

import tallies as tl
from tallies.cli import deciding, options
from tallies.cli.command import Command
from tallies.cli.output import Answer, Output
from tallies.cli.table import OutputTable


@click.command(cls=Command, short_help="Find how large a test must be, and when to stop.")
@click.option("--control", required=True, metavar="RATE", help='Such as 5%, or "Beta(50, 950)".')
@click.option("--treatment", required=True, metavar="RATE", help="With the gain worth finding.")
@click.option("--trials", metavar="N", help="The size of each arm, or CONTROL:TREATMENT.")
@click.option("--power", type=deciding.ShareType(), help="Find the size with this chance of a win.")
@click.option("--looks", default=1, show_default=True, metavar="N", help="How often you will look.")
@deciding.threshold
@click.option(
    "--false-wins", type=deciding.ShareType(), help="Find the threshold that allows so many."
)
@deciding.margin
@deciding.better
@click.option("--allocation", default=1.0, metavar="RATIO", help="Treatment per control, if not 1.")
@click.option("--rates", is_flag=True, help="Events per exposure, not successes in trials.")
@click.option(
    "--prior",
    multiple=True,
    metavar="TEXT",
    help="The prior of both arms; or, given twice, of the control and then the treatment.",
)
@options.plot
@options.output
def plan(
    control: str,
    treatment: str,
    trials: str | None,
    prior: tuple[str, ...],
    output: Output,
    **rest: Any,
) -> None:
    """Work out a rule for a test of two arms: how many are needed, and when to stop.

    The treatment wins at the first look where its probability of being better is above the
    threshold. Give --power to find the size, or --trials to find the power.

    \b
    Examples:
      tallies plan --control 5% --treatment 6% --power 80%
      tallies plan --control 5% --treatment 6% --power 80% --looks 14 --false-wins 2.5%
      tallies plan --control 2.4 --treatment 2 --rates --better lower --trials 300 --plot plan.png
    """
    if (trials is None) == (rest["power"] is None):
        raise click.UsageError("Give --power to find the size, or --trials to find the power.")
    sizes = [options.number(each, "--trials") for each in trials.split(":")] if trials else []
    result = tl.plan(
        _rate(control),
        _rate(treatment),
        trials=_one_or_all(sizes),
        prior=_one_or_all(prior),
        **rest,
    )
    fields = ("rule", "trials", "threshold", "power", "false_wins", "expected_trials", "margin")
    output.write(
        Answer(
            text=lambda: [str(result)],
            table=lambda: OutputTable.of_rows(result.rows),
            document=lambda: {
                **{name: getattr(result, name) for name in fields},
                "priors": [each.text for each in result.priors],
                "looks": OutputTable.of_rows(result.rows),
            },
            notes=result.notes,
            figure=result.plot,
        )
    )


def _rate(text: str) -> float | str:
    """A number, or else the text of a distribution."""
    if "(" in text:
        return text
    try:
        return deciding.share_of(text)
    except ValueError:
        raise tl.InputError(
            f'The rate {text!r} should be like 0.05, 5% or "Beta(5, 95)".'
        ) from None


def _one_or_all(values: Any) -> Any:
    return values[0] if len(values) == 1 else values or None
