"""`tallies update`."""

from textwrap import indent
from typing import Any

import click

import tallies as tl
from tallies.cli import beliefs, options
from tallies.cli.command import Command
from tallies.cli.deciding import ShareType
from tallies.cli.output import Answer, Output
from tallies.cli.table import OutputTable
lazy from tallies.distributions import display


@click.command(cls=Command, short_help="Update a prior with counts.")
@click.option("--successes", type=float, metavar="K", help="For a proportion: how many succeeded.")
@click.option("--trials", type=float, metavar="N", help="Out of how many.")
@click.option("--events", type=float, metavar="K", help="For a rate: how many events were seen.")
@click.option("--exposure", type=float, metavar="T", help="In how much time or space.")
@click.option("--counts", metavar="K,K,K", help="For shares: each category's count, or NAME=K.")
@click.option("--scores", metavar="X,X,X", help="Give the average of these scores for them too.")
@click.option("--prior", metavar="TEXT", help='Such as "Beta(5, 5)".  [default: a vague one]')
@click.option(
    "--predict", type=float, metavar="N", help="Predict the count in N more trials or exposure."
)
@click.option("--above", type=ShareType(), metavar="X", help="Give the chance of being above X.")
@click.option("--below", type=ShareType(), metavar="X", help="Or below X; with both, between them.")
@click.option("--bayes-factor", metavar="X", help="Weigh the prior against exactly X.")
@options.mass
@options.plot
@options.output
def update(
    successes: float | None,
    trials: float | None,
    events: float | None,
    exposure: float | None,
    counts: str | None,
    scores: str | None,
    prior: str | None,
    predict: float | None,
    above: float | None,
    below: float | None,
    bayes_factor: str | None,
    mass: float,
    output: Output,
) -> None:
    """Update a prior for a proportion, a rate or the shares of some categories.

    \b
    Examples:
      tallies update --successes 12 --trials 18 --prior "Beta(5, 5)" --plot update.png
      tallies update --events 7 --exposure 30 --prior "Gamma(2, 10)" --predict 90
      tallies update --counts 12,30,8
      tallies update --counts detractor=12,passive=30,promoter=48 --scores -100,0,100
      tallies update --successes 61 --trials 100 --above 0.5 --bayes-factor 0.5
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
            seen = options.by_category(counts or "", "--counts")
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
    if scores is not None:
        if counts is None:
            raise click.UsageError("--scores goes with --counts.")
        parts["score"] = result.posterior.score(options.by_category(scores, "--scores"))
    asked, sentences = _questions(result, above, below, bayes_factor)
    if scores is not None:
        sentences.insert(0, f"Average score: {parts['score'].describe(mass)}")
    output.write(
        Answer(
            text=lambda: [
                result.describe(mass),
                forecast,
                "\n".join(sentences),
                beliefs.remark(prior),
            ],
            table=lambda: OutputTable.of_rows(
                row for name in parts for row in _rows(name, parts[name], mass)
            ),
            document=lambda: {
                **{name: beliefs.fields(part, mass) for name, part in parts.items()},
                "mass": mass,
                "log_evidence": result.log_evidence,
                **asked,
            },
            notes=result.notes,
            figure=result.plot,
        )
    )


def _questions(
    result: Any, above: float | None, below: float | None, point: str | None
) -> tuple[dict[str, float], list[str]]:
    """The probability and the Bayes factor that were asked for, as fields and as sentences."""
    fields, sentences = {}, []
    ends = [f"{side} {x:g}" for side, x in [("above", above), ("below", below)] if x is not None]
    if ends:
        chance = fields["probability"] = result.probability(above=above, below=below)
        sentences.append(f"It is {' and '.join(ends)} with probability {display.chance(chance)}.")
    if point is not None:
        shares = isinstance(result.posterior, tl.Dirichlet)
        value = (options.by_category if shares else options.number)(point, "--bayes-factor")
        factor = fields["bayes_factor"] = result.bayes_factor(value)
        sentences.append(
            f"The data are {display.number(factor, 3)} times as probable under the prior as at "
            f"exactly {point}."
        )
    return fields, sentences


def _rows(name: str, distribution: Any, mass: float) -> list[dict[str, Any]]:
    """One row, or one for each category."""
    summary = beliefs.summary(distribution, mass)
    if not hasattr(distribution, "marginal"):
        return [{"part": name, **summary}]
    names = distribution.categories or range(distribution.alpha.size)
    return [
        {"part": name, "category": category, **dict(zip(summary, values, strict=True))}
        for category, *values in zip(names, *summary.values(), strict=True)
    ]
