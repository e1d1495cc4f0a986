"""The exception tree."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

LISTED_NAMES = 12


class TalliesError(Exception):
    """The root of every error that tallies raises."""


class InputError(TalliesError, ValueError):
    """An argument, a table or a file cannot be used. The message says why, and the fix."""


class FormulaError(InputError):
    """A formula cannot be read."""


class ConvergenceError(TalliesError):
    """The posterior could not be computed to the accuracy asked for.

    Attributes:
        draws: What was drawn, as arrays (chain, draw) by name. They show what went wrong, and
            are not to be trusted as a posterior.
    """

    def __init__(self, message: str, draws: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.draws = dict(draws or {})


def listing(names: Iterable[object]) -> str:
    """Quote names for a message, cutting a long list short."""
    names = list(names)
    quoted, rest = [repr(str(name)) for name in names[:LISTED_NAMES]], len(names) - LISTED_NAMES
    return ", ".join(quoted) + (f" and {rest:,} more" if rest > 0 else "")


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest match."""
    names = [str(each) for each in known]
    folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(str(name).casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from {listing(names)}." if names else ""
    return InputError(f"Unknown {kind} {str(name)!r}.{hint}{choices}")
