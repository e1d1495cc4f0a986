"""A fit as text and as HTML."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
lazy from html import escape

import numpy as np

from tallies.regression.names import parameter_kinds
from tallies.regression.record import Fitted
from tallies.regression.summary import statistics
from tallies.text import aligned, bullets, paragraph

HEADER = ("", "median", "95% interval", "ess", "rhat")


def facts(fit: Fitted) -> dict[str, str]:
    """What was fitted, to what, and how."""
    recipe, family = fit.design.recipe, fit.family
    found = {"Formula": fit.formula, "Family": f"{family.name}, on the {family.scale} scale"}
    for name, text in family.options.items():
        found[name.replace("_", " ").capitalize()] = text
    if recipe.levels:
        found["Levels"] = (" < " if recipe.support.ordered else ", ").join(recipe.levels)
    found["Rows used"] = f"{fit.observations:,.12g}"
    if recipe.weights_name:
        found["Rows used"] += ", counting each as often as its weight"
    if recipe.groups:
        sizes = {term.factor: len(term.labels) for term in recipe.groups}
        kept = " kept" if fit.design.table.is_sample else ""
        found["Groups"] = ", ".join(f"{factor} ({size:,}{kept})" for factor, size in sizes.items())
    found["Draws"] = f"{next(iter(fit.draws.values())).size:,}; {fit.method}"
    return found


def grouped_priors(fit: Fitted) -> dict[str, str]:
    """The priors, with neighbours that share one listed together."""
    grouped = {}
    for text, same in groupby(fit.priors, fit.priors.__getitem__):
        names = list(same)
        grouped[", ".join(names) if len(names) < 3 else f"{names[0]} ... {names[-1]}"] = text
    return grouped


def estimates(fit: Fitted) -> list[tuple[str, ...]]:
    """The cells under `HEADER`."""
    values = statistics(np.array(list(fit.draws.values())), 0.95)
    cells: list[tuple[str, ...]] = []
    for name, (*quantiles, _, _, ess, rhat) in zip(fit.draws, values, strict=True):
        median, lower, upper = rounded(*quantiles)
        cells.append((name, median, f"{lower} to {upper}", f"{ess:,.0f}", f"{rhat:.2f}"))
    return cells


def rounded(median: float, lower: float, upper: float) -> list[str]:
    """All three to the same decimal place, which shows the interval's shorter half to 1 in 30."""
    values, half = (median, lower, upper), min(median - lower, upper - median)
    if not 0 < half < math.inf:
        return [f"{value:.3g}" for value in values]
    decimals = 1 - math.floor(math.log10(half / 3))

    def text(value: float) -> str:
        if decimals < 8 and abs(value) < 1e7:
            return f"{value:z,.{max(decimals, 0)}f}"
        digits = decimals + math.floor(math.log10(abs(value) or half))
        return f"{value:.{max(digits, 1) if abs(value) < 1e3 * abs(median) else 2}e}"

    return [text(value) for value in values]


def guide(fit: Fitted) -> list[str]:
    """How to read the estimates."""
    recipe, family = fit.design.recipe, fit.family
    sentences = []
    if "coefficients" in parameter_kinds(family, recipe).values():
        sentences.append(f"A positive coefficient means {family.direction}.")
    sentences += family.guide()
    if recipe.groups:
        sentences.append(f"An sd is how much the groups differ, in {family.scale}.")
    return sentences + list(dict.fromkeys(term.guide for term in recipe.terms if term.guide))


def as_text(fit: Fitted) -> str:
    priors = [(f"  {names}", text) for names, text in grouped_priors(fit).items()]
    cells = [(f"  {name}", *rest) for name, *rest in estimates(fit)]
    sections = [
        aligned(facts(fit).items(), "<<"),
        aligned([("Priors", ""), *priors], "<<"),
        aligned([(_title(fit), *HEADER[1:]), *cells], "<>>>>"),
        paragraph(*guide(fit)),
        bullets("Notes", fit.notes),
    ]
    return "\n\n".join(filter(None, sections))


def as_html(fit: Fitted) -> str:
    def table(rows: Iterable[Sequence[str]], align: str, header: Sequence[str] = ()) -> str:
        head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
        body = "".join(
            f'<tr><th style="text-align:left">{escape(first)}</th>'
            + "".join(f'<td style="text-align:{align}">{escape(cell)}</td>' for cell in rest)
            + "</tr>"
            for first, *rest in rows
        )
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"

    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{table(facts(fit).items(), "left")}'
        f"{table(estimates(fit), 'right', (_title(fit), *HEADER[1:]))}"
        f"<p>{escape(' '.join(guide(fit)))}</p>"
        f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in fit.notes)}</ul>"
        f"<details><summary>Priors</summary>{table(grouped_priors(fit).items(), 'left')}</details>"
        "</div>"
    )


def _title(fit: Fitted) -> str:
    return "Prior draws" if fit.prior_only else "Estimates"
