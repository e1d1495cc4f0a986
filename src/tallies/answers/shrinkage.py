"""Many proportions or rates, each pulled towards what the others show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tallies.answers.conjugates import BetaRates, Conjugate, GammaRates
from tallies.answers.observations import pool
from tallies.answers.presentation import Shown, figure
from tallies.answers.row_posteriors import RowPosteriors
from tallies.arrays import Floats, Seed, frozen
from tallies.design import Table, columns_used
from tallies.design.parts import partitions
from tallies.distributions import checks
from tallies.errors import InputError
from tallies.regression import fitting
from tallies.regression.result import Fit
from tallies.text import equal_tailed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMS = ("successes, trials", "events, exposure", "events")


@dataclass(frozen=True, eq=False, repr=False)
class Shrinkage(Shown):
    """Each row's rate, given its own data and a prior learned from all rows.

    Attributes:
        table: For every input row, under the input's index: the `raw` rate, and the posterior
            `mean` with an equal-tailed interval from `lower` to `upper`.
        fit: The regression that learned the prior.
        sizes: Each row's trials or exposure.
        pooled: The mean of the learned prior, averaged over the rows.
        quantity: What the rates are, in words.
        mass: The probability that each interval holds.
        notes: What a reader must know, in plain sentences.
    """

    table: pd.DataFrame
    fit: Fit
    sizes: Floats
    pooled: float
    quantity: str
    mass: float
    notes: tuple[str, ...]

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the raw and the shrunken rates."""
        from tallies.plots.shrinkage import plot_shrinkage

        return plot_shrinkage(self, ax)

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = f"Shrunken {self.quantity}, with {equal_tailed(self.mass)}s"
        prior = f"The prior, learned from all rows, has a mean of {figure(self.pooled)}."
        return heading, self.table, [prior, *self.notes]


def shrink(
    data: Any,
    *,
    successes: str | None = None,
    trials: str | None = None,
    events: str | None = None,
    exposure: str | None = None,
    covariates: str | None = None,
    priors: Mapping[str, Any] | None = None,
    mass: float = 0.95,
    ess: int = 2000,
    rng: Seed = None,
) -> Shrinkage:
    """Estimate every row's proportion or rate, with a prior learned from all rows.

    The rates are taken to come from one beta or gamma distribution, which a `beta_binomial` or
    `gamma_poisson` regression learns. Each row updates it with its own counts, and the
    uncertainty about the distribution is carried into the intervals. A row with no trials or no
    exposure gets the learned prior.

    Args:
        data: A pandas, polars, Arrow or Dask table, or a dict of columns.
        successes: The column of successes; give `trials` with it.
        trials: The column of trials.
        events: The column of counts, for rates.
        exposure: The column of their exposures. Without it, each row has an exposure of 1.
        covariates: The right side of a formula for the prior's mean, such as `"league + age"`.
        priors: Priors for that regression, as in `fit`.
        mass: The probability that each interval holds.
        ess: The regression's effective sample size.
        rng: A seed or a NumPy Generator.
    """
    checks.chosen_form(
        "shrink", FORMS, successes=successes, trials=trials, events=events, exposure=exposure
    )
    mass = checks.mass(mass)
    if events is None:
        counted = Counted(_column("successes", successes), _column("trials", trials), True)
    else:
        size = None if exposure is None else _column("exposure", exposure)
        counted = Counted(_column("events", events), size, False)
    if "`" in counted.quantity:
        counted, data = counted.without_backticks(data, covariates)
    formula, family = counted.model(covariates)
    fit = fitting.fit(formula, data, family=family, priors=priors, ess=ess, rng=rng)
    if fit.design.table.weights is None:
        table = counted.shrink_rows(fit, fit.design.table, mass)
    else:
        table = counted.shrink_partitions(fit, data, mass)
    return Shrinkage(
        table.drop(columns=["size", "prior"]),
        fit,
        frozen(table["size"].to_numpy(copy=True)),
        float(table["prior"].mean()),
        counted.quantity,
        mass,
        (*_notes(table), *(note for note in fit.notes if note not in fit.design.notes)),
    )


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
        if not isinstance(covariates, str | None):
            raise InputError(f'covariates is {covariates!r}; give text, such as "league + age".')
        outcome, right = f"`{self.outcome}`", (covariates or "").strip().removeprefix("~") or "1"
        if self.size is None:
            return f"{outcome} ~ {right}", "gamma_poisson"
        if self.proportions:
            return f"{outcome} | trials(`{self.size}`) ~ {right}", "beta_binomial"
        return f"{outcome} ~ {right} + offset(log(`{self.size}`))", "gamma_poisson"

    def without_backticks(self, data: Any, covariates: str | None) -> tuple["Counted", Table]:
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
        """`Shrinkage.table` for any part of the data, with each row's `size` and `prior` mean."""
        recipe = fit.design.recipe
        outcome = table.numbers(self.outcome)
        size = np.ones(len(table)) if self.size is None else table.numbers(self.size)
        exposure = np.where(size > 0, size, 1)
        if not self.proportions and self.size in recipe.offset_names:
            table = table.replace(self.size, exposure)  # a prior needs no exposure
        new = recipe.apply(table, lenient=True)
        rows, kept = new.rows, new.kept
        if rows.offset is not None and not self.proportions:
            offset = rows.offset - np.log(exposure[kept])
            rows = replace(rows, offset=offset if offset.any() else None)

        conjugate: Conjugate = BetaRates() if self.proportions else GammaRates()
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
        return pd.DataFrame({"raw": raw, **columns, "size": size}, table.index, copy=False)


def _column(argument: str, name: Any) -> str:
    if not isinstance(name, str | int):
        raise InputError(f"{argument} is a {type(name).__name__}; give the name of a column.")
    return str(name)


def _notes(table: pd.DataFrame) -> Iterable[str]:
    missing = table["mean"].isna()
    if empty := ((table["size"] == 0) & ~missing).sum():
        yield f"Rows with no trials or exposure get the learned prior: {empty:,} of {len(table):,}."
    if missing.any():
        yield (
            "Rows get no estimate if a value is missing, or if only rows without data share their "
            f"level of a covariate: {missing.sum():,} of {len(table):,}."
        )
