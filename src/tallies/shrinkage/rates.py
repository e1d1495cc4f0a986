"""The counts that `shrink` is given: the model of their prior, and each row's estimate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tallies.answers.observations import pool
from tallies.arrays import without_rounding_error
from tallies.design import Table, columns_used
from tallies.errors import InputError
from tallies.fitting.result import Fit
from tallies.shrinkage.conjugates import BetaRates, GammaRates, Updatable
from tallies.shrinkage.row_posteriors import RowPosteriors
from tallies.tables.partitions import partitions
from tallies.terms import parse_model


@dataclass(frozen=True)
class Counted:
    """The columns that hold each row's outcome, and its trials or exposure."""

    outcome: str
    size: str | None
    proportions: bool

    @property
    def quantity(self) -> str:
        return self.outcome if self.size is None else f"{self.outcome} / {self.size}"

    def model(self, covariates: str | None) -> tuple[str, str]:
        """The formula and the family of the regression that learns the prior."""
        outcome, right = f"`{self.outcome}`", right_side(covariates)
        if self.size is None:
            return f"{outcome} ~ {right}", "gamma_poisson"
        if self.proportions:
            return f"{outcome} | trials(`{self.size}`) ~ {right}", "beta_binomial"
        return f"{outcome} ~ {right} + offset(log(`{self.size}`))", "gamma_poisson"

    def without_backticks(self, data: Any, covariates: str | None) -> tuple[Counted, Table]:
        """The same columns under names that a formula can spell."""
        names = {name: name.replace("`", "ˋ") for name in (self.outcome, self.size) if name}
        renamed = Counted(names[self.outcome], self.size and names[self.size], self.proportions)
        used = columns_used(renamed.model(covariates)[0])
        names |= {name: name for name in used if name not in names.values()}
        table = Table.read(data, names)
        return renamed, replace(table, columns={names[old]: table.columns[old] for old in names})

    def shrink_partitions(self, fit: Fit, frame: Any, mass: float) -> pd.DataFrame:
        """`shrink_rows` for a Dask frame, wherever each partition is."""
        names, light = fit.design.table.names, replace(fit, design=fit.design.without_rows())
        parts = partitions(frame, names).gather(
            lambda part: self.shrink_rows(light, Table.read(part, names), mass)
        )
        return pd.concat(parts)

    def shrink_rows(self, fit: Fit, table: Table, mass: float) -> pd.DataFrame:
        """`Shrinkage.table` for any part of the data, with three columns more.

        They are each row's `size`, its `prior` mean, and whether it is `incomplete`.
        """
        recipe = fit.design.recipe
        outcome = without_rounding_error(table.numbers(self.outcome))
        size = np.ones(len(table)) if self.size is None else table.numbers(self.size)
        size = without_rounding_error(size) if self.proportions else size
        exposures = parse_model(self.model(None)[0]).offsets
        offsets = tuple(each for each in recipe.model.offsets if each not in exposures)
        recipe = replace(recipe, model=replace(recipe.model, offsets=offsets))  # the prior's own
        new = recipe.apply(table, lenient=True)
        rows, kept = new.rows, new.kept

        conjugate: Updatable = BetaRates() if self.proportions else GammaRates()
        posteriors = RowPosteriors(conjugate, fit.parameters, mass)
        counted = np.isfinite(outcome + size)[kept]
        if not counted.all():
            rows, kept = rows[np.flatnonzero(counted)], kept[counted]
        distinct, position = pool(rows, outcome[kept], size[kept])
        values = np.full((4, len(table)), np.nan)
        if len(kept):
            first = np.empty(len(distinct), np.intp)
            first[position] = kept
            estimates = posteriors.of(distinct, conjugate.counts(outcome[first], size[first]))
            for at, column in enumerate([*estimates, posteriors.prior_mean(distinct)]):
                values[at][kept] = column[position]
        columns = dict(zip(["mean", "lower", "upper", "prior"], values, strict=True))
        raw = outcome / np.where(size > 0, size, np.nan)
        extra = {"size": size, "incomplete": table.incomplete()}
        return pd.DataFrame({"raw": raw, **columns, **extra}, table.index, copy=False)


def right_side(covariates: str | None) -> str:
    """The predictors of the prior's mean, as they stand in its formula."""
    if not isinstance(covariates, str | None):
        raise InputError(f'covariates is {covariates!r}; give text, such as "league + age".')
    return (covariates or "").strip().removeprefix("~") or "1"
