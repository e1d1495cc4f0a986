"""The scale of ratings that declare no levels."""

from itertools import pairwise

from tallies.design.levels import count_levels
from tallies.design.outcomes import QUOTES
from tallies.design.scales import in_standard_order
from tallies.design.usable_rows import Gather
from tallies.errors import InputError, listing
from tallies.formula import limits
from tallies.formula.expressions import Expression
from tallies.tables.column import are_numbers, in_order
from tallies.tables.summaries import Levels


def learn_ratings(outcome: Expression, gather: Gather) -> tuple[tuple[str, ...], list[str]]:
    """The levels, and notes on them."""
    levels = count_levels(outcome, {}, gather)
    if levels.observed().has_stray_words():  # reading them as numbers names the row
        gather(lambda sample: outcome.numbers(sample.table, {}).size)
    labels = _in_rising_order(outcome.title, levels)
    if levels.kind == "ordered":
        return labels, []
    if in_standard_order(labels):
        return labels, [
            f"The ratings were taken to rise in the order {listing(labels)}. Give levels for "
            "another order, or to add answers that nobody chose."
        ]
    return labels, _describe_gaps(labels)


def _in_rising_order(name: str, levels: Levels) -> tuple[str, ...]:
    """The levels from lowest to highest: the categories if ordered, numbers, or a known scale."""
    labels = levels.labels
    if levels.kind != "ordered":
        labels = levels.observed().labels
        if are_numbers(labels) or labels == ("False", "True"):
            labels = in_order(labels, "number")
        elif standard := in_standard_order(labels):
            labels = standard
        else:
            raise InputError(
                f"The ratings in {name!r} are text with no order: {listing(labels)}. Give "
                "levels, from lowest to highest (levels=[...], or --levels a,b,c). An answer off "
                "the scale, such as Don't know, can be made missing (--missing)."
                + f" {QUOTES}"
                * any("," in label for label in labels)
            )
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
