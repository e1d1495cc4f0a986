"""Notice arms whose sizes are not as the split promised, which means that users were lost."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.errors import InputError
from tallies.experiments.measures import ArmMeasure, Conversions, CountMeasure
from tallies.experiments.numbers import amount
from tallies.experiments.reading import Readings, position_of
from tallies.experiments.sums import Sums

RARE = 1e-3  # the chance of a note where nothing is wrong


def planned_shares(split: Any, arms: Sequence[Any]) -> Floats:
    """Equal shares, or those given by arm or in the arms' order."""
    if split is None:
        return np.full(len(arms), 1 / len(arms))
    if isinstance(split, Mapping):
        split = [x for _, x in sorted({position_of(a, arms): x for a, x in split.items()}.items())]
    shares = checks.positive("split", split)
    if shares.shape != (len(arms),):
        raise InputError(f"split needs a share for each of the {len(arms)} arms.")
    return shares / shares.sum()


def balance_notes(seen: Readings, shares: Floats) -> list[str]:
    arms, mixed = seen.arms, (seen.measure.sums.size != seen.plain.size).any()
    if_ramped = "" if mixed else ", and if it changed during the test, give day"
    for what, amounts, lumpiness in _tests(seen.measure, seen.plain):
        expected = amounts.sum() * shares
        chance = chdtrc(len(arms) - 1, ((amounts - expected) ** 2 / expected).sum() / lumpiness)
        if chance < RARE:
            worst = int((abs(amounts - expected) / np.sqrt(expected)).argmax())
            odds = f"once in {1 / chance:,.0f} tests" if chance > 1e-6 else "next to never"
            return [
                f"The split is lopsided: {str(arms[worst])!r} has "
                f"{amount(100 * amounts[worst] / amounts.sum(), 4)}% of the {what}, not "
                f"{100 * shares[worst]:.4g}%, which chance does {odds}. If that was planned, give "
                f"split{if_ramped}. If not, users went missing from an arm, and the result may be "
                "biased."
            ]
    return []


def _tests(measure: ArmMeasure, sums: Sums) -> list[tuple[str, Floats, float]]:
    """What should be split as planned, and its variance over that of a count of users."""
    units, size = sums.units.sum(axis=0), sums.size.sum(axis=0)
    if measure.by_user:
        return [("users", units, 1)]
    if (
        not isinstance(measure, Conversions | CountMeasure)
        or (sums.size_squares == sums.units).all()
    ):
        return [("rows", units, 1)]
    if isinstance(measure, Conversions) and not measure.dispersion()[1].any():
        return [("trials", size, 1)]
    # The rows may be users, or days on which the sizes add up users.
    tests: list[tuple[str, Floats, float]] = [("rows", units, 1)] if np.ptp(units) else []
    if (size == np.rint(size)).all():
        scatter = (sums.size_squares.sum(axis=0) - size**2 / units).sum() / size.sum()
        whole_rows = sums.size_squares.sum() / size.sum()
        tests.append((measure.size_name, size, max(whole_rows if np.ptp(units) else scatter, 1)))
    return tests
