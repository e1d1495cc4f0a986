"""The order in which people expect to see a factor's levels."""

from collections.abc import Sequence

from tallies.families.supports.scales import in_standard_order
from tallies.text import folded

CONTROLS = ("control", "placebo", "baseline")
CALENDARS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
)


def control_first(levels: Sequence[str]) -> list[str]:
    """The levels, led by the one that is there to be compared with, if there is one."""
    names = [folded(level) for level in levels]
    first = next((names.index(name) for name in CONTROLS if name in names), 0)
    return [levels[first], *levels[:first], *levels[first + 1 :]]


def in_natural_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """Weekdays, months or the steps of a standard scale in their order; None for other labels."""
    for calendar in CALENDARS:
        places = {
            name[:length]: at
            for at, name in enumerate(calendar.split())
            for length in range(3, len(name) + 1)
        }
        found = {level: places.get(folded(level).removesuffix("."), -1) for level in levels}
        if -1 not in found.values():
            return tuple(sorted(levels, key=found.__getitem__))
    return in_standard_order(levels)
