"""`tallies compare`."""

from typing import Any

import click

import tallies as tl
from tallies.cli import beliefs, options
from tallies.cli.command import Command
from tallies.cli.output import Answer, Output, save_figure
from tallies.cli.table import Table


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
    plot: str | None,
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
    if rates:
        shared = beliefs.prior_of_rate(prior, min(size for _, size in seen.values()))
    else:
        shared = beliefs.prior_of_proportion(prior)
    updates = {name: _update(name, shared, *data, rates) for name, data in seen.items()}
    comparison = tl.compare_arms(updates, mass=mass)
    first, *others = updates
    if plot:
        save_figure(comparison.plot(control=first), plot)
    rows = [row._asdict() for row in comparison.rows]

    def differences() -> dict[str, dict[str, Any]]:
        return {
            f"{name} - {first}": beliefs.summary(comparison.difference(name, first), mass)
            for name in others
        }

    output.write(
        Answer(
            text=lambda: [
                str(comparison),
                Table.of_rows({"difference": name, **row} for name, row in differences().items()),
            ],
            table=lambda: Table.of_rows(rows),
            document=lambda: {
                "arms": {row.pop("name"): row for row in rows},
                "best": comparison.best,
                "differences": differences(),
                "prior": shared.text,
                "mass": mass,
            },
            notes=comparison.notes,
        )
    )


def _parse_arms(arms: tuple[str, ...]) -> dict[str, tuple[float, float]]:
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
