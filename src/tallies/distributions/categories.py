"""The names of categories, and values that are given by those names."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from reprlib import repr as brief
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.errors import InputError, listing, unknown

PRIOR_RATINGS = 5  # the most that the default prior of a scale weighs, however many levels it has


def level_weight(levels: int) -> float:
    """Each level's in the default Dirichlet prior of a scale."""
    return min(1, PRIOR_RATINGS / levels)


def names_of(values: Any, categories: Iterable[Any] | None) -> tuple[Any, ...] | None:
    """The names that are given, or else the keys of a dict."""
    if categories is None and not isinstance(values, Mapping):
        return None
    given = values if categories is None else categories
    listed = isinstance(given, Iterable) and not isinstance(given, str | set)
    names = tuple(x.item() if isinstance(x, np.generic) else x for x in given) if listed else ()
    if not names or len(set(map(str, names))) < len(names):
        raise InputError(f"categories is {brief(given)}; give a list of names that all differ.")
    return names


def in_order(what: str, values: Any, names: Sequence[Any] | None, absent: Any = None) -> Any:
    """Values in the order of the names. A dict or a labelled series is matched to them.

    `absent` is the value of a category that is left out; None makes that an error.
    """
    if not names or not hasattr(values, "items"):
        return values
    given = {str(name): value for name, value in values.items()}
    known = list(map(str, names))
    if type(getattr(values, "index", None)).__name__ == "RangeIndex" and given.keys() - known:
        return values  # a series without labels
    for name in given:
        if name not in known:
            raise unknown(f"category in {what}", name, known)
    if absent is None and (lacking := [name for name in known if name not in given]):
        raise InputError(f"{what} has nothing for {listing(lacking)}.")
    return [given.get(name, absent) for name in known]


def checked_scores(scores: Any, names: Sequence[Any] | None, count: int) -> Floats:
    """A number for each category: by default its name, if all are numbers, or else 1, 2, ..."""
    if scores is None:
        return _natural_scores(names, count)
    values = checks.finite("scores", in_order("scores", scores, names))
    if values.shape != (count,) or not np.ptp(values):
        these = f": {listing(names)}" if names else ""
        raise InputError(
            f"scores is {brief(scores)}; give numbers that are not all the same, one for each of "
            f"the {count} categories{these}."
        )
    return values


def _natural_scores(names: Sequence[Any] | None, count: int) -> Floats:
    with suppress(TypeError, ValueError):
        if names and np.isfinite(numbers := np.array([float(name) for name in names])).all():
            return numbers
    return np.arange(1.0, count + 1)
