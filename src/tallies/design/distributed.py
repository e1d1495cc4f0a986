"""The design of a Dask frame, whose rows may be too many for one machine."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tallies.arrays import Integers
from tallies.design.building import Design, design_of, rebuild_design, require_rows
from tallies.design.learning import learn_recipe
from tallies.design.shuffling import by_group, count_groups, group_keys, lie_within
from tallies.design.usable_rows import describe_omitted, take_sample
from tallies.errors import InputError, listing
from tallies.families.supports import Support
from tallies.families.supports.labels import count_levels
from tallies.families.supports.ticks import refuse_ticks
from tallies.formula.calls import Factor
from tallies.formula.expressions import Transformed, named
from tallies.formula.parsing import Formulas, Further, Varying
from tallies.tables.column import Column
from tallies.tables.partitions import Parts, on_cluster, partitions
from tallies.tables.sample import Sample
from tallies.tables.table import Table
from tallies.terms import parse_model

LOCAL_ROWS = 500_000  # with a cluster, more merged rows than this stay on its workers
LOCAL_CELLS = 25_000_000  # more merged values than this are never brought together
SAMPLE_ROWS, SAMPLE_CELLS = 250_000, 10_000_000
SAMPLE_GROUPS = 300  # the fewest on which to search for the mode
SPREADABLE = "Group terms can be spread over partitions by one factor or by two nested ones"
AS_PREDICTORS = "Make a factor an ordinary predictor, if it has few levels. "


class Census(NamedTuple):
    """What a first look at one partition finds. `sample` comes along if it is small."""

    rows: int
    merged: int
    omitted: Counter[str]
    missing: Counter[str]
    numeric: frozenset[str]
    sample: Sample | None


def spread_design(
    formula: str,
    frame: Any,
    *,
    outcome: Support,
    further: tuple[Further, ...],
    levels: Any,
    neighbours: Any = None,
) -> tuple[Design, Parts[Sample] | None]:
    """`build_design` for a Dask frame, merging rows within each partition.

    Returns:
        The design and None, where the merged rows are few enough to be brought together.
        Otherwise a design that holds only a sample of them, and the parts that hold them all.
    """
    model = parse_model(formula, further, intercept=outcome.has_cutpoints)
    support = outcome.declare(model, levels)
    names = support.columns(model)

    def sample_of(part: Any) -> Sample:
        return take_sample(model, support, Table.read(part, names))[0]

    parts = partitions(frame, names).map(sample_of)
    few = min(LOCAL_ROWS, LOCAL_CELLS // max(len(names), 1))
    found = parts.gather(lambda sample: _census(sample, few // frame.npartitions))
    if sum(each.rows for each in found) <= few:
        support.check_ticks(model, table := Table.read(frame, names))
        return design_of(model, support, table, neighbours=neighbours), None

    missing = sum((each.missing for each in found), Counter[str]())
    omitted = describe_omitted(sum((each.omitted for each in found), Counter[str]()), missing)
    parts, found = parts.where([each.merged for each in found]), [x for x in found if x.merged]
    merged = sum(each.merged for each in found)
    require_rows(merged, omitted)
    _check_types(found)
    for name in filter(missing.get, support.ticked_columns(model)):
        labels = count_levels(named(name), {}, parts.gather).observed().labels
        refuse_ticks(name, missing[name], labels, support.levels, name not in found[0].numeric)
    fits_here = merged * len(names) <= LOCAL_CELLS
    if fits_here and (merged <= LOCAL_ROWS or model.groups or model.latent or not on_cluster()):
        samples = [each.sample for each in found if each.sample is not None]
        if len(samples) < len(found):
            samples = parts.gather(_whole)
        design = design_of(model, support, _stack(samples), neighbours=neighbours)
        return replace(design, notes=(*omitted, *design.notes)), None
    _require_spreadable(model, merged)
    if model.groups:
        *inner, outer = _from_most_groups(model, parts)
        del parts  # the workers need the room
        for each in inner:
            _require_nested(each, outer, partial(by_group, frame, names), sample_of, merged)
        parts = by_group(frame, names, outer.by).map(sample_of)
        parts = parts.where(parts.gather(len))
        design = _design_of_some_groups(model, outer, support, parts)
    else:
        design = _sampled_design(model, support, parts, merged)
    return replace(design, notes=(*omitted, *design.notes)), parts


def _census(sample: Sample, most: int) -> Census:
    table = sample.table
    numeric = frozenset(name for name, column in table.columns.items() if column.kind == "number")
    small = _whole(sample) if len(sample) <= most else None
    rows = len(table.input_index)
    return Census(rows, len(sample), sample.omitted, sample.missing, numeric, small)


def _check_types(found: Sequence[Census]) -> None:
    for census in found:
        for name in census.numeric ^ found[0].numeric:
            raise InputError(
                f"Column {name!r} holds numbers in some partitions and text in others. Give it "
                "one type, with astype or when the files are read."
            )


def _refuse(merged: int, obstacle: str, remedy: str = "") -> NoReturn:
    raise InputError(
        f"{obstacle}, and {merged:,} distinct rows are too many to bring together unasked. "
        f"{remedy}Pass data.compute() if they fit in memory."
    )


def _require_spreadable(model: Formulas, merged: int) -> None:
    refuse = partial(_refuse, merged)
    for term in model.latent:
        refuse(f"{term.text} cannot be spread over partitions")
    if len(factors := dict.fromkeys(group.factor for group in model.groups)) > 2:
        refuse(f"{SPREADABLE}, not by {listing(factors)}", AS_PREDICTORS)
    for part in model.grouping:
        if any(isinstance(each, Transformed) for each in part.expression.walk()):
            refuse(f"Rows cannot be spread by {part.expression.text}", "Make it a column. ")
    if model.groups and not on_cluster():
        refuse(
            "Group terms can be spread over partitions only on a cluster",
            "Open a dask.distributed.Client, which may be on this machine. ",
        )


def _from_most_groups(model: Formulas, parts: Parts[Sample]) -> list[Varying]:
    """A term for each factor. In any partition, an inner one has at least as many groups."""

    def size(term: Varying) -> tuple[int, int]:
        return sum(parts.gather(partial(count_groups, term.by))), len(term.by)

    terms = list({term.factor: term for term in model.groups}.values())
    return sorted(terms, key=size, reverse=True) if len(terms) > 1 else terms


def _require_nested(
    inner: Varying,
    outer: Varying,
    shuffled: Callable[[Sequence[Factor]], Parts[Any]],
    sample_of: Callable[[Any], Sample],
    merged: int,
) -> None:
    """Unless the formula says so, only partitions of whole inner groups can show it."""
    if set(outer.by) <= set(inner.by):
        return
    if not all(shuffled(inner.by).gather(lambda x: lie_within(inner.by, outer.by, sample_of(x)))):
        crossed = f"{SPREADABLE}, but {inner.factor!r} and {outer.factor!r} are crossed"
        _refuse(merged, crossed, AS_PREDICTORS)


def _design_of_some_groups(
    model: Formulas, outer: Varying, support: Support, parts: Parts[Sample]
) -> Design:
    """Its recipe knows only a random sample of the groups, and it has all the rows of those."""
    by, factor = outer.by, outer.factor
    found = parts.gather(lambda sample: (len(sample), count_groups(by, sample)))
    merged, groups = map(sum, zip(*found, strict=True))
    columns = len(support.columns(model))
    share = max(min(SAMPLE_ROWS, SAMPLE_CELLS // columns) / merged, SAMPLE_GROUPS / groups)

    def chosen(sample: Sample) -> Integers:
        return np.flatnonzero(group_keys(by, sample.table) / 2.0**64 <= share)

    if sum(parts.gather(lambda sample: len(chosen(sample)))) * columns > LOCAL_CELLS:
        raise InputError(
            f"The {groups:,} groups of {factor!r} are too large to be spread over partitions, as "
            f"{SAMPLE_GROUPS} of them must fit on one machine. Groups so large learn little from "
            f"each other: write C({factor}) instead, or pass data.compute() if it fits in memory."
        )
    table = _stack(parts.gather(lambda sample: _taken(sample, chosen(sample))))
    some = take_sample(model, support, table)[0]
    recipe = learn_recipe(model, support, parts.gather, groups=lambda summary: [summary(some)])
    design = rebuild_design(recipe, replace(table, is_sample=True))
    kept = next(len(term.labels) for term in recipe.groups if term.factor == factor)
    note = (
        f"All {groups:,} groups of {factor!r} were fitted, in parts. The fit keeps a random "
        f"{kept:,} of them, over which effects, checks and plots average."
    )
    return replace(design, notes=(*design.notes, note))


def _sampled_design(model: Formulas, support: Support, parts: Parts[Sample], merged: int) -> Design:
    recipe = learn_recipe(model, support, parts.gather)
    width = sum(len(columns.names) for columns in recipe.columns.values())
    observations = sum(parts.gather(lambda sample: np.ceil(sample.weights).sum()))
    share = min(SAMPLE_ROWS, SAMPLE_CELLS // width) / observations
    table = _stack(parts.gather(lambda sample: _picked(sample, share)))
    design = rebuild_design(recipe, replace(table, is_sample=True))
    note = (
        f"All {merged:,} distinct rows were fitted, in parts. Effects, checks and plots average "
        f"over a random {len(table):,} of them."
    )
    return replace(design, notes=(*design.notes, note))


def _picked(sample: Sample, share: float) -> Sample:
    """A random share of the observations. Whole merged rows would vary more than chance does.

    Each part has a seed of its own: sorted alike, parts would otherwise all err in the same way.
    """
    if share >= 1:
        return _whole(sample)
    sizes = np.ceil(sample.weights).astype(np.int64)
    ends = sizes.cumsum()
    seed = [zlib.crc32(each.values.tobytes()) for each in sample.table.columns.values()]
    drawn = np.random.default_rng(seed).choice(ends[-1], int(np.ceil(share * ends[-1])), False)
    rows, times = np.unique(np.searchsorted(ends, drawn, "right"), return_counts=True)
    return replace(_taken(sample, rows), weights=times * sample.weights[rows] / sizes[rows])


def _whole(sample: Sample) -> Sample:
    """With nothing left of the rows that were merged or left out."""
    return _taken(sample, np.arange(len(sample)))


def _taken(sample: Sample, rows: Integers) -> Sample:
    return replace(sample, table=sample.table.detach(rows), weights=sample.weights[rows])


def _stack(samples: Sequence[Sample]) -> Table:
    """One table of the samples' rows, each under the index of the first input row in it."""
    tables = [sample.table for sample in samples]
    columns = {
        name: Column.join([each.columns[name] for each in tables]) for name in tables[0].names
    }
    index = tables[0].index.append([each.index for each in tables[1:]])
    return Table(columns, index, weights=np.concatenate([each.weights for each in samples]))
