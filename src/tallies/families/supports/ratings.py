"""Ratings on an ordered scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

from tallies.arrays import Floats
from tallies.errors import InputError, listing
from tallies.families.supports.bands import in_band_order
from tallies.families.supports.labels import (
    QUOTES,
    count_levels,
    given_labels,
)
from tallies.families.supports.levelled import LevelSupport
from tallies.families.supports.scales import in_standard_order
from tallies.formula import limits
from tallies.formula.expressions import Expression
from tallies.formula.parsing import BY_STEP
from tallies.tables.column import are_numbers, in_order
from tallies.tables.sample import Gather
from tallies.tables.summaries import Levels


class RatingSupport(LevelSupport):
    """The `levels` run from lowest to highest, and are coded from 0."""

    name = "ratings"
    has_cutpoints = ordered = True

    def checked_levels(self, levels: Any) -> tuple[str, ...]:
        if not 2 <= len(labels := given_labels(levels)) <= limits.RATING_LEVELS:
            raise InputError(f"Ratings need from 2 to {limits.RATING_LEVELS} levels.")
        return labels

    def learn(self, outcome: Expression, gather: Gather) -> tuple[Self, list[str]]:
        levels, notes = (self.levels, []) if self.levels else learn_ratings(outcome, gather)
        return replace(self, levels=levels), notes

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        return "mean level", "shares", "proportional odds"


class StepSupport(RatingSupport):
    """Ratings whose model has a predictor for each step between two levels."""

    has_steps = True

    def repeats(self, part: str) -> Mapping[str, str]:
        if part != BY_STEP:
            return super().repeats(part)
        names = cutpoint_names(self.levels or ())
        return {step_key(step): f"{name}:" for step, name in enumerate(names)}


def step_key(step: int) -> str:
    """The key in `Linear` of one cutpoint's `cs()` terms."""
    return f"{BY_STEP}{step}"


def cutpoint_names(levels: Sequence[str]) -> list[str]:
    return [f"cutpoint[{low}|{high}]" for low, high in pairwise(levels)]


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
        elif standard := in_standard_order(labels) or in_band_order(labels):
            labels = standard
        else:
            raise InputError(
                f"The ratings in {name!r} are text with no order: {listing(labels)}. Give "
                "levels, from lowest to highest (levels=[...], or --levels a,b,c). An answer off "
                "the scale, such as Don't know, can be made missing (--missing). For labels "
                'with no order, use family="categorical".'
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
