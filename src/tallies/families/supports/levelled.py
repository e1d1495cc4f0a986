"""What ratings and unordered labels have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Floats
from tallies.families.supports.base import Support
from tallies.families.supports.labels import level_values, positions
from tallies.formula.parsing import Formulas
from tallies.tables.table import Table


class LevelSupport(Support):
    """One of the `levels`, which are coded from 0."""

    quantity = "probability of each level of {}"
    has_levels = True
    resolution = 1
    figure = "bars"

    def values(self, model: Formulas, table: Table, trials: Floats) -> Floats:
        return positions(model.outcome, self.levels or (), table)

    def decode(self, codes: Any) -> Any:
        return level_values(self.levels or ())[codes.astype(np.intp)]

    def as_numbers(self, codes: Any) -> Any:
        """Levels that are words count from 1."""
        values = self.decode(codes)
        return super().as_numbers(codes + 1) if values.dtype == object else values

    def observed_mean(self, outcome: Floats, trials: Floats, levels: int) -> Floats:
        return np.eye(levels)[outcome.astype(np.intp)]

    def bins(self, outcome: Floats, weights: Floats, trials: Floats) -> pd.DataFrame:
        return pd.DataFrame(index=pd.Index(self.levels or (), name="level"))

    def possible(self, trials: Floats, distribution: Callable[[], Any]) -> float:
        return len(self.levels or ())
