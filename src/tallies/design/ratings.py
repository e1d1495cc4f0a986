"""The scale of ratings that declare no levels."""

from itertools import pairwise

from tallies.design import limits
from tallies.design.column import are_numbers, in_order
from tallies.design.expressions import Expression
from tallies.design.levels import count_levels
from tallies.design.sample import Gather
from tallies.design.summaries import Levels
from tallies.errors import InputError, listing


def learn_ratings(outcome: Expression, gather: Gather) -> tuple[tuple[str, ...], list[str]]:
    """The levels, and notes on them."""
    levels = count_levels(outcome, {}, gather)
    if levels.observed().has_stray_words():  # reading them as numbers names the row
        gather(lambda sample: outcome.numbers(sample.table, {}).size)
    labels = _in_rising_order(outcome.title, levels)
    return labels, [] if levels.kind == "ordered" else _describe_gaps(labels)


def _in_rising_order(name: str, levels: Levels) -> tuple[str, ...]:
    """The levels from lowest to highest: the categories if they are ordered, or else numbers."""
    labels = levels.labels
    if levels.kind != "ordered":
        labels = levels.observed().labels
        if not are_numbers(labels) and labels != ("False", "True"):
            raise InputError(
                f"The ratings in {name!r} are text with no order: {listing(labels)}. Give "
                "levels, from lowest to highest (levels=[...], or --levels a,b,c)."
            )
        labels = in_order(labels, "number")
    if len(labels) > limits.RATING_LEVELS:
        raise InputError(
            f"{name!r} has {len(labels):,} distinct values; ratings may have up to "
            f"{limits.RATING_LEVELS} levels. Round them, or use a family for counts."
        )
    if not labels:
        raise InputError(f"{name!r} holds no ratings.")
    if len(labels) < 2:
        raise InputError(
            f"Every rating in {name!r} is {labels[0]}. Give the whole scale as levels."
        )
    return labels


def _describe_gaps(labels: tuple[str, ...]) -> list[str]:
    """A note if whole-number levels skip a value."""
    if not all(label.removeprefix("-").isdecimal() for label in labels):
        return []
    gaps = [f"{low} and {high}" for low, high in pairwise(labels) if int(high) > int(low) + 1]
    if not gaps:
        return []
    return [
        f"No rating lies between {gaps[0]}{' (the first of several gaps)' if gaps[1:] else ''}, "
        "so the scale has no level there. Give levels to declare the whole scale."
    ]
