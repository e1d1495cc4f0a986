"""Further times on the clock that a column of times was kept by."""

from datetime import timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.tables.times import Instants, Times


def on_same_clock(later: Instants, seen: Times, zone: str | None) -> tuple[pd.DatetimeIndex, bool]:
    """Times in UTC as that clock will show them, and whether its offsets are sure.

    Text has offsets but names no zone. Then every zone that had those offsets is asked, and the
    last offset is kept unless they all agree. Times that have no offset but 0 are left as they are.
    """
    if zone in _zones():
        return _in_zone(later, zone), True
    order = seen.universal.argsort()
    instants, offsets = seen.universal[order], (seen.local - seen.universal)[order]
    if not offsets.any():
        return pd.DatetimeIndex(later), True
    changes = np.flatnonzero(np.diff(offsets))
    ends = np.r_[0, changes, changes + 1, -1]
    fitting = [x for x in sorted(_zones()) if (_offsets(instants[ends], x) == offsets[ends]).all()]
    courses = {hash(_offsets(later, name).tobytes()) for name in fitting}
    if len(courses) == 1 and (_offsets(later, fitting[0]) != offsets[-1]).any():
        return _in_zone(later, fitting[0]), True
    return _in_zone(later, timezone(offsets[-1].item())), len(courses) <= 1


_zones = cache(available_timezones)


def _in_zone(instants: Instants, zone: str | timezone) -> pd.DatetimeIndex:
    clock = ZoneInfo(zone) if isinstance(zone, str) else zone
    return pd.DatetimeIndex(instants, tz="UTC").tz_convert(clock)


def _offsets(instants: Instants, zone: str) -> NDArray[np.timedelta64]:
    return _in_zone(instants, zone).tz_localize(None).to_numpy() - instants
