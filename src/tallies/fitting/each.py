"""One model for each value of a column."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tallies.arrays import Floats, Integers, Seed, generator
from tallies.design import Table, label_of
from tallies.design.levels import check_whole_columns
from tallies.distributions import checks
from tallies.errors import ConvergenceError, InputError, TalliesError
from tallies.families import get_family
from tallies.fitting.fit import fit
from tallies.fitting.result import Fit
from tallies.formula.matching import near_twins
from tallies.parallel.processes import run_all
from tallies.regression import summary
from tallies.tables.inputs import notes_on
from tallies.tables.merging import distinct_rows
from tallies.tables.sample import in_one_part
from tallies.terms import parse_model
from tallies.text import plural
lazy from tallies.answers.estimates.result import Estimates

type Ask = Callable[[Fit], Estimates | Sequence[Estimates]]

COLUMNS = ["parameter", *summary.COLUMNS, "notes", "error"]


class Digest(NamedTuple):
    """What is kept of one fit. `references` has each categorical predictor's first level."""

    names: list[str]
    statistics: Floats
    notes: tuple[str, ...]
    references: dict[str, str]


def fit_each(
    formula: str,
    data: Any,
    *,
    by: str | Sequence[str],
    family: str,
    link: str | None = None,
    priors: Mapping[str, Any] | None = None,
    dispersion: str | None = None,
    zero_inflation: str | None = None,
    hurdle: str | None = None,
    levels: Sequence[Any] | None = None,
    neighbours: Any = None,
    ess: int = 2000,
    mass: float = 0.95,
    ask: Ask | None = None,
    executor: Executor | None = None,
    rng: Seed = None,
) -> pd.DataFrame:
    """Fit one model for each value of a column, such as each gene, product or site.

    The other arguments are those of `fit`. Ratings share the levels of the whole table. Each
    fit's seed comes from `rng` and its own label, so the results do not depend on the executor.

    Args:
        by: The column, or columns, whose values tell the models apart.
        mass: The probability that each interval holds.
        ask: A function from a fit to some `Estimates`, or a list of them, such as
            `lambda fit: fit.effect("dose")`. They get rows under its parameters.
        executor: Any `concurrent.futures` executor, such as a Dask client's `get_executor()`.
            By default, processes on this machine's cores, if there is enough work for them.

    Returns:
        A row for each value and parameter: the `by` columns, `parameter`, the columns of
        `Fit.summary`, the fit's `notes`, and `error`. A fit that failed has one row, whose
        `error` says why; in all other rows `error` is missing. `.attrs["notes"]` has what
        `read_table` passed over.

    Raises:
        InputError: For a fault that is common to all the fits, such as a misspelt column.
    """
    names = [str(name) for name in by] if isinstance(by, list | tuple) else [str(by)]
    if not names or len({*names, *COLUMNS}) < len(names) + len(COLUMNS):
        raise InputError(f"by is {by!r}; name distinct columns, called none of {COLUMNS}.")
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor is a {type(executor).__name__}; give a concurrent.futures executor. A Dask "
            "client has one: client.get_executor()."
        )
    mass = checks.mass(mass)
    chosen = get_family(
        family, link, dispersion=dispersion, zero_inflation=zero_inflation, hurdle=hurdle
    )
    model = parse_model(formula, chosen.further)
    table = Table.read(data, dict.fromkeys([*model.columns, *names]))
    groups = _split_rows(table, names)
    labelled = [values for values in groups if None not in values]
    if not labelled:
        raise InputError(f"No row has a value of {by!r}, so there is nothing to fit.")
    check_whole_columns(model, table)
    support = chosen.support.declare(model, levels)
    support.check_ticks(model, table)
    outcomes = Table.read(table, model.outcome.names).complete()
    levels = support.learn(model.outcome, in_one_part(outcomes))[0].levels

    options: dict[str, Any] = {"family": family, "priors": priors, "ess": ess, **chosen.options}
    options |= {"levels": levels, "neighbours": neighbours}
    table, entropy = Table.read(table, model.columns), int(generator(rng).integers(2**63))
    jobs = [(table.detach(groups[values]), _seed(entropy, values)) for values in labelled]
    results = run_all(partial(_estimate, formula, options, mass, ask), jobs, executor)
    if isinstance(results[0], InputError) and len({str(result) for result in results}) == 1:
        raise results[0]
    found = dict(zip(labelled, results, strict=True))
    for values in groups.keys() - found.keys():
        found[values] = InputError(f"Left out {plural(len(groups[values]), 'row')} with no {by!r}.")
    estimates = _tidy(names, {values: found[values] for values in groups})
    estimates.attrs["notes"] = list(notes_on(data))
    return estimates


