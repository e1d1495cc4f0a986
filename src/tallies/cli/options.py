"""Options that several commands share."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any

import click

from tallies.cli.command import OutputFile
from tallies.cli.deciding import ShareType
from tallies.cli.output import FORMATS, Output, file_notes
from tallies.cli.source import TableFile
from tallies.errors import InputError

Callback = Callable[..., None]

MOST_LINES = 10_000_000
COUNTED = {
    "successes": "For proportions: how many succeeded.",
    "trials": "Out of how many.",
    "events": "For rates: how many events were seen.",
    "exposure": "In how much time or space.",
}
COUNTED_FORMS = ({"successes", "trials"}, {"events", "exposure"}, {"events"})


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
    type=ShareType(),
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


def with_all(decorators: Sequence[Any]) -> Callable[[Callback], Callback]:
    def decorate(command: Callback) -> Callback:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


counted = with_all(
    [click.option(f"--{name}", metavar="COLUMN", help=text) for name, text in COUNTED.items()]
)


def output(command: Callback) -> Callback:
    """Adds --format and --output, which the command receives with any --plot as `output`."""

    @click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="The form of the result.  [default: table, or as --output ends]",
    )
    @click.option("-o", "--output", type=OutputFile(), help="Write text, .csv, .json or .xlsx.")
    @wraps(command)
    def wrapped(
        format: str | None, output: str | None, plot: str | None = None, **rest: Any
    ) -> None:
        command(output=Output.choose(format, output, plot), **rest)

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
        "--date-order", type=click.Choice(["dmy", "mdy"]), help="If 01/02/2024 is unclear."
    )
    @click.option("--missing", metavar="A,B", help="What means missing, besides NA and the like.")
    @click.option("--only-missing", metavar="A,B", help="The same, in place of NA and the like.")
    @click.option(
        "--fill",
        multiple=True,
        metavar="COLUMN=VALUE",
        help="What a blank counts as, such as converted=no. Repeatable.",
    )
    @click.option("--skip", multiple=True, metavar="LINES", help="Leave out lines, such as 2,7-9.")
    @click.option("--keep", multiple=True, metavar="LINES", help="Take lines as data.")
    @wraps(command)
    def wrapped(file: str, fill: tuple[str, ...], **rest: Any) -> None:
        plain = ("sheet", "encoding", "separator", "decimal", "date_order")
        hints = {name: rest.pop(name) for name in plain}
        for name in ("missing", "only_missing"):
            hints[name] = None if (text := rest.pop(name)) is None else split(text)
        for name in ("skip", "keep"):
            hints[name] = _lines(rest.pop(name), f"--{name}")
        command(source=TableFile(file, hints, dict(map(_filling, fill)), file_notes()), **rest)

    return wrapped


def _lines(texts: Iterable[str], option: str) -> list[int]:
    """The numbers of `2,7-9`."""
    lines: list[int] = []
    for item in (item for text in texts for item in split(text)):
        ends = re.fullmatch(r"(\d{1,12})(?: ?- ?(\d{1,12}))?", item)
        span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else ()
        if not span:
            raise InputError(f"{option} has {item!r}; give the numbers of lines, such as 2,7-9.")
        if len(lines) + len(span) > MOST_LINES:
            raise InputError(f"{option} takes up to {MOST_LINES:,} lines.")
        lines += span
    return lines


def _filling(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.rpartition("="))
    if not name or not value:
        raise InputError(f"--fill is {text!r}; give a column and a value, as in converted=no.")
    return name.strip("`"), value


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


def by_category(text: str | None, option: str) -> Any:
    """The numbers of `1,2,3` as a list, or those of `a=1,b=2` by name. None without any text."""
    items = [each.rpartition("=") for each in split(text or "")]
    values = [number(value, option) for _, _, value in items]
    names = [name.strip() for name, _, _ in items]
    if any(names) and (not all(names) or len(set(names)) < len(names)):
        raise InputError(f"{option} is {text!r}; give each category a name of its own, or none.")
    return None if text is None else dict(zip(names, values, strict=True)) if any(names) else values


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
