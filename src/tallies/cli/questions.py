"""The options that ask a fit for effects, means and other answers."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import click

from tallies.cli import options
from tallies.errors import InputError, unknown
lazy from tallies.answers.estimates.result import Estimates
lazy from tallies.fitting.result import Fit

# Each option that only shapes an answer, and the answers of which it needs one.
NEEDS = {
    "at": ("means",),
    "over": ("means",),
    "compare": ("effect", "means"),
    "within": ("effect", "means"),
    "groups": ("effect", "means", "report"),
    "quantity": ("effect", "means", "report"),
    "at_least": ("effect", "means", "report"),
    "scores": ("effect", "means", "report"),
    "title": ("report",),
}
QUANTITY = [
    click.option(
        "--quantity",
        type=click.Choice(["mean", "link", "zero", "score"]),
        help="The mean, the linear predictor, the chance of a zero, or a rating's mean score.",
    ),
    click.option(
        "--at-least", metavar="VALUE", help="The chance of this rating or count, or more."
    ),
    click.option("--scores", metavar="1,2,3", help="A number for each level, for the mean score."),
]
label = click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="COLUMN=NAME",
    help="What sentences and figures call a column. Repeatable.",
)
OPTIONS = [
    click.option(
        "--effect",
        multiple=True,
        metavar="VARIABLE[=A,B]",
        help="Show how the outcome changes with a variable, or from A to B. Repeatable.",
    ),
    click.option(
        "--means",
        multiple=True,
        metavar="A,B",
        help="Show the average outcome at each combination of these columns. Repeatable.",
    ),
    click.option(
        "--at", multiple=True, metavar="COLUMN=A,B", help="Values for --means. Repeatable."
    ),
    click.option(
        "--over",
        type=click.Choice(["rows", "balanced"]),
        help="What --means averages over.  [default: rows]",
    ),
    click.option(
        "--compare",
        type=click.Choice(["first", "pairs", "previous", "mean"]),
        help="Which values effects compare; with --means, adds their contrasts.  [default: first]",
    ),
    click.option("--within", metavar="A,B", help="Give effects and contrasts for each segment."),
    click.option(
        "--scale",
        type=click.Choice(["difference", "ratio", "odds_ratio"]),
        help="How effects and contrasts are measured.  [default: difference]",
    ),
    click.option(
        "--groups",
        type=click.Choice(["own", "typical", "population"]),
        help="Whom answers and the report describe: the observed groups, a typical one, or all.  "
        "[default: population where the slope varies, else own]",
    ),
    *QUANTITY,
    click.option(
        "--hypothesis", multiple=True, metavar="TEXT", help='Such as "a > b". Repeatable.'
    ),
    click.option("--r2", is_flag=True, help="Show the share of the variance that is explained."),
    click.option("--icc", is_flag=True, help="Show each grouping factor's share of the variance."),
    label,
    click.option("--randomised", metavar="A,B", help="Columns that were assigned at random."),
    click.option("--title", metavar="TEXT", help="The report's heading."),
]


@dataclass(frozen=True)
class Questions:
    """Those options as they were given. Calling it with a fit gives the answers."""

    effect: tuple[str, ...] = ()
    means: tuple[str, ...] = ()
    at: tuple[str, ...] = ()
    over: str | None = None
    compare: str | None = None
    within: str | None = None
    scale: str | None = None
    groups: str | None = None
    quantity: str | None = None
    at_least: str | None = None
    scores: str | None = None
    hypothesis: tuple[str, ...] = ()
    r2: bool = False
    icc: bool = False
    labels: tuple[str, ...] = ()
    randomised: str | None = None
    title: str | None = None

    def check(self, columns: Collection[str], report: bool) -> None:
        """Refuse what is plainly wrong before a long fit. The outcome is the first column.

        A call, such as weekday(day), is left to the fit.
        """
        given = {**vars(self), "report": report}
        for name, needed in NEEDS.items():
            if given[name] and not any(given[each] for each in needed):
                others = " and ".join(f"--{each}" for each in needed)
                raise click.UsageError(f"--{name.replace('_', '-')} is for {others}; add one.")
        names = [_setting(text, columns)[0] for text in (*self.effect, *self.at)]
        for text in (*self.means, self.within, self.randomised):
            names += _names(text, columns)
        for name in (*names, *parse_labels(self.labels, columns)):
            if name not in columns and not name.endswith(")"):
                raise unknown("variable", name, list(columns)[1:])

    def shared(self, fit: Fit) -> dict[str, Any]:
        """The arguments that `effect`, `means` and `report` all take."""
        columns = fit.design.table.names
        return {
            "groups": self.groups,
            "labels": parse_labels(self.labels, columns),
            "randomised": _names(self.randomised, columns),
            **quantity_arguments(fit, self.quantity, self.at_least, self.scores),
        }

    def __call__(self, fit: Fit) -> list[Estimates]:
        labels = parse_labels(self.labels, fit.design.table.names)
        others = [fit.hypothesis(self.hypothesis)] if self.hypothesis else []
        others += [ask() for ask, wanted in ((fit.r2, self.r2), (fit.icc, self.icc)) if wanted]
        return [*self._averages(fit), *(each.worded(labels) for each in others)]

    def _averages(self, fit: Fit) -> Iterator[Estimates]:
        columns, shared = fit.design.table.names, self.shared(fit)
        within, scale = _names(self.within, columns), self.scale or "difference"
        compare = self.compare or "first"
        for text in self.effect:
            name, values = _values(fit, text, "--effect")
            yield fit.effect(name, values or None, within, scale, compare=compare, **shared)
        at = dict(_values(fit, text, "--at") for text in self.at)
        for text in self.means:
            by = [*_names(text, columns), *within]
            means = fit.means(by, at=at, over=self.over or "rows", **shared)
            yield means
            if self.compare or (self.scale and not self.effect):
                name = means.name.replace("means", "contrasts", 1)
                yield replace(means.contrast(compare, scale, within), name=name)


def questions(command: options.Callback) -> options.Callback:
    """Adds `OPTIONS`, which the command receives together as `questions`."""

    @wraps(command)
    def wrapped(**rest: Any) -> None:
        given = {name: rest.pop(name) for name in Questions.__dataclass_fields__}
        command(questions=Questions(**given), **rest)

    return options.with_all(OPTIONS)(wrapped)


def quantity_arguments(
    fit: Fit, quantity: str | None, at_least: str | None, scores: str | None
) -> Mapping[str, Any]:
    """Those of `quantity`, `at_least` and `scores` that were given, as Python takes them."""
    found: dict[str, Any] = {"quantity": quantity, "at_least": at_least}
    if at_least is not None and not fit.design.recipe.levels:
        found["at_least"] = options.number(at_least, "--at-least")
    found["scores"] = options.by_category(scores, "--scores")
    return {name: value for name, value in found.items() if value is not None}


def parse_labels(texts: Iterable[str], columns: Collection[str]) -> dict[str, str]:
    found = dict(_setting(text, columns) for text in texts)
    for name, text in found.items():
        if not text:
            raise InputError(f"--label is {name!r}; give a column and its name, as in n=visitors.")
    return found


def _names(text: str | None, columns: Collection[str]) -> list[str]:
    if text and text in columns:
        return [text]
    return [each.strip("`") for each in options.split(text or "")]


def _setting(text: str, columns: Collection[str]) -> tuple[str, str]:
    """A column, whose own name may hold =, and what follows it."""
    starts = (name for name in columns if text == name or text.startswith(f"{name}="))
    name = max(starts, key=len, default=text.partition("=")[0])
    return name.strip().strip("`"), text[len(name) + 1 :].strip()


def _values(fit: Fit, text: str, option: str) -> tuple[str, list[Any]]:
    name, listed = _setting(text, fit.design.table.names)
    variable = fit.design.recipe.settable.get(name)
    numeric = variable is not None and variable.kind == "numeric"
    return name, [
        options.number(each, option) if numeric and not each.endswith("%") else each
        for each in options.split(listed)
    ]
