"""Options that several commands share."""

import csv
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from tallies.cli.command import OutputFile
from tallies.cli.output import FORMATS, Output
from tallies.cli.source import Source
from tallies.errors import InputError

Callback = Callable[..., None]


def _checked_mass(ctx: click.Context, parameter: click.Parameter, value: float) -> float:
    if not 0 < value < 1:
        raise click.BadParameter(f"{value:g} is not between 0 and 1; write 95% as 0.95.")
    return value


def _checked_seed(ctx: click.Context, parameter: click.Parameter, value: int) -> int:
    if value < 0:
        raise click.BadParameter(f"{value} is negative; give a whole number that is 0 or more.")
    return value


mass = click.option(
    "--mass",
    default=0.95,
    show_default=True,
    metavar="SHARE",
    callback=_checked_mass,
    help="What each interval holds.",
)
seed = click.option(
    "--seed",
    default=1,
    show_default=True,
    metavar="N",
    callback=_checked_seed,
    help="Fixes the random draws.",
)
ess = click.option(
    "--ess",
    default=2000,
    show_default=True,
    metavar="N",
    help="The effective sample size to reach.",
)
priors = click.option(
    "--prior",
    "priors",
    multiple=True,
    metavar="KEY=TEXT",
    help='A prior for a parameter or a class, such as "coefficients=Normal(0, 1)". Repeatable.',
)
plot = click.option(
    "--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Draw the result as PNG, SVG or PDF."
)
report = click.option(
    "--report", type=OutputFile(), help="Write an HTML page of the findings, to send on."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster at this address."
)


def output(command: Callback) -> Callback:
    """Adds --format and --output, which the command receives together as `output`."""

    @click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="The form of the result.  [default: table, or as --output ends]",
    )
    @click.option("-o", "--output", type=OutputFile(), help="Write the result to a file.")
    @wraps(command)
    def wrapped(format: str | None, output: str | None, **rest: Any) -> None:
        command(output=Output.choose(format, output), **rest)

    return wrapped


def source(command: Callback) -> Callback:
    """Adds the options on how to read FILE, which the command receives with it as `source`."""

    @click.option("--sheet", metavar="NAME", help="The workbook's sheet, if several could be it.")
    @click.option("--encoding", metavar="NAME", help="If not Unicode or Windows-1252.")
    @click.option("--separator", metavar="CHAR", help="If not a comma, semicolon, tab or bar.")
    @click.option(
        "--decimal", type=click.Choice(".,"), help="The decimal mark, if 1,234 is unclear."
    )
    @click.option(
        "--missing", metavar="A,B", help="What means missing, in place of NA and the like."
    )
    @wraps(command)
    def wrapped(file: str, missing: str | None, **rest: Any) -> None:
        hints = {name: rest.pop(name) for name in ("sheet", "encoding", "separator", "decimal")}
        hints["missing"] = None if missing is None else split(missing)
        command(source=Source(file, hints), **rest)

    return wrapped


def split(text: str) -> list[str]:
    """The items of `a,b,"c, d"`."""
    line = text.replace("\n", " ").replace("\r", " ")
    return [item.strip() for item in next(csv.reader([line], skipinitialspace=True))]


def number(text: str, where: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"{where} has {text!r}; give a plain number, such as 1200 or 0.5."
        ) from None


def parse_priors(texts: Iterable[str]) -> dict[str, str]:
    """Priors by key. A key may hold `=` itself, and so may the prior's own brackets."""
    found: dict[str, str] = {}
    for text in texts:
        key = text[: text.rfind("(")].rpartition("=")[0]
        if not key.strip():
            raise InputError(
                f'--prior is {text!r}; say what it is for, as in "coefficients=Normal(0, 1)".'
            )
        if key.strip() in found:
            raise InputError(f"--prior is given twice for {key.strip()!r}.")
        found[key.strip()] = text[len(key) + 1 :].strip()
    return found
