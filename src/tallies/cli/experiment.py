"""`tallies experiment`."""

import re
from typing import Any

import click

import tallies as tl
from tallies.cli import beliefs, deciding, options
from tallies.cli.command import Command, InputFile, command_line
from tallies.cli.output import Answer, Output
from tallies.cli.source import TableFile
from tallies.cli.table import OutputTable, beside
lazy from tallies.experiments.numbers import count, likelihood
lazy from tallies.text import bullets

ROLES = {
    "user": "either",
    "day": "either",
    "arm": "label",
    "successes": "either",
    "trials": "number",
    "events": "number",
    "exposure": "number",
    "rating": "either",
    "weights": "number",
}
_FOR_AN_ARM = re.compile(r"(.+?)=\s*([A-Za-z_]+\s*\(.*)", re.DOTALL)


@click.command(cls=Command, short_help="Decide an A/B test from its rows.")
@click.argument("file", type=InputFile())
@click.option("--arm", required=True, metavar="COLUMN", help="Which arm each row is in.")
@click.option("--successes", metavar="COLUMN", help="For conversions: yes or no, or how many.")
@click.option("--trials", metavar="COLUMN", help="Out of how many, if a row is not one trial.")
@click.option("--events", metavar="COLUMN", help="For counts: how many events were seen.")
@click.option("--exposure", metavar="COLUMN", help="In how much time, or among how many.")
@click.option("--rating", metavar="COLUMN", help="For ratings: the answer given.")
@click.option("--levels", metavar="A,B,C", help="The ratings from low to high, or failure,success.")
@click.option("--scores", metavar="X,X,X", help="A number for each level.")
@click.option("--weights", metavar="COLUMN", help="How many users each row stands for.")
@click.option("--control", metavar="NAME", help="The arm to compare with, if its name is unusual.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Compare within segments. Repeatable.")
@click.option("--user", metavar="COLUMN", help="Who was randomised, if not user_id or the like.")
@click.option("--day", metavar="COLUMN", help="When each user entered, if not date or the like.")
@click.option(
    "--prior", multiple=True, metavar="[ARM=]TEXT", help="For all arms, or one. Repeatable."
)
@deciding.better
@deciding.threshold
@deciding.margin
@click.option("--split", metavar="ARM=SHARE,...", help="The planned shares, if they are not equal.")
@click.option("--more", type=float, metavar="N", help="Give the chance of a win after N more each.")
@options.report
@options.plot
@options.output
@options.mass
@options.seed
@options.source
def experiment(
    source: TableFile,
    levels: str | None,
    scores: str | None,
    prior: tuple[str, ...],
    split: str | None,
    more: float | None,
    report: str | None,
    output: Output,
    seed: int,
    **given: Any,
) -> None:
    """Compare the arms of a test with its control, and say which to choose and at what risk.

    FILE has a row for each user, or sums such as a row for each arm and day.

    \b
    Examples:
      tallies experiment users.csv --arm variant --successes converted --report test.html
      tallies experiment days.csv --arm variant --successes orders --trials visitors --more 5000
      tallies experiment users.csv --arm variant --events tickets --better lower --by country
      tallies experiment survey.csv --arm plan --rating rating --levels poor,fair,good,excellent
    """
    if sum(given[role] is not None for role in ("successes", "events", "rating")) != 1:
        raise click.UsageError("Give one of --successes, --events and --rating.")
    scale = None if levels is None else options.split(levels)
    columns = dict.fromkeys(given["by"], "label")
    columns |= {given[role]: kind for role, kind in ROLES.items() if given[role]}
    result = tl.experiment(
        source.read(
            columns,
            keep_others=not (given["user"] and given["day"]),
            labels=[*(scale or ()), given["control"]],
        ),
        levels=scale,
        scores=options.by_category(scores, "--scores"),
        split=options.by_category(split, "--split"),
        prior=_priors(prior, given["rating"] is not None),
        rng=seed,
        **given,
    )
    chances = None if more is None else result.chance_of_success(more)
    if report:
        without = ("report", "plot", "output", "format", "more", *["seed"] * (not given["by"]))
        result.report(report, command=command_line(click.get_current_context(), without))

    def rows(frame: Any) -> OutputTable:
        if chances is not None and frame.index.nlevels == 1:
            frame = frame.join(chances)
        keys = frame.index.to_frame(index=False, name=_distinct(frame.index.names))
        return OutputTable.of_frames([beside(keys, frame)])

    output.write(
        Answer(
            text=lambda: [str(result), "" if chances is None else _outlook(chances, more)],
            table=lambda: rows(result.table),
            document=lambda: {
                "decision": result.decision,
                "winner": result.winner,
                "control": result.control,
                "arms": rows(result.overall),
                **({"segments": rows(result.table)} if result.by else {}),
                "priors": {str(arm): each.text for arm, each in result.priors.items()},
                "threshold": result.threshold,
                **{name: given[name] for name in ("margin", "better", "mass")},
            },
            notes=result.notes,
            figure=result.plot,
        )
    )


def _priors(texts: tuple[str, ...], ratings: bool) -> Any:
    """One prior for all arms, those of the control and the others, or a dict by arm."""
    named = [_FOR_AN_ARM.fullmatch(text) for text in texts]
    plain = [match[2] if match else text for match, text in zip(named, texts, strict=True)]
    priors = [beliefs.prior_of_shares(text, 0) if ratings else text for text in plain]
    if not any(named):
        return priors[0] if len(priors) == 1 else priors or None
    arms = {
        match[1].strip() if match else None: each for match, each in zip(named, priors, strict=True)
    }
    if None in arms or len(arms) < len(texts):
        raise tl.InputError('Name a different arm in each --prior, as in "old=Beta(40, 960)".')
    return arms


def _distinct(names: list[str]) -> list[str]:
    return [f"{name} (input)" if name == "arm" else name for name in names[:-1]] + names[-1:]


def _outlook(chances: Any, more: Any) -> str:
    return bullets(
        f"The chance of passing the threshold after {count(more)} more in each arm",
        (f"{arm}: {likelihood(chance)}" for arm, chance in chances.items()),
    )
