"""What every kind of outcome provides."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Support:
    """A kind of outcome: how it is read from a table, worded and checked.

    Attributes:
        name: What such outcomes are called, in messages and in saved fits.
        quantity: What the family's mean is, with {} for the outcome's name.
        bounded: Whether that mean lies from 0 to 1, and so is shown as a percentage.
        has_exposure: Whether an offset is the log of an exposure.
        has_trials: Whether the outcome is out of a number of trials.
    """

    name: ClassVar[str]
    quantity: ClassVar[str]
    bounded: ClassVar[bool] = True
    has_exposure: ClassVar[bool] = False
    has_trials: ClassVar[bool] = False