def _seed(entropy: int, values: tuple[Any, ...]) -> int:
    text = ascii([entropy, *map(label_of, values)])
    return int.from_bytes(hashlib.sha256(text.encode()).digest())


def _estimate(
    formula: str, options: dict[str, Any], mass: float, ask: Ask | None, job: tuple[Table, int]
) -> Digest:
    table, seed = job
    try:
        fitted = fit(formula, table, **options, rng=seed)
    except ConvergenceError as error:
        raise ConvergenceError(str(error)) from None  # without its draws
    variables = fitted.design.recipe.variables
    names, notes = list(fitted.draws), list(fitted.notes)
    statistics = [summary.statistics(np.array(list(fitted.draws.values())), mass)]
    try:
        found = ask(fitted) if ask else []
    except InputError as error:  # such as a level that this part of the table lacks
        found, notes = [], [*notes, f"Not answered: {error}"]
    for each in found if isinstance(found, Sequence) else [found]:
        rows = each.rows(mass)
        names, notes = [*names, *rows.index], [*notes, *each.notes]
        statistics.append(rows.reindex(columns=summary.COLUMNS).to_numpy())
    return Digest(
        names,
        np.vstack(statistics),
        tuple(dict.fromkeys(notes)),
        {name: each.levels[0] for name, each in variables.items() if each.kind == "categorical"},
    )


def _tidy(by: list[str], results: Mapping[tuple[Any, ...], Digest | Exception]) -> pd.DataFrame:
    fitted = [result for result in results.values() if isinstance(result, Digest)]
    counts = Counter(pair for result in fitted for pair in result.references.items())
    usual = dict(pair for pair, _ in reversed(counts.most_common()))
    rows: list[tuple[Any, ...]] = []
    for values, result in results.items():
        if isinstance(result, Exception):
            error = str(result) if isinstance(result, TalliesError) else repr(result)
            rows.append((*values, None, *[np.nan] * len(summary.COLUMNS), "", error))
            continue
        others = [
            f"The reference level of {name!r} is {level!r} here, but {usual[name]!r} in most fits."
            for name, level in result.references.items()
            if level != usual[name]
        ]
        notes = " ".join([*result.notes, *others])
        for name, statistics in zip(result.names, result.statistics.tolist(), strict=True):
            rows.append((*values, name, *statistics, notes, None))
    return pd.DataFrame(rows, columns=[*by, *COLUMNS])


def _split_rows(table: Table, by: Sequence[str]) -> dict[tuple[Any, ...], Integers]:
    """The rows of each combination of values, in order. A missing value is None, and last."""
    keys = []
    for name in by:
        codes, labels = table.labels(name)
        if table.columns[name].kind == "text" and (twins := near_twins(labels)):
            raise InputError(
                f"{name!r} has {twins}. Spell them alike, or make the column categorical "
                "if they differ."
            )
        keys.append(np.where(codes < 0, len(labels), codes))
    number, first = distinct_rows(keys, len(table))
    values = zip(*(table.columns[name].take(first).to_list() for name in by), strict=True)
    rows = np.split(np.argsort(number, kind="stable"), np.cumsum(np.bincount(number))[:-1])
    return dict(zip(values, rows, strict=False))
