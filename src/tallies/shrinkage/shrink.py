"""Many proportions or rates, each pulled towards what the others show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from tallies.answers.presentation import Shown, figure
from tallies.arrays import Floats, Seed, frozen
from tallies.distributions import checks
from tallies.errors import InputError
from tallies.fitting import fit as fitting
from tallies.fitting.result import Fit
from tallies.shrinkage.rates import Counted
from tallies.tables.inputs import notes_on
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
        from tallies.shrinkage.figure import plot_shrinkage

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
    read = notes_on(data)
    if "`" in counted.quantity:
        counted, data = counted.without_backticks(data, covariates)
    formula, family = counted.model(covariates)
    fit = fitting.fit(formula, data, family=family, priors=priors, ess=ess, rng=rng)
    if fit.design.table.weights is None:
        table = counted.shrink_rows(fit, fit.design.table, mass)
    else:
        table = counted.shrink_partitions(fit, data, mass)
    return Shrinkage(
        table.drop(columns=["size", "prior", "incomplete"]),
        fit,
        frozen(table["size"].to_numpy(copy=True)),
        float(table["prior"].mean()),
        counted.quantity,
        mass,
        (*read, *_notes(table), *(note for note in fit.notes if note not in fit.design.notes)),
    )


def _column(argument: str, name: Any) -> str:
    if not isinstance(name, str | int):
        raise InputError(f"{argument} is a {type(name).__name__}; give the name of a column.")
    return str(name)


def _notes(table: pd.DataFrame) -> Iterable[str]:
    estimated, incomplete = table["mean"].notna(), table["incomplete"]
    for rows, sentence in [
        (estimated & (table["size"] == 0), "Rows with no trials or exposure get the learned prior"),
        (incomplete, "Rows with a missing value get no estimate"),
        (
            ~estimated & ~incomplete,
            "Rows with no trials or exposure get no estimate where their covariates give no prior, "
            "as with the log of 0, or a level that no row with data has",
        ),
    ]:
        if rows.any():
            yield f"{sentence}: {rows.sum():,} of {len(table):,}."
