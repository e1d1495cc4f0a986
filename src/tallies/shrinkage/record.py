"""The plain record of shrunken rates, of which the figure and the report are functions."""

from dataclasses import dataclass

import pandas as pd

from tallies.arrays import Floats
from tallies.fitting.result import Fit


@dataclass(frozen=True, eq=False, repr=False)
class Shrunken:
    """The attributes of a `Shrinkage`."""

    table: pd.DataFrame
    fit: Fit
    sizes: Floats
    pooled: float
    quantity: str
    mass: float
    notes: tuple[str, ...]
    size_name: str
