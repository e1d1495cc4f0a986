"""Counts that are written as bands, such as 1-4 or 5+."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.formula import limits
from tallies.tables.column import NUMBER

Band = tuple[float, float]

_COUNT = r"(\d{1,3}(?:,\d{3})+|\d{1,13})"
# Each way to write an end, and how far the band's own end lies from that number.
_FROM = {
    r"#\+|# (?:or|and) (?:more|over|above)|(?:>=|≥|at least) ?#": 0,
    r"(?:>|more than|over|above) ?#": 1,
}
_UP_TO = {
    r"# (?:or|and) (?:fewer|less|under|below)|(?:<=|≤|up to|at most) ?#": 0,
    r"(?:<|fewer than|less than|under|below) ?#": -1,
}
EXAMPLES = "a count, or a band such as 1-4, 5+ or <5"


def read_band(label: str) -> Band | None:
    """The lowest and the highest count of a band; None if the label is not one."""
    text = " ".join(label.casefold().split()).replace(" +", "+")

    def numbers(pattern: str) -> list[float]:
        match = re.fullmatch(pattern.replace("#", _COUNT), text)
        return [float(each.replace(",", "")) for each in (match.groups() if match else ()) if each]

    found = [(0.0, 0.0)] if text in ("none", "zero") else []
    if ends := numbers("# ?(?:[-–—]|to) ?#"):
        found.append((ends[0], ends[1]))
    found += [(end + step, np.inf) for form, step in _FROM.items() for end in numbers(form)]
    found += [(0, end + step) for form, step in _UP_TO.items() for end in numbers(form)]
    return next((band for band in found if band[0] <= min(band[1], limits.COUNT)), None)


def ends_of(label: str) -> Band:
    """Those of a band or of a number; NaN for any other label."""
    if NUMBER.fullmatch(label) or re.fullmatch(_COUNT, label):
        return (float(label.replace(",", "")),) * 2
    return read_band(label) or (np.nan, np.nan)


def in_band_order(labels: Iterable[str]) -> tuple[str, ...] | None:
    """The labels from lowest to highest, if each is a number or a band; bands may only touch."""
    found = sorted((ends_of(label), label) for label in labels)
    rising = all(a[1] <= b[0] and a != b for (a, _), (b, _) in pairwise(found))
    return tuple(label for _, label in found) if rising and len(found) > 1 else None


def refuse_overlap(name: str, labels: Iterable[str]) -> None:
    """Beside 5-10, the label 10+ may mean 10 or more, or more than 10."""
    spelt = {ends: label for label in labels if not np.isnan((ends := ends_of(label))[0])}
    for lower, upper in pairwise(sorted(spelt)):
        if upper[0] <= lower[1]:
            raise InputError(
                f"{spelt[lower]!r} and {spelt[upper]!r} in {name!r} both hold {upper[0]:.0f}, so "
                "it is unclear where one ends. Relabel them, as in 0, 1-4, 5-9, 10+. If bands do "
                "overlap, give their inclusive ends as two columns: low | upto(high) ~ ..."
            )


def band_bins(low: Floats, high: Floats, most: int) -> pd.DataFrame:
    """At most so many bins, none of which splits a row's band. The last is open."""
    cuts = np.unique(np.r_[low, high[high < np.inf] + 1])
    straddling = np.searchsorted(np.sort(low), cuts) - np.searchsorted(np.sort(high), cuts)
    cuts = cuts[(straddling == 0) & (cuts > 0)]
    cuts = cuts[np.unique(np.linspace(0, len(cuts) - 1, min(len(cuts), most - 1)).astype(int))]
    starts, stops = np.r_[0, cuts], np.r_[cuts - 1, np.inf]
    return labelled_bins(starts, stops)


def labelled_bins(starts: Floats, stops: Floats) -> pd.DataFrame:
    labels = [
        f"{start:.0f}" + ("" if start == stop else "+" if stop == stops[-1] else f"–{stop:.0f}")
        for start, stop in zip(starts, stops, strict=True)
    ]
    return pd.DataFrame({"start": starts, "stop": stops}, pd.Index(labels, name="count"))
