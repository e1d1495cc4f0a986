"""Sums that have a row for each arm in each stratum, such as a day, or a week and a device.

What the arms of a stratum have in common is no noise in their comparison.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tallies.arrays import Floats, Integers
from tallies.experiments.days import names_a_day
from tallies.experiments.sums import Sums, Units, common_mix, divided, split_changed
from tallies.tables.column import Column, are_numbers

MOST_ROWS = 50_000  # of a table of sums; other columns of a longer one are not looked at
_MATCHED = 0.8  # the share of an arm's rows that must have a row of every other arm beside them
_SWEEPS = 30  # of proportional fitting


@dataclass(frozen=True, eq=False)
class Strata:
    """The columns that match the arms' rows, and each row's stratum.

    Attributes:
        numbered: Whether they hold only numbers, and no days, so may just count each arm's rows.
    """

    names: list[str]
    codes: Integers
    numbered: bool

    @classmethod
    def find(cls, cells: Integers, arms: int, others: Mapping[str, Column]) -> Strata | None:
        """Columns that, with the segments, leave at most one row of an arm in each stratum."""
        codes, arm = np.divmod(cells, arms)
        codes, fewest = pd.factorize(codes)[0], np.bincount(arm).min()

        def split(name: str) -> Integers:
            own = pd.factorize(others[name].values, use_na_sentinel=False)[0]
            return pd.factorize(codes * (own.max() + 1) + own)[0]

        def matched(strata: Integers) -> float:
            whole = np.bincount(pd.unique(strata * arms + arm) // arms) == arms
            return float(np.bincount(arm, whole[strata]).min() / fewest)

        names = []
        for name in sorted(others, key=lambda name: -matched(split(name))):
            if (finer := split(name)).max() > codes.max() and matched(finer) >= _MATCHED:
                codes = finer
                names.append(name)
                if pd.unique(codes * arms + arm).size == codes.size:
                    return cls(names, codes, all(_only_counts(x, others[x]) for x in names))
        return None

    def compared(self, units: Units, sums: Sums, conversions: bool) -> tuple[Sums, int]:
        """`sums` with the spread that is left within strata, and with like set against like.

        Strata of conversions are added up as they are, unless the split changed between them.
        Otherwise those that lack an arm are left out, and the number of their rows comes second.
        """
        arms, count = sums.size.shape[1], self.codes.max() + 1
        segment, arm = np.divmod(units.cells, arms)
        grid = Sums.of(replace(units, cells=self.codes * arms + arm), (count, arms))
        segments = np.empty(count, np.intp)
        segments[self.codes] = segment
        total, size = sums.total.copy(), sums.size.copy()
        scatter, freedom = np.zeros((2, len(total)))
        left_out = 0
        for at in range(len(total)):
            counts, sizes = grid.total[segments == at], grid.size[segments == at]
            if not (whole := sizes.all(axis=1)).any():
                continue
            scatter[at], freedom[at] = _interaction(counts[whole], sizes[whole], conversions)
            rate = counts.sum() / sizes.sum()
            if not conversions or split_changed(sizes, counts, rate * (1 - rate)):
                total[at], size[at] = (common_mix(sizes) * [counts, sizes]).sum(axis=1)
                left_out += int(np.count_nonzero(sizes[~whole]))
        if conversions and not self.numbered:
            freedom[:] = 0  # the trials were randomised within strata
        return replace(sums, total=total, size=size, within_strata=(scatter, freedom)), left_out


def _only_counts(name: str, column: Column) -> bool:
    return not names_a_day(name) and (column.kind == "number" or are_numbers(column.labels))


def _interaction(counts: Floats, sizes: Floats, conversions: bool) -> tuple[float, float]:
    """The sandwich dispersion about rates of stratum × arm times its freedom, and that freedom."""
    if conversions and counts.sum() > sizes.sum() / 2:
        counts = sizes - counts
    fitted = sizes
    for _ in range(_SWEEPS):
        for axis in (0, 1):
            seen, expected = (each.sum(axis, keepdims=True) for each in (counts, fitted))
            fitted = fitted * divided(seen, expected)
    variance = fitted * (1 - fitted / sizes) if conversions else fitted
    by_stratum, by_arm = variance.sum(axis=1, keepdims=True), variance.sum(axis=0)
    free = (1 - divided(variance, by_stratum)) * (1 - divided(variance, by_arm))
    if not (by_chance := (variance * free).sum()) > 0:
        return 0.0, 0.0
    strata = by_stratum.sum() ** 2 / (by_stratum**2).sum()
    freedom = float((strata - 1) * (np.count_nonzero(by_arm) - 1))
    return float(((counts - fitted) ** 2).sum() / by_chance) * freedom, freedom
