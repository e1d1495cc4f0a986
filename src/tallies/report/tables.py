"""The rows of the report's tables, as text with the geometry of their small charts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tallies.answers.estimates.result import Estimates
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.intervals import (
    GroupEffects,
    densities,
    least_informed,
    mixing,
    parameter_band,
)
from tallies.answers.marginal.overview import Association, Estimate, one_by_one
from tallies.answers.presentation import figure
from tallies.answers.words import Words, signed
from tallies.arrays import Floats
from tallies.regression.display import rounded
from tallies.regression.fitting import prior_of
from tallies.regression.names import parameter_kinds
from tallies.regression.record import Fitted
from tallies.report import sketches, wording

MOST_CONTRASTS, GROUPS_AT_AN_END, MOST_PRIORS, MOST_TRACES = 12, 5, 10, 5
MOST_ASKED = 200


class TableLine(NamedTuple):
    """An estimate: its median and interval as `numbers`, and as a `bar` if zero means "none"."""

    name: str
    numbers: Sequence[str]
    bar: sketches.Bar | None = None
    is_clear: bool = True
    detail: str = ""
    spare: Sequence[str] = ()


class PriorAndPosterior(NamedTuple):
    """A parameter's prior and posterior as polylines, and the `ends` of their axis."""

    name: str
    prior: str
    posterior: str
    ends: Sequence[str]
    logged: bool


class Trace(NamedTuple):
    """A parameter's chains as polylines, and its diagnostics."""

    name: str
    chains: list[str]
    ess: float
    rhat: float


class Convergence(NamedTuple):
    """The worst diagnostics of any parameter, and the traces of those with the least ESS."""

    ess: float
    rhat: float
    traces: list[Trace]


def contrast_lines(associations: Sequence[Association]) -> Iterator[TableLine]:
    """Every predictor's contrasts on one scale; only the largest, where it has very many."""
    bands = [each.band for found in associations for each in found.contrasts]
    for found in associations:
        sizes = [-abs(each.band[0]) for each in found.contrasts]
        for at in sorted(np.argsort(sizes)[:MOST_CONTRASTS]):
            each = found.contrasts[at]
            line = _line(found.speaker, each)
            bar = sketches.bar(each.band, np.abs(bands).max())
            yield line._replace(bar=bar, spare=wording.ends(found.speaker, each))


def asked_lines(found: Estimates) -> Iterator[TableLine]:
    return (_line(found.speaker, each) for each in one_by_one(found)[:MOST_ASKED])


def _line(speaker: Speaker, estimate: Estimate) -> TableLine:
    name, detail = wording.names(speaker, estimate)
    return TableLine(name, wording.numbers(speaker, estimate), None, estimate.is_clear(), detail)


def estimate_lines(fit: Fitted, words: Words) -> Iterator[TableLine]:
    """Every parameter, with a bar on a scale of its own for coefficients and correlations."""
    kinds, names = parameter_kinds(fit.family, fit.design.recipe), list(fit.draws)
    directed = ("coefficients", "cor", *fit.family.formulas)
    for name, values in zip(names, parameter_band(fit, names).T, strict=True):
        has_direction = kinds.get(name) in directed and not name.endswith(":Intercept")
        bar = sketches.bar(values, abs(values).max()) if has_direction else None
        yield TableLine(words.parameter(name), _numbers(values), bar, not values[1] < 0 < values[2])


def extreme_lines(groups: GroupEffects) -> Iterator[TableLine]:
    """The highest groups, then the lowest."""
    count = len(groups.labels)
    for rank in (at for at in range(count) if min(at, count - 1 - at) < GROUPS_AT_AN_END):
        yield TableLine(groups.labels[-1 - rank], _numbers(groups.band[:, -1 - rank]))


def prior_updates(fit: Fitted) -> Iterator[PriorAndPosterior]:
    """Prior and posterior, for the parameters that the data say least about."""
    prior = prior_of(fit)
    for name in least_informed(fit, prior, MOST_PRIORS):
        found = densities(prior.draws[name], fit.draws[name])
        low, high = found.grid[[0, -1]]
        if found.logged:
            ends = [figure(low, 2), figure(high, 2)]
        else:
            ends = _numbers(np.array([(low + high) / 2, low, high]))[1:]
        yield PriorAndPosterior(name, *sketches.density_lines(found), ends, found.logged)


def convergence(fit: Fitted) -> Convergence:
    names, (ess, rhat) = list(fit.draws), mixing(fit)
    traces = [
        Trace(names[at], sketches.trace_lines(fit.draws[names[at]]), ess[at], rhat[at])
        for at in np.argsort(ess)[:MOST_TRACES]
    ]
    return Convergence(ess.min(), rhat.max(), traces)


def _numbers(values: Floats) -> list[str]:
    return [signed(number) for number in rounded(*values)]
