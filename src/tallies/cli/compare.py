"""`tallies compare`."""

import math
from typing import Any

import click

import tallies as tl
from tallies.cli import beliefs, options
from tallies.cli.command import Command
from tallies.cli.output import Answer, Output
from tallies.cli.table import OutputTable
from tallies.text import label, paragraph, percent
lazy from tallies.beliefs.versus import Versus, versus
lazy from tallies.experiments.numbers import Scale, heavy_prior_notes

Seen = dict[str, tuple[float, float]]


@click.command(cls=Command, short_help="Compare the arms of an A/B test.")
@click.argument("arms", nargs=-1, required=True, metavar="NAME=K/N...")
@click.option("--rates", is_flag=True, help="The arms are events/exposure, not successes/trials.")
@click.option("--prior", metavar="TEXT", help="The prior of every arm.  [default: a vague one]")
@options.mass
@options.plot
@options.output
def compare(
    arms: tuple[str, ...],
    rates: bool,
    prior: str | None,
    mass: float,
    output: Output,
) -> None:
    """Say which arm has the highest proportion or rate, and what a wrong choice would cost.

    Each arm is a name with its successes and trials. The first is the one that the others are
    measured against.

    \b
    Examples:
      tallies compare old=120/2400 new=151/2380
      tallies compare A=10/100 B=20/100 C=14/90 --prior "Beta(3, 17)" --plot arms.png
      tallies compare north=14/350.5 south=25/410 --rates
    """
    seen = _parse_arms(arms)
    shared = _prior(prior, seen, rates)
    updates = {name: _update(name, shared, *data, rates) for name, data in seen.items()}
    comparison = tl.compare_arms(updates, mass=mass)
    first, *others = updates
    rows = [row._asdict() for row in comparison.rows]
    scale, notes = Scale(in_percent=not rates), _prior_notes(comparison, seen, prior, rates)

    arms_of = comparison.arms
    contrasts = {name: versus(arms_of[name], arms_of[first], mass) for name in others}

    def against() -> list[dict[str, Any]]:
        return [row | contrasts.get(row["name"], Versus())._asdict() for row in rows]

    def in_words() -> str:
        control, *treatments = against()
        return "\n".join(
            paragraph(
                f"{label(row['name'])} is {scale.levels(row, control)[0]} against "
                f"{scale.levels(control)[0]}: a lift of {scale.change(row)} "
                f"({percent(mass)} interval {scale.range(row)})."
            )
            for row in treatments
        )

    def differences() -> dict[str, dict[str, Any]]:
        return {
            f"{name} - {first}": {
                "median": each.difference,
                "lower": each.difference_lower,
                "upper": each.difference_upper,
                "mean": (whole := comparison.difference(name, first)).mean(),
                "sd": whole.std(),
            }
            for name, each in contrasts.items()
        }

    output.write(
        Answer(
            text=lambda: [
                str(comparison),
                OutputTable.of_rows(
                    {"difference": name, **row} for name, row in differences().items()
                ),
                in_words(),
                *(paragraph(f"Note: {note}") for note in notes),
            ],
            table=lambda: OutputTable.of_rows(map(_blank_where_missing, against())),
            document=lambda: {
                "arms": {row.pop("name"): row for row in against()},
                "best": comparison.best,
                "differences": differences(),
                "prior": shared.text,
                "mass": mass,
            },
            notes=(*comparison.notes, *notes),
            figure=lambda: comparison.plot(control=first),
        )
    )


def _prior(text: str | None, seen: Seen, rates: bool) -> Any:
    if rates:
        return beliefs.prior_of_rate(text, min(size for _, size in seen.values()))
    return beliefs.prior_of_proportion(text)


def _prior_notes(comparison: Any, seen: Seen, prior: str | None, rates: bool) -> list[str]:
    if prior is None:
        return []
    vague = _prior(None, seen, rates)
    unaided = [_update(name, vague, *data, rates).posterior for name, data in seen.items()]
    return heavy_prior_notes(list(seen), list(comparison.arms.values()), unaided, Scale(not rates))


def _blank_where_missing(row: dict[str, Any]) -> dict[str, Any]:
    return {key: None if isinstance(x, float) and math.isnan(x) else x for key, x in row.items()}


def _parse_arms(arms: tuple[str, ...]) -> Seen:
    if len(arms) < 2:
        raise click.UsageError("Give two arms or more, as in old=120/2400 new=151/2380.")
    seen = {}
    for arm in arms:
        name, _, data = arm.rpartition("=")
        count, slash, size = data.partition("/")
        if not (name and slash):
            raise tl.InputError(f"The arm {arm!r} should be written like new=151/2380.")
        if name in seen:
            raise tl.InputError(f"Two arms are called {name!r}. Give each its own name.")
        seen[name] = options.number(count, f"Arm {name!r}"), options.number(size, f"Arm {name!r}")
    return seen


def _update(name: str, prior: Any, count: float, size: float, rates: bool) -> Any:
    try:
        if rates:
            return tl.update(prior, events=count, exposure=size)
        return tl.update(prior, successes=count, trials=size)
    except tl.InputError as error:
        raise tl.InputError(f"Arm {name!r}: {error}") from None
