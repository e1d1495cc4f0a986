"""`tallies update`."""

from textwrap import indent
from typing import Any

import click

import tallies as tl
from tallies.cli import beliefs, options
from tallies.cli.command import Command
from tallies.cli.output import Answer, Output, save_figure
from tallies.cli.table import Table


@click.command(cls=Command, short_help="Update a prior with counts.")
@click.option("--successes", type=float, metavar="K", help="For a proportion: how many succeeded.")
@click.option("--trials", type=float, metavar="N", help="Out of how many.")
@click.option("--events", type=float, metavar="K", help="For a rate: how many events were seen.")
@click.option("--exposure", type=float, metavar="T", help="In how much time or space.")
@click.option("--counts", metavar="K,K,K", help="For shares: the count in each category.")
@click.option("--prior", metavar="TEXT", help='Such as "Beta(5, 5)".  [default: a vague one]')
@click.option(
    "--predict", type=float, metavar="N", help="Predict the count in N more trials or exposure."
)
@options.mass
@options.plot
@options.output
def update(
    successes: float | None,
    trials: float | None,
    events: float | None,
    exposure: float | None,
    counts: str | None,
    prior: str | None,
    predict: float | None,
    mass: float,
    plot: str | None,
    output: Output,
) -> None:
    """Update a prior for a proportion, a rate or the shares of some categories.

    \b
    Examples:
      tallies update --successes 12 --trials 18 --prior "Beta(5, 5)" --plot update.png
      tallies update --events 7 --exposure 30 --prior "Gamma(2, 10)" --predict 90
      tallies update --counts 12,30,8
    """
    given = (successes, trials, events, exposure, counts)
    match [value is not None for value in given]:
        case [True, True, False, False, False]:
            result = tl.update(
                beliefs.prior_of_proportion(prior), successes=successes, trials=trials
            )
        case [False, False, True, _, False]:
            exposure = 1.0 if exposure is None else exposure
            result = tl.update(
                beliefs.prior_of_rate(prior, exposure), events=events, exposure=exposure
            )
        case [False, False, False, False, True]:
            seen = [options.number(each, "--counts") for each in options.split(counts or "")]
            result = tl.update(beliefs.prior_of_shares(prior, len(seen)), counts=seen)
        case _:
            raise click.UsageError(
                "Give --successes and --trials, or --events and --exposure, or --counts."
            )
    parts = {"prior": result.prior, "posterior": result.posterior}
    forecast = ""
    if predict is not None:
        size = "trials" if events is None else "exposure"
        parts["predictive"] = result.predictive(**{size: predict})
        ahead = (
            f"{predict:,.12g} more trials" if events is None else f"an exposure of {predict:,.12g}"
        )
        forecast = f"Predicted count in {ahead}\n{indent(parts['predictive'].describe(mass), '  ')}"
    if plot:
        save_figure(result.plot(), plot)
    output.write(
        Answer(
            text=lambda: [result.describe(mass), forecast, beliefs.remark(prior)],
            table=lambda: Table.of_rows(
                row for name in parts for row in _rows(name, parts[name], mass)
            ),
            document=lambda: {
                **{name: beliefs.fields(part, mass) for name, part in parts.items()},
                "mass": mass,
                "log_evidence": result.log_evidence,
            },
            notes=result.notes,
        )
    )


def _rows(name: str, distribution: Any, mass: float) -> list[dict[str, Any]]:
    """One row, or one for each category."""
    summary = beliefs.summary(distribution, mass)
    if not hasattr(distribution, "marginal"):
        return [{"part": name, **summary}]
    return [
        {"part": name, "category": category, **dict(zip(summary, values, strict=True))}
        for category, values in enumerate(zip(*summary.values(), strict=True))
    ]
